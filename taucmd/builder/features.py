"""The parts that a runtime is made of. Paths are relative to taucmd/runtime."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from taucmd import launchers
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
    # The functions of other libraries than libc that it wraps, each with its version there.
    borrowed: dict[str, str] = field(default_factory=dict)
    optional: bool = False  # nothing asked for it, so the runtime does without it if it must


def _launcher_flags() -> tuple[str, ...]:
    """For runtime/core/identity.c."""
    passers = ",".join(f'"{name}"' for name in launchers.passers())
    rows = (f'{{"{e.name}","{e.mark}","{e.rank}","{e.size}"}}' for e in launchers.LAUNCHERS)
    return f"-DTAU_PASSERS={passers}", f"-DTAU_LAUNCHERS={','.join(rows)}"


def _libgomp(**names_by_version: str) -> dict[str, str]:
    return {
        name: re.sub(r"_(\d)$", r".\1", version)
        for version, names in names_by_version.items()
        for name in names.split()
    }


_OPENS_REGION = _libgomp(
    GOMP_4_0="""GOMP_parallel GOMP_parallel_sections GOMP_parallel_loop_dynamic
        GOMP_parallel_loop_guided GOMP_parallel_loop_runtime""",
    GOMP_4_5="GOMP_parallel_loop_nonmonotonic_dynamic GOMP_parallel_loop_nonmonotonic_guided",
    GOMP_5_0="""GOMP_parallel_reductions GOMP_parallel_loop_nonmonotonic_runtime
        GOMP_parallel_loop_maybe_nonmonotonic_runtime""",
)
_WAITS_IN_REGION = _libgomp(
    GOMP_1_0="""GOMP_barrier GOMP_loop_end GOMP_sections_end GOMP_critical_start
        GOMP_critical_name_start GOMP_ordered_start""",
    GOMP_2_0="GOMP_taskwait",
    GOMP_4_0="""GOMP_barrier_cancel GOMP_loop_end_cancel GOMP_sections_end_cancel
        GOMP_taskgroup_end""",
    OMP_3_0="omp_set_lock omp_set_lock_",
)


CORE = Feature(
    "core",
    ("core/*.c",),
    {"x86_64": ("unwind.c", "cfi.c"), "generic": ("unwind.c",)},
    flags=_launcher_flags(),
)
SAMPLING = Feature("sampling", ("sampling/*.c",))
PLACEMENT = Feature("placement", ("placement/*.c",))
BLOCKING = Feature("blocking", ("blocking/*.c",))
# The io feature has its own wrappers of reads and writes.
BLOCKING_BESIDE_IO = Feature("blocking", ("blocking/blocking.c", "blocking/*waits.c"))
TEAMS = Feature(
    "teams", ("teams/*.c",), archived=("teams-gomp.o",), borrowed=_OPENS_REGION | _WAITS_IN_REGION
)
COMPILER = Feature(
    "compiler", ("compiler/*.c",), {"x86_64": ("fentry.S", "fentry_quick.c", "patch.c")}
)
TRACE = Feature("trace", ("trace/*.c",))
API = Feature("api", ("api/*.c",))
OPENMP = Feature("openmp", ("openmp/*.c",), borrowed=_OPENS_REGION | {"GOMP_task": "GOMP_2.0"})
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
    asked, footprint = asked_for(measurement), measurement.track_memory_footprint
    # Such a runtime can be told by a variable to do more later, without a rebuild.
    linked_in = measurement.instruments or static
    samples = measurement.sample or linked_in
    has_alarm = samples or footprint or measurement.power or asked["papi"]

    def wanted(feature: Feature, is_asked: object, is_of_use: bool = False) -> list[Feature]:
        if is_asked:
            return [feature]
        return [replace(feature, optional=True)] if is_of_use else []

    return [
        CORE,
        PLACEMENT,
        *wanted(SAMPLING, has_alarm),
        *wanted(BLOCKING_BESIDE_IO if asked["io"] else BLOCKING, has_alarm),
        *wanted(TEAMS, False, samples and not asked["openmp"]),
        *wanted(TRACE, measurement.trace != "none", linked_in),
        *wanted(COUNTERS, measurement.counters, linked_in),
        *wanted(CRASH, measurement.track_signals, linked_in),
        *wanted(FOOTPRINT, footprint, linked_in),
        *wanted(POWER, measurement.power, linked_in),
        *wanted(COMPILER, measurement.instruments),
        *wanted(API, measurement.instruments),
        *wanted(DEVICE, measurement.opencl or measurement.cuda),
        *wanted(OPENMP, asked["openmp"]),
        *wanted(MEMORY, asked["memory"]),
        *wanted(IO, asked["io"]),
        # What a command will run cannot be known, and these do nothing in other programs.
        *wanted(PYTHON, False, not static),
        *wanted(JAVA, False, not static),
    ]


# Flags that one file needs beyond the common ones.
FILE_FLAGS = {
    "fentry_quick.c": ("-mgeneral-regs-only", "-fno-sanitize=all"),
    # ThreadSanitizer calls sigaction before it is ready, and faults on a write to code.
    **dict.fromkeys(("signals.c", "symbols.c", "patch.c"), ("-fno-sanitize=thread",)),
}
