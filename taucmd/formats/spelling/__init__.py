"""How TAU writes the names of functions, events and metadata. Nothing else knows that."""
