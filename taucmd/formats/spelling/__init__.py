"""How TAU writes the names of functions."""
