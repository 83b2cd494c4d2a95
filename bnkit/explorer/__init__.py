"""The live explorer: a local page where a click sets evidence and every belief bar moves."""
