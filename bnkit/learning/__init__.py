"""From rows to networks: statistics, topologies, EM, weights and structure search."""
