"""Learning tables: counts, EM, smoothing and weights."""
