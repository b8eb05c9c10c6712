"""What this machine can measure, found by trying."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from taucmd.binary.demangle import can_demangle
from taucmd.builder import runtime
from taucmd.errors import TauError
from taucmd.features import all_features, counters, papi
from taucmd.features.feature import Bench, Launch
from taucmd.model.application import Application
from taucmd.model.configuration import Configuration
from taucmd.model.measurement import Measurement
from taucmd.runner import environment
from taucmd.settings.metrics import PERF_EVENTS
from taucmd.settings.target import Target
from taucmd.toolchain import cache, compilers
from taucmd.toolchain.compilation import arch_of


@dataclass(frozen=True)
class Check:
    name: str
    works: bool
    detail: str  # how it works, or what to install


def bench_for(target: Target) -> Bench:
    def launch(**settings: object) -> Launch:
        measurement = Measurement.checked({"mpi": False, **settings})
        configuration = Configuration(target, Application(), measurement)
        return environment.launch_of(configuration, runtime.build(configuration).library, [])

    return Bench(target, launch)


def metrics(target: Target) -> dict[str, str]:
    cpu = Path("/proc/cpuinfo").read_text()
    counter = arch_of(target) == "x86_64" and "nonstop_tsc" in cpu
    clock = "the processor's time stamp counter" if counter else "CLOCK_MONOTONIC"
    perf_events = counters.perf_events(bench_for(target))
    return {
        "TIME": f"Elapsed time, from {clock}.",
        "CPU_TIME": "Each thread's time on a processor.",
        **{name: f"{PERF_EVENTS[name]}, from a perf event." for name in perf_events},
        **dict.fromkeys(papi.presets(target) if papi.library(target) else (), "A preset of PAPI."),
    }


def _runtime(bench: Bench) -> str:
    bench.launch()
    cc = str(bench.target.cc)
    return f"built with {cc}, {compilers.version(cc)}, in {cache.folder()}"


def _symbols(bench: Bench) -> str:
    if not can_demangle():
        raise TauError("no libstdc++.so.6, so C++ names stay mangled. Install it.")
    return "functions and lines from DWARF; C++ names by libstdc++"


def checks(target: Target) -> Iterator[Check]:
    """That of the runtime comes first."""
    probes: dict[str, Callable[[Bench], str]] = {"runtime": _runtime, "symbols": _symbols}
    for feature in all_features():
        probes |= feature.probes
    for name, probe in probes.items():
        try:
            yield Check(name, True, probe(bench_for(target)))
        except TauError as error:
            yield Check(name, False, " ".join(str(error).split()))
