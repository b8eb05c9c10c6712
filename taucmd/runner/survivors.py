"""The processes of a trial that are still alive on this host, such as a script's `./app &`."""

import os
import time
from pathlib import Path

_GRACE = 0.5  # seconds that a launcher's daemon may take to follow its program


def names(raw_folder: Path) -> list[str]:
    """They are known by their environment, as they may not have begun to record yet."""
    mark, found = os.fsencode(f"TAUCMD_RAW={raw_folder}"), set()
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        try:
            if mark in Path("/proc", pid, "environ").read_bytes().split(b"\0"):
                found.add(os.path.basename(os.readlink(f"/proc/{pid}/exe")))
        except OSError:
            continue  # It has ended, or is another user's.
    return sorted(found)


def left_running(raw_folder: Path) -> list[str]:
    """For a command that has just ended."""
    deadline = time.monotonic() + _GRACE
    while (found := names(raw_folder)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return found
