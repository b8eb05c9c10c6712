"""Locks between our own commands, on file systems that may have none."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked_if_possible(path: Path) -> Iterator[bool]:
    """Says whether the lock is held. Cray's DVS refuses flock, and Lustre often does."""
    with path.open("ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX)
            is_held = True
        except OSError:
            is_held = False
        yield is_held
