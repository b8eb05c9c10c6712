"""A profile: what each thread spent in each function and call path."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from taucmd.data.rows import Floats, Ints, Rows

ROOT = ".TAU application"
OFF_CPU, CORE_WAIT = "[off CPU]", "[waiting for a core]"
OUTER_FRAMES = "[outer frames]"
MPI_GROUP = "MPI"
OPENMP_GROUP, OPENMP_WAIT_GROUP = "OpenMP", "OpenMP wait"
OPENMP_BODY_GROUP = "OpenMP body"  # a function that the compiler made of a region or a task
OPENMP_RUNTIME_GROUP = "OpenMP runtime"
OPENMP_IDLE, OPENMP_BARRIER = "OpenMP idle", "OpenMP barrier"
IO_GROUP, KERNEL_GROUP, COPY_GROUP = "TAU_IO", "GPU kernel", "GPU copy"
LIBRARY_GROUPS = (
    *(MPI_GROUP, OPENMP_WAIT_GROUP, OPENMP_RUNTIME_GROUP, IO_GROUP, COPY_GROUP),
    *("SHMEM", "OpenCL", "CUDA"),
)
_MPI_START_AND_END = (
    *("MPI_Init", "MPI_Init_thread", "MPI_Finalize"),
    *("MPI_Session_init", "MPI_Session_finalize"),
)

# Metadata that analyses read.
MISSING_RANKS = "Ranks Without Data"
MPI_WINDOW = "Seconds Between MPI_Init And MPI_Finalize"
MPI_WINDOW_CORE_WAIT = "Seconds Waiting For A Core Between MPI_Init And MPI_Finalize"
HOST, HOST_CPUS, LAUNCHER = "Hostname", "CPUs Online", "Launcher"
CPUS_ALLOWED, CPUS_USED = "CPUs Allowed List", "CPUs Used List"
RUNNING, WAITING_FOR_CORE = "Seconds On A Core", "Seconds Waiting For A Core"
INTERPRETER = "Interpreter"
CALL_COST = "Instrumentation Seconds Per Call"
CALL_SITES, SIGNAL, BACKTRACE = "TAU_CALLSITE", "SIGNAL", "BACKTRACE(1) "

K = TypeVar("K", bound=Hashable)


def is_time(metric: str) -> bool:
    """Time is kept in seconds, and any other metric as it was counted."""
    return "TIME" in metric.upper() and metric.replace("_", "").isalnum()


class Function(NamedTuple):
    name: str
    file: str = ""
    line: int = 0
    group: str = "TAU_DEFAULT"
    library: str = ""  # the executable or library that holds it
    throttled: bool = False
    symbol: str = ""  # the linker's name for it, where that is not `name`

    @property
    def is_mpi(self) -> bool:
        return self.group == MPI_GROUP

    @property
    def starts_or_ends_mpi(self) -> bool:
        return self.name in _MPI_START_AND_END

    @property
    def is_code(self) -> bool:
        """Whether time in it is work that the program does, not waiting or our own markers."""
        return self.group not in LIBRARY_GROUPS and self.name not in (ROOT, OFF_CPU, CORE_WAIT)


class Site(NamedTuple):
    """A line of the program's own source."""

    function: int
    file: str
    line: int


class Line(NamedTuple):
    """Where samples fell in a function, or from where a timed call was made."""

    path: int  # -1 if unknown
    function: int
    file: str
    line: int
    sampled: bool
    # For a library's code, and for all native code below Python: the program's line that called it.
    site: Site | None = None


class SharedWork(NamedTuple):
    """A part of a parallel region: a loop that the team shares out, or else one line."""

    region: int  # a function
    file: str
    line: int
    directive: str  # the loop's, as the source has it; empty for a line


@dataclass(frozen=True)
class Paths:
    """A forest of call paths. A parent comes before its children; a root's parent is -1."""

    parent: Ints
    function: Ints

    def __len__(self) -> int:
        return len(self.parent)


