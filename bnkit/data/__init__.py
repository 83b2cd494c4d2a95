"""Labels to codes and back: variables, bins, and chunks of encoded rows."""
