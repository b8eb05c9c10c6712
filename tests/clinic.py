"""Pairs of a sick and a cured program. The tests and the benchmark `clinic` both use them."""

from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent / "programs" / "clinic"
SOURCES = {"gcc": "sick.c", "clang": "sick.c", "g++": "sick.cc", "clang++": "sick.cc"}
SOURCES["gfortran"] = "sick.F90"
TUNED = "-O3 -march=native"
KEEP_MEMORY = "MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=-1"


class Pair(NamedTuple):
    kind: str
    compiler: str
    case: str
    sick: str  # flags
    cured: str
    advice: str  # a part of it
    variables: str = ""  # that the cured one runs with

    @property
    def source(self):
        return FOLDER / SOURCES[self.compiler]

    @property
    def line(self):
        return line_of(self.source, self.case)

    def __str__(self):
        return f"{self.kind}-{self.compiler}-{self.case}"


def line_of(source, case):
    endings = (f"/* {case} */", f"// {case}", f"! {case}")
    lines = enumerate(source.read_text().splitlines(), 1)
    return next(number for number, text in lines if text.endswith(endings))


def large_bytes():
    """Far more than the caches hold."""
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    return 6 * max(int(path.read_text().strip("K\n")) for path in sizes) << 10


def _by_source(kind, compiler, case, advice, flags=TUNED):
    return Pair(kind, compiler, case, flags, f"{flags} -DCURED", advice)


PAIRS = [
    Pair("unoptimized", "gcc", "polynomial", "-O0", "-O2", "-O2"),
    Pair("unoptimized", "clang++", "scale", "-O0", "-O2", "-O2"),
    Pair("unoptimized", "gfortran", "squares", "", "-O2", "-O2"),
    Pair("narrow_vectors", "gcc", "polynomial", "-O3", TUNED, "-march=native"),
    Pair("narrow_vectors", "clang", "polynomial", "-O3", TUNED, "-march=native"),
    Pair("scalar_loop", "gcc", "polynomial", "-O1", TUNED, "-O3 -march=native"),
    Pair("scalar_loop", "clang", "dot", TUNED, f"{TUNED} -ffast-math", "-ffast-math"),
    Pair("scalar_loop", "gfortran", "squares", "-O3", f"{TUNED} -ffast-math", "-ffast-math"),
    _by_source("slow_instructions", "gcc", "divide", "reciprocal"),
    _by_source("slow_instructions", "clang", "power", "products"),
    _by_source("slow_instructions", "g++", "atomics", "reduction"),
    _by_source("strided_access", "gcc", "columns", "Swap", "-O2 -fno-tree-vectorize"),
    _by_source("strided_access", "clang++", "records", "layout", "-O2"),
    _by_source("strided_access", "gfortran", "rows", "Swap", "-O2"),
    _by_source("memory_bound", "gcc", "sweeps", "block"),
    _by_source("denormals", "clang", "tiny", "Flush"),
    Pair("page_faults", "gcc", "reallocate", TUNED, TUNED, KEEP_MEMORY, KEEP_MEMORY),
]
