"""numba loops over plain arrays: counting, propagation and itemsets."""
