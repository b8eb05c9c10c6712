"""From addresses to the functions and source lines of a profile. taucmd.binary reads the files."""

import os
import re
import subprocess
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from taucmd.binary.cursor import DAMAGE
from taucmd.binary.debug_files import Kind
from taucmd.binary.demangle import can_demangle
from taucmd.binary.demangle import demangled as demangled
from taucmd.binary.program import Level, Program, Routine, collector_paused
from taucmd.data.functions import OPENMP_BODY_GROUP, Function, Role
from taucmd.finishing import binaries
from taucmd.finishing.raw import Module
from taucmd.select_file import host_of

_OWN_NAMES = ("__wrap_", "__fentry__", "__return__")
_OWN_SOURCES = "/taucmd-runtime"
# Distributions name a debug file in each of their libraries, and seldom is one installed.
_SYSTEM_FILE = re.compile(r"(/usr)?/(s?bin|lib\w*)/")
_WITHOUT = {
    Kind.SEPARATE: "has no lines and no inlined functions",
    Kind.SHARED: "lacks some inlined functions and lines",
    Kind.SPLIT: "lacks some inlined functions",
}
_REMEDY = {
    Kind.SEPARATE: "Put it back beside the program.",
    Kind.SHARED: "Put back the file that dwz made.",
    Kind.SPLIT: "Keep the build's .dwo files, or pack them into a .dwp file beside the program.",
}


class Frame(NamedTuple):
    function: Function
    file: str
    line: int


# An address has one frame, and one more for each inlined call: outermost first.
Stack = tuple[Frame, ...]
Programs = dict[Module, Program]


def unknown(path: str, address: str = "") -> Stack:
    """The least we can say: which library."""
    name = os.path.basename(path).strip("[]") or "unknown code"
    return (Frame(Function(f"[{name}]{address}", library=path, role=Role.UNNAMED), "", 0),)


def openmp_body(name: str, file: str, line: int, library: str) -> Function:
    return Function(name, file, line, OPENMP_BODY_GROUP, library, role=Role.OPENMP_BODY)


def _function(routine: Routine, library: str = "") -> Function:
    file, line = routine.declared
    if routine.region is None:
        symbol = "" if routine.symbol == routine.name else routine.symbol
        return Function(routine.name, file, line, library=library, symbol=symbol)
    where = f"line {line}" if line else f"region {routine.region}"
    name = f"{routine.name} [OpenMP {where}]".lstrip()
    return openmp_body(name, file, line, library)._replace(symbol=routine.symbol)


def _is_our_own(level: Level) -> bool:
    return level.location.file.startswith(_OWN_SOURCES) or level.routine.name.startswith(_OWN_NAMES)


def stack_at(program: Program, library: str, address: int) -> Stack:
    levels = program.levels_at(address)
    if not levels:
        return unknown(library)
    if _is_our_own(levels[0]):
        return ()
    if program.calls_own_piece(address, levels):
        levels.pop()  # The frame of the piece stands for the function.
    return tuple(Frame(_function(routine, library), *location) for routine, location in levels)


def _notes_on(program: Program, path: str) -> Iterator[str]:
    for kind in Kind:
        files = sorted(file for file, each in program.files.missing.items() if each == kind)
        if files and not (kind == Kind.SEPARATE and _SYSTEM_FILE.match(path)):
            which = f"files {files[0]} and {len(files) - 1} more are"
            if len(files) == 1:
                which = f"file {files[0]} is"
            yield (
                f"{os.path.basename(path)} {_WITHOUT[kind]}: its debug {which} missing, "
                f"or from another build. {_REMEDY[kind]}"
            )
    if program.is_damaged:
        yield (
            f"{os.path.basename(path)} lacks some lines and inlined functions: its debug "
            "information is damaged, or of an unknown kind. Build it again with -g."
        )


def _opened(path: str, home: str = "") -> Program | None:
    try:
        return Program(path, home)
    except (OSError, *DAMAGE):
        return None


@collector_paused()
def _resolve_module(
    module: Module, addresses: set[int], raw_folder: Path, notes: list[str], programs: Programs
) -> dict[int, Stack]:
    if os.path.basename(module.path).startswith("libtaucmd"):
        return dict.fromkeys(addresses, ())
    if not module.path.startswith("/"):
        return {}
    if not (file := binaries.as_it_ran(module, raw_folder)):
        notes.append(
            f"Functions in {module.path} have no names: the file changed, or is not on this "
            "machine. Keep it as it is until the trial has ended."
        )
        return {}
    if not (program := _opened(file, module.path)):
        return {}
    stacks = {address: stack_at(program, module.path, address) for address in sorted(addresses)}
    programs[module] = program
    notes += _notes_on(program, module.path)
    return stacks


def resolve(
    wanted: Mapping[Module, set[int]],
    raw_folder: Path,
    notes: list[str],
    programs: Programs | None = None,
) -> dict[Module, dict[int, Stack]]:
    """The stack at each ELF address that can be named. Our own code has an empty one. The files
    that were read are added to `programs`."""
    programs = {} if programs is None else programs
    found = {
        module: _resolve_module(module, addresses, raw_folder, notes, programs)
        for module, addresses in wanted.items()
    }
    frames = (frame for stacks in found.values() for stack in stacks.values() for frame in stack)
    if any(frame.function.name.startswith("_Z") for frame in frames) and not can_demangle():
        notes.append("C++ names are mangled, because libstdc++.so.6 is missing. Install it.")
    return found


def functions_in(path: str) -> list[tuple[int, int, Function]]:
    """Each function of an ELF file, after the addresses that it starts and ends at."""
    if not (program := _opened(path)):
        return []
    return [
        (start, end, _function(levels[0].routine))
        for start, end in sorted(program.symbols.extents().items())
        if (levels := program.levels_at(start))
    ]


def smaller_than(path: str, instructions: int) -> list[str]:
    """The names of an ELF file's functions that have fewer, with those of their OpenMP regions."""
    listing = subprocess.run(["objdump", "-d", "--no-show-raw-insn", path], capture_output=True)
    at = np.array([int(a, 16) for a in re.findall(rb"(?m)^ *([0-9a-f]+):\t", listing.stdout)])
    sizes: Counter[str] = Counter()
    for start, end, function in functions_in(path):
        first, after_last = np.searchsorted(at, [start, end])
        sizes[host_of(function.name) or function.name] += int(after_last - first)
    return [name for name, size in sizes.items() if size < instructions]
