"""Model files, and other libraries' networks."""
