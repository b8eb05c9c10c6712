"""The heap's size, and allocations and leaks by call path."""

from typing import Annotated

from taucmd.features.feature import Bench, Feature
from taucmd.settings.declaration import BOOLEAN, Setting


class Settings:
    heap_usage: Annotated[
        bool,
        Setting(
            BOOLEAN,
            "Follow the size of the heap, and find its peak.",
            "TAU_TRACK_HEAP",
            records=True,
        ),
    ] = False
    memory_alloc: Annotated[
        bool,
        Setting(
            BOOLEAN,
            "Count allocations and leaks by call path.",
            "TAU_TRACK_MEMORY_LEAKS",
            records=True,
        ),
    ] = False


LEAKS_UNKNOWN = "Leaks are not reported"
_NOTES = {
    "own allocator": LEAKS_UNKNOWN + ", and allocations may be missing: {value} has a malloc "
    "of its own, whose calls cannot be seen. Link the allocator as a shared library.",
    "own new": "Allocations may be missing: {value} has an operator new of its own. Only what that "
    "takes from malloc was seen.",
    "unseen free": LEAKS_UNKNOWN + ", and the heap's size may be wrong: the program calls "
    "{value}, which frees memory where that cannot be seen. Build it to use malloc and free.",
    "unseen allocation": "Allocations are missing: the program calls {value}, which cannot be "
    "seen. Build it to use malloc and free.",
    "shared libraries allocate": "With static linkage, what shared libraries allocate is not seen, "
    "C++'s `new` included, and what they free appears as a leak. Link with -static, or run: tau "
    "application edit --linkage dynamic",
}


def _probe(bench: Bench) -> str:
    bench.launch()
    return "through libc"


FEATURE = Feature(
    "memory",
    Settings,
    is_asked=lambda measurement: measurement.heap_usage or measurement.memory_alloc,
    order=14,
    probes={"memory, I/O": _probe},
    notes=_NOTES,
)
