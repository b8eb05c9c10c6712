"""The machine code that a run spent its time in: its loops, how it was built, and its source."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

_MANY_FAULTS = 0.1  # of a loop's time


class Work(str, Enum):
    """What an instruction does, or what a sample found the processor busy with."""

    FLOAT = "float"  # arithmetic but for the next two
    DIVISION = "division"
    ROOT = "root"
    INTEGER = "integer"
    INTEGER_DIVISION = "integer_division"
    SHUFFLE = "shuffle"  # moving and converting values between vector registers
    MEMORY = "memory"
    ATOMIC = "atomic"
    BRANCH = "branch"
    CALL = "call"  # Of a sample: code that the loop called, and that was not read.
    MATH_LIBRARY = "math_library"  # only of a sample


class Carried(str, Enum):
    """What each pass through a loop needs from the last, besides its counters."""

    NOTHING = "nothing"
    SUM = "sum"  # or a least or a greatest value
    RECURRENCE = "recurrence"


@dataclass(frozen=True)
class Build:
    """How a source file was compiled."""

    source: str
    compiler: str
    flags: list[str] | None  # None unless the compiler recorded them

    @property
    def level(self) -> str | None:
        """The -O flag that counts, which is the last."""
        return next((flag for flag in reversed(self.flags or []) if flag.startswith("-O")), None)


@dataclass(frozen=True)
class Body:
    """A loop's instructions, short of those in the loops within it."""

    mix: dict[Work, int]
    vector_bits: int  # that of most of its arithmetic; 0 if that is scalar
    element_bits: int  # 0 if it has no floating-point arithmetic
    flops: int
    is_old_encoding: bool  # It is for a processor without AVX.
    has_branches: bool
    calls: list[str]  # the functions that it calls directly
    # The rest is worked out for an innermost loop only.
    carried: Carried = Carried.NOTHING
    irregular_accesses: int = 0  # those whose address takes no even steps
    has_fixed_divisor: bool = False
    has_conditional_stores: bool = False

    @property
    def makes_calls(self) -> bool:
        """Beside its own instruction for a root, a compiler calls sqrt only to set errno."""
        return any(not name.startswith("sqrt") for name in self.calls)


@dataclass(frozen=True)
class Memory:
    """What snapshots of the registers showed. A figure is None if there were too few."""

    footprint: int | None = None  # bytes over which the accesses that took time are spread
    bytes_a_pass: int | None = None
    passes_a_second: float | None = None  # of one thread
    bytes_a_second: float | None = None  # likewise; those that it comes back to at once count once
    peak_bytes_a_second: float | None = None  # in its faster moments, however uneven its pace
    faults_a_second: float | None = None  # page faults, likewise
    faulting_share: float = 0  # of the loop's time, that which the kernel took for them
    is_first_touch: bool = False  # They made the process larger than it had ever been.
    stride: int | None = None  # the one that wastes most of what it fetches, if one does
    strided_share: float = 0  # of the loop's samples, those at such accesses
    irregular_share: float = 0  # and those at accesses that take no even steps

    @property
    def has_many_faults(self) -> bool:
        """So many that its samples and its rate say little of the loop's instructions."""
        return self.faulting_share > _MANY_FAULTS


@dataclass(frozen=True)
class Loop:
    """One loop of the machine code. A loop of the source can have several: a vector one and its
    remainder, or one for each place where it was inlined."""

    function: int
    file: str
    line: int  # its first and its last; 0 if they are not known
    last_line: int
    offset: int  # of its head, from the start of the symbol that it is in
    outer: int | None  # the loop around it in its function, which comes before it
    is_innermost: bool
    build: int | None
    is_installed: bool  # It is in a library of the system, which the user does not build.
    is_unoptimized: bool
    body: Body
    samples: int
    busy: dict[Work, float]  # the shares of its samples
    math_functions: list[str]  # of the math library, the costliest first
    memory: Memory = Memory()
    subnormal_share: float = 0  # of its snapshots
    snapshots: int = 0
    has_vector_twin: bool = False  # The same lines also have a vector loop.
    remark: str = ""  # the compiler's reason not to vectorize it


@dataclass(frozen=True)
class Cache:
    level: int
    size: int
    cpus: int  # that share it


def data_caches(folders: Iterable[dict[str, str]]) -> list[Cache]:
    """From the texts of the files in each of a CPU's `cache/index` folders in sysfs."""
    caches = []
    for files in folders:
        level, size = files.get("level", "").strip(), files.get("size", "").strip()
        is_for_data = not files.get("type", "").startswith("Instruction")
        if is_for_data and level.isdecimal() and re.fullmatch(r"\d+K", size):
            spans = re.findall(r"(\d+)(?:-(\d+))?", files.get("shared_cpu_list", ""))
            count = sum(int(last or first) - int(first) + 1 for first, last in spans)
            caches.append(Cache(int(level), int(size[:-1]) << 10, max(count, 1)))
    return sorted(caches, key=lambda cache: cache.level)


@dataclass(frozen=True)
class Machine:
    """The one that the snapshots were taken on."""

    processor: str = ""
    vector_bits: int = 0
    caches: list[Cache] = field(default_factory=list)  # for data, the smallest first
    can_ask_for_huge_pages: bool = False  # It has them off, and glibc can turn them on.


@dataclass(frozen=True)
class Level:
    name: str  # L1, L2, L3 or memory
    size: int | None  # None for memory
    bandwidth: float  # bytes a second, for one core
    shared_bandwidth: float  # for all the cores together


@dataclass(frozen=True)
class Calibration:
    """The limits of a processor, from `tau target calibrate`."""

    processor: str
    cores: int
    vector_bits: int
    flops: float  # a second, for one core, in double precision
    levels: list[Level]


@dataclass(frozen=True)
class Code:
    loops: list[Loop] = field(default_factory=list)
    builds: list[Build] = field(default_factory=list)
    # The functions that have samples in unoptimized code, each with its build if that is known.
    unoptimized: list[tuple[int, int | None]] = field(default_factory=list)
    machine: Machine = Machine()
    calibration: Calibration | None = None
    notes: list[str] = field(default_factory=list)  # on hot code that could not be read
