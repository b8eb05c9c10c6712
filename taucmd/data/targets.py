"""How the values that the runtime keeps for each node become a profile's rows.

A trial with a time axis stores this, so that any stretch of it can be made into a profile.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from taucmd.data.columns import Columns, Ints
from taucmd.data.paths import Paths


class Use(IntEnum):
    """Trials store these numbers."""

    TIMER = 0
    SAMPLE = 1  # Its weight shares out its timer's time.
    BLOCKED = 2  # Its ticks are taken from its timer.
    BLOCKED_IN_WAIT = 3  # Its ticks stay with its timer, which is there to wait.
    CORE_WAIT = 4
    NONE = 5


@dataclass(frozen=True)
class Targets(Columns):
    """A row for each node. Flags are 0 or 1."""

    use: Ints
    timer: Ints  # the innermost, which may be the node itself
    path: Ints
    line: Ints
    work: Ints
    is_unseen: Ints  # of time blocked: the call that blocked is not known
    # The rest is of timers.
    caller: Ints  # the timer around it; -1 for a root
    is_dissolved: Ints  # it is left out, and its time goes to its parent's path
    is_wait: Ints
    is_between_mpi: Ints  # it neither starts nor ends MPI
    rest_path: Ints  # for its time that no sample explains
    estimated_line: Ints  # where it is noted that some of its time comes from samples
    site_line: Ints  # with --callsite
    repeats_site: Ints  # it is within another call from the same line, as in a recursion

    def nearest_path(self) -> Ints:
        """Each node's own, or else its timer's."""
        return np.where(self.path >= 0, self.path, self.path[self.timer])


class Extras(NamedTuple):
    """The rows that no node stands for. Each is -1 if no thread needs it."""

    idle_path: int
    core_wait_path: int
    core_wait_line: int


class Plan(NamedTuple):
    """What is the same for all threads."""

    targets: Targets
    extras: Extras
    paths: Paths
    line_count: int
    work_count: int
    counter_units: list[float]
    compensate: bool
