"""The call stacks at fatal signals, from a profile's metadata."""

import re
from dataclasses import dataclass

from taucmd.analysis.wording import short_name
from taucmd.data.profile import BACKTRACE, SIGNAL, Profile

_FRAME = re.compile(r"\[(.*)\] \[(.*):(\d{1,9})\] \[(.*)\]")


@dataclass(frozen=True)
class Frame:
    function: str
    file: str
    line: int
    library: str

    def __str__(self) -> str:
        at = f" at {self.file.rpartition('/')[2]}:{self.line}" if self.line else ""
        return short_name(self.function, 50) + at


@dataclass(frozen=True)
class Crash:
    signal: str
    ranks: list[int]
    stack: tuple[Frame, ...]  # innermost first


def summarize(profile: Profile) -> list[Crash]:
    """Ranks that crashed alike share one."""
    found: dict[tuple[str, tuple[Frame, ...]], list[int]] = {}
    for thread, own in enumerate(profile.metadata.by_thread):
        if SIGNAL in own or SIGNAL in profile.metadata.shared:
            entries = profile.metadata.of_thread(thread)
            matches = (
                _FRAME.fullmatch(entries[key])
                for key in sorted(entries)
                if key.startswith(BACKTRACE)
            )
            stack = tuple(Frame(m[1], m[2], int(m[3]), m[4]) for m in matches if m)
            found.setdefault((entries[SIGNAL], stack), []).append(int(profile.threads[thread, 0]))
    return [Crash(signal, sorted(set(each)), stack) for (signal, stack), each in found.items()]
