"""Hardware counters through the target's PAPI."""

import json
import re
from pathlib import Path

from taucmd.errors import TauError
from taucmd.features import counters
from taucmd.features.feature import Bench, Build, Feature, Launch, Part
from taucmd.settings.metrics import needs_papi
from taucmd.settings.target import Target
from taucmd.toolchain import compilers, executables

_FIRST_PRESET, _PRESETS = -(2**31), 128


def library(target: Target) -> Path | None:
    patterns = ("lib64/libpapi.so", "lib/libpapi.so", "lib/*/libpapi.so") if target.papi else ()
    return next((p.resolve() for each in patterns for p in Path(str(target.papi)).glob(each)), None)


def _require(target: Target) -> Path:
    if not (path := library(target)):
        raise TauError(
            "that metric needs PAPI, and the target has none. Install it (libpapi-dev) or load its "
            "module, then run `tau target edit --papi DIR`. For the others: tau target metrics"
        )
    return path


def _include(target: Target) -> tuple[str, str]:
    """A compiler with a sysroot of its own must find papi.h in /usr, but no other header there."""
    return "-idirafter" if target.papi == "/usr" else "-isystem", f"{target.papi}/include"


def _is_of_use(build: Build) -> bool:
    """TAU_METRICS can ask an instrumented program for PAPI's counters later."""
    target = build.target
    if build.static or not build.linked_in or not library(target):
        return False
    command = [str(target.cc), *_include(target), "-fsyntax-only", "-x", "c", "-"]
    return not compilers.probe(command, "#include <papi.h>\n").returncode


def _part(build: Build) -> Part:
    target = build.target
    flags = (f"-DTAU_LIBPAPI={json.dumps(str(_require(target)), ensure_ascii=False)}",)
    return Part(("papi/*.c",), flags=flags + _include(target))


def presets(target: Target) -> list[str]:
    import ctypes

    papi, name = ctypes.CDLL(str(_require(target))), ctypes.create_string_buffer(1024)
    header = Path(f"{target.papi}/include/papi.h").read_text(errors="replace")
    major, minor = re.findall(r"PAPI_VERSION\s+PAPI_VERSION_NUMBER\((\d+),\s*(\d+)", header)[0]
    papi.PAPI_library_init(int(major) << 24 | int(minor) << 16)
    found, events = [], ctypes.c_int(-1)
    papi.PAPI_create_eventset(ctypes.byref(events))
    for code in range(_FIRST_PRESET, _FIRST_PRESET + _PRESETS):
        # PAPI knows the processor's presets even where a virtual machine hides its counters.
        if not papi.PAPI_add_event(events, code) and not papi.PAPI_event_code_to_name(code, name):
            found.append(name.value.decode())
        papi.PAPI_cleanup_eventset(events)
    return found


def _is_asked(measurement: counters.Settings) -> bool:
    return any(map(needs_papi, measurement.counters))


def _prepare(launch: Launch) -> None:
    if not _is_asked(launch.measurement):
        return
    for word, executable in executables.named_in(launch.command).items():
        if any(name.startswith("libpapi.") for name in executable.libraries):
            raise TauError(
                f"{word} uses PAPI itself, and would find its counters taken. "
                "Count with perf events instead. See: tau target metrics"
            )


def _probe(bench: Bench) -> str:
    return f"{_require(bench.target)}, with {len(presets(bench.target))} presets that count here"


FEATURE = Feature(
    "papi",
    is_asked=_is_asked,
    is_of_use=_is_of_use,
    needs=("sampling",),
    needs_dynamic_link=True,
    part=_part,
    order=18,
    prepare=_prepare,
    probes={"PAPI": _probe},
)
