"""A structure compiled once into flat arrays, and run over rows."""
