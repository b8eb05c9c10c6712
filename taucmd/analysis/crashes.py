"""The call stacks at fatal signals."""

from dataclasses import dataclass

from taucmd.analysis.wording import short_name
from taucmd.data.profile import Profile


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
    return [
        Crash(
            crash.signal,
            sorted(set(profile.threads[crash.threads, 0].tolist())),
            tuple(Frame(*frame) for frame in crash.stack),
        )
        for crash in profile.crashes
    ]
