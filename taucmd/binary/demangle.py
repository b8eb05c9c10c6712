"""C++ symbols as the source would spell them, by libstdc++'s demangler."""

import ctypes
import re
import shutil
import subprocess
from collections.abc import Callable
from functools import cache

_CLASS = re.compile(r"\*?[NZ\d][\w$]{3,}")


@cache
def _demangler() -> Callable[[bytes], bytes | None] | None:
    try:
        demangle = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    except (OSError, AttributeError):
        return None
    demangle.argtypes = [ctypes.c_char_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p]
    demangle.restype = ctypes.c_void_p
    free = ctypes.CDLL(None).free
    free.argtypes, free.restype = [ctypes.c_void_p], None

    def call(symbol: bytes) -> bytes | None:
        buffer = demangle(symbol, None, None, None)
        if not buffer:
            return None
        text = ctypes.string_at(buffer)
        free(buffer)
        return text

    return call


def can_demangle() -> bool:
    return _demangler() is not None


@cache
def demangled(symbol: str) -> str:
    """Any other symbol comes back as it is."""
    if not symbol.startswith("_Z") or not (demangle := _demangler()):
        return symbol
    text = demangle(symbol.encode(errors="replace"))
    return text.decode(errors="replace") if text else symbol


def demangled_at_any_length(symbol: str) -> str:
    """libstdc++ gives up past 1,024 characters. This then starts a program, so it suits a few."""
    text = demangled(symbol)
    if text != symbol or not symbol.startswith("_Z") or not shutil.which("c++filt"):
        return text
    command = ["c++filt", "--no-recurse-limit"]
    answer = subprocess.run(command, input=symbol, capture_output=True, text=True, errors="replace")
    return answer.stdout.strip() or symbol


def demangled_type(name: str) -> str:
    """Of a class or a lambda, as `typeid` names it. Any other text comes back as it is."""
    if not _CLASS.fullmatch(name):
        return name
    symbol, title = f"_ZTS{name.removeprefix('*')}", "typeinfo name for "
    text = demangled(symbol)
    return text.removeprefix(title) if text.startswith(title) else name
