"""Connecting to a project's SQLite file, with the kind of lock that its file system has.

Where fcntl's locks are refused, SQLite can lock by making a folder. Hosts that used different kinds
would not keep each other out, so the first that needs folders leaves a mark, and then all use them.
The compile wrapper uses this, so it imports little.
"""

import errno
import fcntl
import os
import sqlite3
import time

from taucmd.location import BUSY_TIMEOUT

_MARK = "locks-by-folder"
_STALE_SECONDS = 60  # A transaction takes milliseconds, so its command was killed.
_has_locks: dict[str, bool] = {}


def _can_lock(path: str) -> bool:
    """Asked once, before any connection: closing a file drops all of a process's locks on it."""
    if path not in _has_locks:
        with open(path, "rb") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, 1)
                _has_locks[path] = True
            except OSError as error:
                _has_locks[path] = error.errno in (errno.EAGAIN, errno.EACCES)
    return _has_locks[path]


def _wait_for_lock_or_break_it(lock: str) -> None:
    try:
        while time.time() - os.stat(lock).st_mtime < _STALE_SECONDS:
            time.sleep(0.005)
        os.rmdir(lock)
    except FileNotFoundError:
        pass


def _options(path: str) -> str:
    folder = os.path.dirname(path)
    mark = os.path.join(folder, _MARK)
    if _can_lock(path) and not os.path.exists(mark):
        return "mode=rw"
    if not os.access(folder, os.W_OK):
        return "mode=ro&nolock=1"
    if not os.path.exists(mark):
        open(mark, "ab").close()
    _wait_for_lock_or_break_it(f"{path}.lock")
    return "mode=rw&vfs=unix-dotfile"


def connect(path: str) -> sqlite3.Connection:
    """The file must exist."""
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    address = f"file:{escaped}?{_options(path)}"
    return sqlite3.connect(address, timeout=BUSY_TIMEOUT, isolation_level=None, uri=True)
