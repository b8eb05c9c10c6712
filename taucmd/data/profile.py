"""A profile: what each thread spent in each function and call path."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from taucmd.data.axis import Axis
from taucmd.data.code import Code
from taucmd.data.columns import Flags, Ints
from taucmd.data.events import Event, EventRows
from taucmd.data.functions import Function, Role
from taucmd.data.lines import Lines, SharedWork
from taucmd.data.metadata import DEVICE, Metadata
from taucmd.data.numbering import run_starts
from taucmd.data.paths import Paths
from taucmd.data.rows import Rows
from taucmd.data.summaries import Summaries
from taucmd.data.table import Table


class Unit(Enum):
    SECONDS = "seconds"
    CPU_SECONDS = "CPU seconds"
    COUNT = "count"


class Metric(NamedTuple):
    name: str
    unit: Unit

    @property
    def is_time(self) -> bool:
        return self.unit != Unit.COUNT


TIME = Metric("TIME", Unit.SECONDS)


class CrashFrame(NamedTuple):
    function: str
    file: str
    line: int
    library: str


class Crash(NamedTuple):
    """Of the threads that had the same fatal signal at the same place."""

    signal: str
    threads: list[int]
    stack: tuple[CrashFrame, ...]  # innermost first


@dataclass(frozen=True)
class Profile:
    """Samples and timers are in one tree: exclusive values add up to a thread's whole run."""

    metrics: list[Metric]
    threads: Ints  # a row each: node (the rank), context, thread; sorted
    metadata: Metadata
    functions: list[Function]
    flat: Table[Rows]  # by function
    paths: Paths
    tree: Table[Rows]  # by path
    files: list[str]  # of the lines
    lines: Lines
    line_rows: Table[Rows]  # by line; calls are samples where the line is sampled
    shared_work: list[SharedWork]
    work_rows: Table[Rows]  # by shared work, with its callees; calls are samples
    events: list[Event]
    event_rows: Table[EventRows]
    crashes: list[Crash] = field(default_factory=list)
    # The tree is whole, and shown with paths of at most this many frames. None if the paths were
    # read from TAU's files, and so are cut already.
    depth: int | None = None
    notes: list[str] = field(default_factory=list)  # what limits this profile, for the user
    summarized: int = 0  # TAU's summary format has one thread here, the total of this many
    code: Code = field(default_factory=Code)
    read_sources: Callable[[], dict[str, str]] = dict  # the text of the hot files, by path
    is_partial: bool = False  # It has only some of the run's time.
    read_axis: Callable[["Profile"], Axis] | None = None
    # By default they are worked out from the rows. Whoever replaces rows must reset this.
    summarizer: Callable[["Profile"], Summaries] = Summaries

    @cached_property
    def summaries(self) -> Summaries:
        return self.summarizer(self)

    @cached_property
    def axis(self) -> Axis | None:
        return self.read_axis(self) if self.read_axis else None

    @cached_property
    def ranks(self) -> Ints:
        return self.threads[:, 0].take(run_starts(self.threads[:, 0]))

    @cached_property
    def rank_of(self) -> Ints:
        """For each thread, its rank's position in `ranks`."""
        return np.cumsum(np.diff(self.threads[:, 0], prepend=self.threads[:1, 0]) != 0)

    @cached_property
    def _devices(self) -> tuple[Ints, list[str]]:
        return self.metadata.texts(DEVICE)

    def device_of(self, thread: int) -> str:
        """The device or queue that a thread stands for; empty for one of the program's own."""
        numbers, names = self._devices
        return names[int(numbers[thread])]

    def thread_title(self, thread: int) -> str:
        title, device = f"thread {self.threads[thread, 2]}", self.device_of(thread)
        return f"{title} ({device})" if device else title

    @property
    def rank_count(self) -> int:
        return self.summarized or len(self.ranks)

    @property
    def time_metric(self) -> int | None:
        """The metric for elapsed time, or else for any time."""
        units = [metric.unit for metric in self.metrics]
        times = (units.index(unit) for unit in (Unit.SECONDS, Unit.CPU_SECONDS) if unit in units)
        return next(times, None)

    @cached_property
    def roles(self) -> Ints:
        """Of each function."""
        return np.array([function.role for function in self.functions], np.int32)

    def has_role(self, roles: Iterable[Role]) -> Flags:
        """For each function."""
        return np.isin(self.roles, list(roles))
