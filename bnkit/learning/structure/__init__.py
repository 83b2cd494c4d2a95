"""Learning graphs: scores, independence tests, searches and classifier topologies."""
