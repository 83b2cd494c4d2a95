"""The labelled face of inference: CPTs, networks, mixtures and predictors."""
