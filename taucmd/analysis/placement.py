"""Where each thread may run and did run, and how long it waited for a core."""

import re
from dataclasses import dataclass

from taucmd.data import cpu_lists
from taucmd.data.profile import (
    CPUS_ALLOWED,
    CPUS_USED,
    HOST,
    HOST_CPUS,
    RUNNING,
    WAITING_FOR_CORE,
    Profile,
)


@dataclass(frozen=True)
class Placement:
    host: str
    host_cpus: int  # 0 if unknown
    rank: int
    context: int
    thread: int
    allowed: int  # see data/cpu_lists.py
    used: int
    running: float | None  # seconds; both None if unknown
    waiting: float | None

    @property
    def ready(self) -> float:
        """The seconds for which it had something to do."""
        return (self.running or 0) + (self.waiting or 0)


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"[0-9]{1,12}(\.[0-9]{1,12})?", text) else None


def summarize(profile: Profile) -> list[Placement]:
    found: list[Placement] = []
    shared, by_thread = profile.metadata.shared, profile.metadata.by_thread
    if CPUS_ALLOWED not in shared and not any(CPUS_ALLOWED in own for own in by_thread):
        return found
    for thread, (rank, context, number) in enumerate(profile.threads.tolist()):
        known = profile.metadata.of_thread(thread)
        if allowed := cpu_lists.parse(known.get(CPUS_ALLOWED, "")):
            found.append(
                Placement(
                    known.get(HOST, ""),
                    int(_number(known.get(HOST_CPUS, "")) or 0),
                    rank,
                    context,
                    number,
                    allowed,
                    cpu_lists.parse(known.get(CPUS_USED, "")),
                    _number(known.get(RUNNING, "")),
                    _number(known.get(WAITING_FOR_CORE, "")),
                )
            )
    return found
