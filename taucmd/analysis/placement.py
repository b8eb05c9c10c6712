"""Where each thread may run and did run, and how long it waited for a core."""

import math
from dataclasses import dataclass

import numpy as np

from taucmd.data import cpu_lists
from taucmd.data.columns import Floats, Ints
from taucmd.data.metadata import (
    CPUS_ALLOWED,
    CPUS_USED,
    HOST,
    HOST_CPUS,
    RUNNING,
    WAITING_FOR_CORE,
)
from taucmd.data.profile import Profile

MUCH_WAITING = 0.10  # of a run, for a core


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


class Placements:
    """Each array has an entry for each thread of the profile."""

    def __init__(self, profile: Profile) -> None:
        self._threads, metadata = profile.threads, profile.metadata
        self.host, self.hosts = metadata.texts(HOST)
        self._allowed, self._allowed_lists = metadata.texts(CPUS_ALLOWED)
        self._used, self._used_lists = metadata.texts(CPUS_USED)
        self._host_cpus = metadata.numbers(HOST_CPUS)
        self._running, self._waiting = metadata.numbers(RUNNING), metadata.numbers(WAITING_FOR_CORE)
        has_cpus = np.array([bool(cpu_lists.parse(text)) for text in self._allowed_lists])
        self.known: Ints = np.flatnonzero(has_cpus[self._allowed])  # the threads that have one

    @property
    def waiting(self) -> Floats:
        return np.nan_to_num(self._waiting)

    @property
    def ready(self) -> Floats:
        return np.nan_to_num(self._running) + self.waiting

    def of(self, threads: Ints) -> list[Placement]:
        allowed, used = (
            [cpu_lists.parse(text) for text in texts]
            for texts in (self._allowed_lists, self._used_lists)
        )
        return [
            Placement(
                self.hosts[self.host[thread]],
                int(_or_none(self._host_cpus[thread]) or 0),
                *self._threads[thread].tolist(),
                allowed=allowed[self._allowed[thread]],
                used=used[self._used[thread]],
                running=_or_none(self._running[thread]),
                waiting=_or_none(self._waiting[thread]),
            )  # type: ignore[misc]
            for thread in threads.tolist()
        ]


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