@dataclass(frozen=True)
class Events:
    """User events, a row for each thread that has one."""

    names: list[str]
    thread: Ints
    item: Ints
    values: Floats  # columns: count, maximum, minimum, mean, sum of squares

    @staticmethod
    def of(rows: Sequence[tuple[int, str, Sequence[float]]]) -> "Events":
        names: Numbering[str] = Numbering()
        items = np.array([names[name] for _, name, _ in rows], np.int32)
        threads = np.array([thread for thread, _, _ in rows], np.int32)
        values = np.array([values for _, _, values in rows], np.float64).reshape(-1, 5)
        return Events(list(names), threads, items, values)


@dataclass(frozen=True)
class Metadata:
    shared: dict[str, str]
    by_thread: list[dict[str, str]]

    @staticmethod
    def of(by_thread: Sequence[dict[str, str]], merge: bool = True) -> "Metadata":
        shared = dict(by_thread[0]) if merge and by_thread else {}
        for each in by_thread:
            if not shared.items() <= each.items():
                shared = {key: value for key, value in shared.items() if each.get(key) == value}
        own = [{key: each[key] for key in each if key not in shared} for each in by_thread]
        return Metadata(shared, own)

    def of_thread(self, thread: int) -> dict[str, str]:
        return {**self.shared, **self.by_thread[thread]}


@dataclass(frozen=True)
class Profile:
    """Samples and timers are in one tree: exclusive values add up to a thread's whole run."""

    metrics: list[str]
    threads: Ints  # a row each: node (the rank), context, thread; sorted
    functions: list[Function]
    flat: Rows  # by function
    paths: Paths
    tree: Rows  # by path
    lines: list[Line]
    line_rows: Rows  # by line; calls are samples where the line is sampled
    events: Events
    metadata: Metadata
    # The tree is whole, and shown with paths of at most this many frames. None if the paths were
    # read from TAU's files, and so are cut already.
    depth: int | None = None
    notes: list[str] = field(default_factory=list)  # what limits this profile, for the user
    # TAU's summary format has one thread here, the total of this many. `spread` then has what is
    # known of the others: by function, as threads 0, 1 and 2, minimum, maximum and deviation.
    summarized: int = 0
    spread: Rows | None = None
    shared_work: list[SharedWork] = field(default_factory=list)
    work_rows: Rows | None = None  # by shared work, with its callees; calls are samples

    @cached_property
    def ranks(self) -> Ints:
        return np.unique(self.threads[:, 0])

    @property
    def time_metric(self) -> int | None:
        """The metric for elapsed time, or else for any time."""
        times = [index for index, metric in enumerate(self.metrics) if is_time(metric)]
        return min(times, key=lambda index: "CPU" in self.metrics[index], default=None)

    @property
    def rank_count(self) -> int:
        return self.summarized or len(self.ranks)


class Numbering(dict[K, int], Generic[K]):
    """Numbers its keys from 0, as they are first looked up."""

    def __missing__(self, key: K) -> int:
        self[key] = number = len(self)
        return number


class FunctionTable:
    """Collects functions. Two with one name are the same, unless their files differ."""

    def __init__(self) -> None:
        self.functions: list[Function] = []
        self._numbers: Numbering[tuple[str, str]] = Numbering()

    def add(self, function: Function) -> int:
        number = self._numbers[function.name, function.file or function.library]
        if number == len(self.functions):
            self.functions.append(function)
        elif (known := self.functions[number]) != function:
            self.functions[number] = known._replace(
                line=min(filter(None, (known.line, function.line)), default=0),
                throttled=known.throttled or function.throttled,
                symbol=known.symbol or function.symbol,
            )
        return number


class PathTable(Numbering[tuple[int, int]]):
    """Collects call paths, each keyed by its parent and its function."""

    def extend(self, path: int, functions: Sequence[int]) -> int:
        for function in functions:
            path = self[path, function]
        return path

    def finish(self) -> Paths:
        pairs = np.array(list(self), np.int32).reshape(-1, 2)
        return Paths(pairs[:, 0].copy(), pairs[:, 1].copy())
