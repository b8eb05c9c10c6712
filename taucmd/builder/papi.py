"""The target's PAPI: the runtime's part for it, and the presets that it can count."""

import ctypes
import json
import re
from pathlib import Path

from taucmd.builder import toolchain
from taucmd.builder.features import Feature
from taucmd.errors import TauError
from taucmd.model.target import Target

_FIRST_PRESET, _PRESETS = -(2**31), 128


def library(target: Target) -> Path | None:
    patterns = ("lib64/libpapi.so", "lib/libpapi.so", "lib/*/libpapi.so") if target.papi else ()
    return next((p.resolve() for each in patterns for p in Path(str(target.papi)).glob(each)), None)


def require(target: Target) -> Path:
    if not (path := library(target)):
        raise TauError(
            "that metric needs PAPI, and the target has none. Install it (libpapi-dev) or load its "
            "module, then run `tau target edit --papi DIR`. For the others: tau target metrics"
        )
    return path


def _include(target: Target) -> tuple[str, str]:
    """A compiler with a sysroot of its own must find papi.h in /usr, but no other header there."""
    return "-idirafter" if target.papi == "/usr" else "-isystem", f"{target.papi}/include"


def is_usable(target: Target) -> bool:
    if not library(target):
        return False
    command = [str(target.cc), *_include(target), "-fsyntax-only", "-x", "c", "-"]
    return not toolchain.probe(command, "#include <papi.h>\n").returncode


def feature(target: Target) -> Feature:
    flags = (f"-DTAU_LIBPAPI={json.dumps(str(require(target)), ensure_ascii=False)}",)
    return Feature("papi", ("papi/*.c",), flags=flags + _include(target))


def presets(target: Target) -> list[str]:
    papi, name = ctypes.CDLL(str(require(target))), ctypes.create_string_buffer(1024)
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
