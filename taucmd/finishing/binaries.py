"""Holding on to a run's executables, so that a rebuild meanwhile does not cost their names."""

import contextlib
import os
import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path

from taucmd.finishing.raw import Module

_MOST_COPIED = 256 << 20


def _kept_name(path: str) -> str:
    return f"{zlib.crc32(os.fsencode(os.path.realpath(path))):08x}.kept"


def keep(paths: Iterable[str], raw_folder: Path) -> None:
    """A linker replaces a file and leaves the old one alone, so a hard link is enough."""
    for path in map(os.path.realpath, paths):
        with contextlib.suppress(OSError):  # Then the file itself must do.
            if (
                os.stat(path).st_dev == raw_folder.stat().st_dev
                and os.stat(path).st_uid == os.getuid()
            ):
                os.link(path, raw_folder / _kept_name(path))
            elif os.access(os.path.dirname(path), os.W_OK) and os.path.getsize(path) < _MOST_COPIED:
                shutil.copy2(path, raw_folder / _kept_name(path))


def kept_or_itself(path: str, raw_folder: Path) -> str:
    kept = raw_folder / _kept_name(path)
    return str(kept) if kept.exists() else path


def as_it_ran(module: Module, raw_folder: Path) -> str | None:
    """A file with the module's content. Its own comes first: debug files are found beside it."""
    for path in (module.path, raw_folder / _kept_name(module.path)):
        with contextlib.suppress(OSError):
            file = os.stat(path)
            # Whole seconds, and a little slack: network file systems differ in what they keep.
            if file.st_size == module.size and abs(file.st_mtime_ns - module.mtime_ns) < 10**9:
                return str(path)
    return None
