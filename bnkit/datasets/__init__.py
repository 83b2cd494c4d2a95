"""Data that bnkit knows by name: STATS19, and the simulated crashes of the demo."""
