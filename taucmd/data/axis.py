"""A sampled run's time axis: when each thread did what. docs/time.md says how exact it is.

Times are nanoseconds since the first thread started. A node is a row of the plan's targets.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from taucmd.data.columns import Columns, Flags, Floats, Ints
from taucmd.data.targets import Plan

TIME = -1  # in place of a counter


@dataclass(frozen=True)
class OfThreads(Columns):
    """Its rows are sorted by thread."""

    thread: Ints


T = TypeVar("T", bound=OfThreads)


def of_thread(rows: T, thread: int) -> T:
    bounds = np.searchsorted(rows.thread, np.array([thread, thread + 1], rows.thread.dtype))
    return rows.where(slice(*bounds.tolist()))


@dataclass(frozen=True)
class Slices(OfThreads):
    """A thread's life is cut into these. Each starts where the one before it ends."""

    end: Ints
    resident: Ints  # the most kilobytes that the process was seen to hold; 0 if it was not read
    stray_wait: Ints  # for a core, in no known timer


@dataclass(frozen=True)
class Changes(OfThreads):
    """What a timer, a wait or a counter gained in a slice. These are exact."""

    node: Ints
    slice: Ints  # from 0 in each thread
    counter: Ints  # or TIME
    calls: Ints
    amount: Ints


@dataclass(frozen=True)
class Values(OfThreads):
    """The same for an event."""

    node: Ints
    slice: Ints
    peer: Ints
    count: Ints
    total: Floats
    # Of all values that the node had in the run, with this peer:
    least: Floats
    most: Floats
    variance: Floats


@dataclass(frozen=True)
class Stays(OfThreads):
    """Where a thread was, as its samples and its absences from the CPU show. In order of time."""

    node: Ints
    start: Ints
    end: Ints
    samples: Ints


@dataclass(frozen=True)
class Marks(OfThreads):
    """Calls of timers, by node and number. In a long run, a node has only some, or none."""

    node: Ints
    number: Ints  # from 1
    start: Ints
    end: Ints


class Course(NamedTuple):
    """Of one thread, or of several."""

    slices: Slices
    changes: Changes
    values: Values
    stays: Stays
    marks: Marks

    def of_thread(self, thread: int) -> "Course":
        return Course._make(of_thread(rows, thread) for rows in self)

    @staticmethod
    def joined(parts: Iterable["Course"]) -> "Course":
        return Course._make(type(each[0]).joined(each) for each in zip(*parts, strict=True))


COURSE_TABLES = (Slices, Changes, Values, Stays, Marks)


@dataclass(frozen=True)
class Extents(Columns):
    """A row for each thread."""

    root: Ints
    start: Ints
    end_of_work: Ints  # An OpenMP worker is idle from here to its end. Its last slice ends here.
    end: Ints
    mpi_start: Ints  # of its process; both -1 without MPI
    mpi_end: Ints
    sampling_period: Ints
    cost_inside: Floats  # of timing a call: what it adds to the call, and to its caller
    cost_outside: Floats


@dataclass(frozen=True)
class Parts(OfThreads):
    """The stretches of each thread's life that a profile has."""

    start: Ints
    end: Ints

    @staticmethod
    def of(by_thread: Sequence[Ints]) -> "Parts":
        threads = np.repeat(np.arange(len(by_thread)), [len(each) for each in by_thread])
        return Parts(threads, *np.concatenate(by_thread).T)


@dataclass(frozen=True)
class EventTargets(Columns):
    """A row for each node of an event, in order. From `own` on, the columns are events, or -1."""

    node: Ints
    path: Ints
    is_level: Ints  # 1 if its values are readings of something that rises and falls
    own: Ints
    of_all_files: Ints
    in_context: Ints
    by_peer: Ints


class Group(NamedTuple):
    threads: range
    read: Callable[[], Course]


@dataclass(frozen=True)
class Axis:
    plan: Plan
    events: EventTargets
    extents: Extents
    parts: Parts
    groups: Sequence[Group]
    threads: Ints  # for each of its profile's threads, the number that it has here
    step_name: str = ""  # of the call that makes a step, if the user has given one
    on_paths: Flags | None = None  # the call paths that the profile has, if not all

    def measured(self, thread: int) -> Ints:
        """The intervals that the profile has of one of the axis's threads."""
        own = of_thread(self.parts, thread)
        return np.column_stack([own.start, own.end])

    @property
    def span(self) -> tuple[int, int]:
        """From the first time that the profile has, to the last."""
        parts = self.parts.where(np.isin(self.parts.thread, self.threads))
        return (int(parts.start.min()), int(parts.end.max())) if len(parts) else (0, 0)

    def courses(self, threads: Ints) -> Iterator[tuple[int, Course]]:
        """Of some of the axis's threads, in order."""
        for group in self.groups:
            wanted = threads[(threads >= group.threads.start) & (threads < group.threads.stop)]
            if len(wanted):
                course = group.read()
                yield from ((thread, course.of_thread(thread)) for thread in wanted.tolist())

    def within(self, starts: Ints, ends: Ints) -> "Axis":
        """With only the time between these, which are given for each of the axis's threads."""
        thread = self.parts.thread
        start = np.maximum(self.parts.start, starts[thread])
        end = np.minimum(self.parts.end, ends[thread])
        return replace(self, parts=Parts(thread, start, end).where(end > start))
