"""Discrete Bayesian networks, classifiers and association rules as one kind of graph."""
