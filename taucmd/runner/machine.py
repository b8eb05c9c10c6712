"""What this machine can measure, found by trying."""

import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from taucmd.binary.demangle import can_demangle
from taucmd.builder import cache, cuda, java, mpi, opencl, papi, plan, runtime, shmem, toolchain
from taucmd.builder.compilation import arch_of
from taucmd.errors import TauError
from taucmd.model.application import Application
from taucmd.model.configuration import Configuration
from taucmd.model.measurement import Measurement
from taucmd.model.metrics import PERF_EVENTS
from taucmd.model.target import Target
from taucmd.runner import hardware, openmp, perf_events


@dataclass(frozen=True)
class Check:
    name: str
    works: bool
    detail: str  # how it works, or what to install


def _with(target: Target, **settings: object) -> Configuration:
    return Configuration(target, Application(), Measurement.checked({"mpi": False, **settings}))


def _perf_events(target: Target) -> list[str]:
    library = runtime.build(_with(target, metrics=["TIME", "CPU_TIME"])).library
    return [name for name in PERF_EVENTS if not hardware.counting_problem(library, [name])]


def metrics(target: Target) -> dict[str, str]:
    cpu = Path("/proc/cpuinfo").read_text()
    counter = arch_of(target) == "x86_64" and "nonstop_tsc" in cpu
    clock = "the processor's time stamp counter" if counter else "CLOCK_MONOTONIC"
    return {
        "TIME": f"Elapsed time, from {clock}.",
        "CPU_TIME": "Each thread's time on a processor.",
        **{name: f"{PERF_EVENTS[name]}, from a perf event." for name in _perf_events(target)},
        **dict.fromkeys(papi.presets(target) if papi.library(target) else (), "A preset of PAPI."),
    }


def _tried(name: str, attempt: Callable[[], str]) -> Check:
    try:
        return Check(name, True, attempt())
    except TauError as error:
        return Check(name, False, " ".join(str(error).split()))


def _runtime(target: Target) -> str:
    runtime.build(_with(target))
    return f"built with {target.cc}, {toolchain.version(str(target.cc))}, in {cache.folder()}"


def _mpi(target: Target) -> str:
    if not target.mpi_cc:
        raise TauError(
            "no mpicc. Load an MPI module, or `pip install mpich`; "
            "then run `tau target edit --mpi-cc mpicc`."
        )
    return f"{len(mpi.wrappers(target, static=False).names)} functions of {target.mpi_cc}"


def _instrumentation(target: Target, flag: str) -> str:
    compiler = toolchain.require(getattr(target, flag), f"--{flag}")
    return f"{compiler} {' '.join(plan.instrumentation_flags(compiler, arch_of(target)))}"


def _python(target: Target) -> str:
    python = target.python_interpreter and shutil.which(target.python_interpreter)
    version = toolchain.version(python) if python else "no python3"
    if not re.match(r"Python 3\.(9|1[0-4])\.", version):
        raise TauError(f"{version}. Functions are named in CPython 3.9 to 3.14.")
    return f"{python}, {version}"


def _symbols() -> str:
    if not can_demangle():
        raise TauError("no libstdc++.so.6, so C++ names stay mangled. Install it.")
    return "functions and lines from DWARF; C++ names by libstdc++"


def _counters(target: Target) -> str:
    if not (found := _perf_events(target)):
        raise TauError("no perf events. An administrator can set kernel.perf_event_paranoid to 2.")
    return (
        f"{len(found)} perf events, {'with' if 'cycles' in found else 'but no'} hardware counters"
    )


def _papi(target: Target) -> str:
    return f"{papi.require(target)}, with {len(papi.presets(target))} presets that count here"


def _opencl(target: Target) -> str:
    opencl.feature(target)
    return "calls, kernels and transfers"


def _cuda(target: Target) -> str:
    library = cuda.build(_with(target, cuda=True))
    hardware.require_gpu()
    return f"through CUPTI, in {library}"


def checks(target: Target) -> Iterator[Check]:
    yield (core := _tried("runtime", lambda: _runtime(target)))
    timer = "at any period, with perf events"
    if not perf_events.allowed():
        timer = (
            "at the kernel's tick. Shorter periods need perf events: an administrator can set "
            "kernel.perf_event_paranoid to 2."
        )
    yield Check("sampling", core.works, timer if core.works else "needs the runtime")
    yield _tried("symbols", _symbols)
    yield _tried("MPI", lambda: _mpi(target))
    yield _tried("OpenMP", lambda: f"OMPT; gcc's programs run on {openmp.require_libomp(target)}")
    yield _tried("Python", lambda: _python(target))
    yield _tried("Java", lambda: f"agent in {java.build(_with(target))}")
    for language, flag in (("C", "cc"), ("C++", "cxx"), ("Fortran", "fc")):
        yield _tried(f"{language} timers", partial(_instrumentation, target, flag))
    yield Check("memory, I/O", core.works, "through libc" if core.works else "needs the runtime")
    yield _tried("counters", lambda: _counters(target))
    yield _tried("PAPI", lambda: _papi(target))
    yield _tried("power", hardware.power_zones)
    yield _tried("MPI_T", lambda: hardware.mpi_variables(target))
    yield _tried("OpenSHMEM", lambda: f"through {shmem.feature(target).compiler}")
    yield _tried("OpenCL", lambda: _opencl(target))
    yield _tried("CUDA", lambda: _cuda(target))
