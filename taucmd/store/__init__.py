"""A trial's folder: its files, their versions, and how the older ones are read."""
