"""The hot loops of a run, from its machine code, its samples and its snapshots."""
