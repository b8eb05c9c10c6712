"""Ends a command with all that it started, such as the ranks of an MPI job that hangs.

A process group would not do: launchers give their ranks groups of their own, and Slurm's ranks are
not even descendants of `srun`. So a command's processes are known by their parents, or by a
variable that they inherit.
"""

import contextlib
import os
import signal
import time
from dataclasses import dataclass, field
from pathlib import Path

from taucmd.launchers import is_launcher

MARK = "TAUCMD_RUN"  # Its value is different for each command.

# Seconds that each step waits for its processes to go.
_FOR_LAUNCHERS, _FOR_THE_REST, _FOR_THE_KERNEL = 5, 1, 10


@dataclass(frozen=True)
class _Process:
    pid: int
    started: int  # Ids alone get reused.
    parent: int = field(compare=False)
    name: str = field(compare=False)


def _alive() -> list[_Process]:
    found = []
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        with contextlib.suppress(OSError, ValueError):  # It has ended.
            front, _, rest = Path("/proc", pid, "stat").read_bytes().rpartition(b")")
            state, parent, *others = rest.split()
            if state != b"Z":
                name = os.fsdecode(front.partition(b"(")[2])
                found.append(_Process(int(pid), int(others[17]), int(parent), name))
    return found


def _has_mark(process: _Process, mark: str) -> bool:
    try:
        variables = Path(f"/proc/{process.pid}/environ").read_bytes()
    except OSError:
        return False  # It has ended, or is another user's.
    return f"{MARK}={mark}".encode() in variables.split(b"\0")


class _Family:
    """It remembers its members, as a child is no longer known by its parent once that has ended."""

    def __init__(self, pid: int | None, mark: str) -> None:
        self._mark = mark
        self._known = {process for process in _alive() if process.pid == pid}

    def members(self) -> list[_Process]:
        found: list[_Process] = []
        others: dict[int, list[_Process]] = {}  # by their parent
        for each in _alive():
            if each in self._known or _has_mark(each, self._mark):
                found.append(each)
            else:
                others.setdefault(each.parent, []).append(each)
        for member in found:  # The list grows by each generation.
            found += others.pop(member.pid, [])
        self._known.update(found)
        return found

    def end(self, number: int, patience: float, only_launchers: bool = False) -> None:
        deadline = time.monotonic() + patience
        told: set[_Process] = set()
        while time.monotonic() < deadline:
            left = {each for each in self.members() if is_launcher(each.name) or not only_launchers}
            if not left:
                return
            for process in left - told:
                with contextlib.suppress(OSError):
                    os.kill(process.pid, number)
            told |= left
            time.sleep(0.05)


def end_all(pid: int | None, mark: str) -> None:
    """`pid` is the command's own process, unless that has ended. Launchers are asked first, as only
    they can reach the ranks on other hosts."""
    family = _Family(pid, mark)
    family.end(signal.SIGTERM, _FOR_LAUNCHERS, only_launchers=True)
    family.end(signal.SIGTERM, _FOR_THE_REST)
    family.end(signal.SIGKILL, _FOR_THE_KERNEL)
