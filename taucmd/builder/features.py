"""The parts that a runtime is made of. Paths are relative to taucmd/runtime."""

from dataclasses import dataclass, field
from pathlib import Path

from taucmd.model.measurement import Measurement
from taucmd.model.metrics import needs_papi


@dataclass(frozen=True)
class Feature:
    """Any but the core defines `tau_feature_NAME` in C; see runtime/core/feature.h."""

    name: str
    sources: tuple[str, ...]  # globs
    arch_sources: dict[str, tuple[str, ...]] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # copied beside the library
    generated: tuple[Path, ...] = ()  # more sources, in the cache
    archived: tuple[
        str, ...
    ] = ()  # objects that a static link takes only if the program calls them
    compiler: str | None = None  # in place of the target's


CORE = Feature(
    "core",
    ("core/*.c",),
    {"x86_64": ("unwind.c", "cfi.c"), "generic": ("unwind.c",)},
)
SAMPLING = Feature("sampling", ("sampling/*.c",))
PLACEMENT = Feature("placement", ("placement/*.c",))
BLOCKING = Feature("blocking", ("blocking/*.c",))
# The io feature has its own wrappers of reads and writes.
BLOCKING_BESIDE_IO = Feature("blocking", ("blocking/blocking.c", "blocking/waits.c"))
TEAMS = Feature("teams", ("teams/*.c",), archived=("teams-gomp.o",))
COMPILER = Feature(
    "compiler", ("compiler/*.c",), {"x86_64": ("fentry.S", "fentry_quick.c", "patch.c")}
)
TRACE = Feature("trace", ("trace/*.c",))
API = Feature("api", ("api/*.c",))
OPENMP = Feature("openmp", ("openmp/*.c",))
PYTHON = Feature("python", ("python/*.c",), files=("python/start_up.py", "../taucmd_regions.py"))
JAVA = Feature("java", ("java/*.c",))
CRASH = Feature("crash", ("crash/*.c",))
COUNTERS = Feature("counters", ("counters/*.c",))
FOOTPRINT = Feature("footprint", ("footprint/*.c",))
POWER = Feature("power", ("power/*.c",))
DEVICE = Feature("device", ("device/*.c",))
MEMORY = Feature("memory", ("memory/*.c",))
IO = Feature("io", ("io/*.c",))


def asked_for(measurement: Measurement) -> dict[str, bool]:
    """By name, whether the measurement cannot do without a feature."""
    return {
        "memory": measurement.heap_usage or measurement.memory_alloc,
        "io": measurement.io,
        "openmp": measurement.openmp == "ompt",
        "papi": any(map(needs_papi, measurement.counters)),
        **{name: getattr(measurement, name) for name in ("shmem", "opencl", "cuda")},
    }


def chosen(measurement: Measurement, static: bool) -> list[Feature]:
    """Those that need nothing but a C compiler."""
    # Such a runtime can be told by a variable to do these later, without a rebuild.
    linked_in = measurement.instruments or static
    footprint, power, asked = (
        measurement.track_memory_footprint,
        measurement.power,
        asked_for(measurement),
    )
    samples = measurement.sample or linked_in
    wanted = [
        (CORE, True),
        (PLACEMENT, True),
        (SAMPLING, samples or footprint or power or asked["papi"]),
        (BLOCKING_BESIDE_IO if asked["io"] else BLOCKING, samples),
        (TEAMS, samples and not asked["openmp"]),
        (TRACE, measurement.trace != "none" or linked_in),
        (COUNTERS, bool(measurement.counters) or linked_in),
        (CRASH, measurement.track_signals or linked_in),
        (FOOTPRINT, footprint or linked_in),
        (POWER, power or linked_in),
        (COMPILER, measurement.instruments),
        (API, measurement.instruments),
        (DEVICE, measurement.opencl or measurement.cuda),
        *((feature, asked[feature.name]) for feature in (OPENMP, MEMORY, IO)),
        # What a command will run cannot be known, and these do nothing in other programs.
        (PYTHON, not static),
        (JAVA, not static),
    ]
    return [feature for feature, is_wanted in wanted if is_wanted]


# Flags that one file needs beyond the common ones.
FILE_FLAGS = {
    "fentry_quick.c": ("-mgeneral-regs-only", "-fno-sanitize=all"),
    # ThreadSanitizer calls sigaction before it is ready, and faults on a write to code.
    **dict.fromkeys(("signals.c", "symbols.c", "patch.c"), ("-fno-sanitize=thread",)),
}
