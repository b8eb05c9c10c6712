"""Which line an allocation is charged to, and which of its blocks are leaks."""

import re
from collections.abc import Sequence

from taucmd.finishing.places import Places

_PASSES_IT_ON = re.compile(
    r"/(ld|libc|libstdc\+\+|libc\+\+|libc\+\+abi|libjemalloc|libtcmalloc\w*)[.-][^/]*$"
)
# These keep memory for themselves until the process ends.
_KEEPS_ITS_OWN = re.compile(
    r"/(ld-|lib(g?omp|iomp|gfortran|mpi|pmix|open-|event|hwloc|papi|pfm|sde|pocl|LLVM|clang|cuda))[^/]*$"
)
_BUFFERS = re.compile(
    r"_IO_file_doallocate|setlocale|tzset|__tz|pthread_create|getpw|iconv|_GLOBAL__sub_I_eh_alloc"
)
# With these facts, a block that we saw allocated may have been freed where we could not see it.
_FREES_UNSEEN = ("own allocator", "unseen free")


def site_of(places: Places, address: int) -> str:
    """The innermost line of the program's own, as TAU writes it."""
    for frame in places.frames_above(address):
        passing = frame.file.startswith("/usr/include") or _PASSES_IT_ON.search(
            frame.function.library
        )
        if frame.line and not passing and not frame.function.name.startswith("operator new"):
            return f" <file={frame.file}, line={frame.line}>"
    return ""


def leak_of(places: Places, address: int) -> Sequence[float] | None:
    """Count, total, minimum, maximum and sum of squares. A process that was killed has none."""
    node, values = places.thread.nodes[address], places.thread.events[address]
    count, total = node.calls - values.freed_count, values.total - values.freed_bytes
    if count <= 0 or not places.process.end_ticks:
        return None
    if any(fact in places.process.facts for fact in _FREES_UNSEEN):
        return None
    for frame in places.frames_above(node.parent):
        if _BUFFERS.search(frame.function.name) or _KEEPS_ITS_OWN.search(frame.function.library):
            return None
        if not _PASSES_IT_ON.search(frame.function.library):
            extremes = (total, total) if count == 1 else (values.minimum, values.maximum)
            return count, total, *extremes, total * total / count
    return None
