"""The target's compilers, what they build, and the cache that keeps it."""
