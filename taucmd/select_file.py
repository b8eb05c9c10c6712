"""TAU's selection files: which routines, files and loops to time. docs/languages.md has the format.

The builder applies one as it compiles and the finishing step as it names, so it is in neither.
"""

import fnmatch
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar

from taucmd import select_requests
from taucmd.errors import TauError, suggestion
from taucmd.select_requests import (
    LineCode,
    LinesTimer,
    Loops,
    Request,
    RoutineCode,
    RoutineTimer,
    Style,
    Unneeded,
)

OfFile = TypeVar("OfFile", LinesTimer, LineCode)
OfRoutine = TypeVar("OfRoutine", Loops, RoutineTimer, RoutineCode)

MAX_BYTES = 1 << 20
FORTRAN_SUFFIXES = (".f", ".for", ".ftn", ".fpp", ".f77", ".f90", ".f95", ".f03", ".f08")

_REQUESTS = "INSTRUMENT_SECTION"
_SECTIONS = ("EXCLUDE_LIST", "INCLUDE_LIST", "FILE_EXCLUDE_LIST", "FILE_INCLUDE_LIST", _REQUESTS)
_ITERATION = re.compile(r" \[\d+\]$")
# What follows the name of a function in that of an OpenMP body in it: ours, and the demangler's.
_BODY = re.compile(r" ?\[(?:OpenMP (?:line|region)(?: [\d#]+)?|clone \._omp_fn\.[\d#]+)\]$")
_GCC_BODY_SYMBOL = re.compile(r"\._omp_fn\.\d+$")


def _wildcard_matches(pattern: str, text: str) -> bool:
    """`#` stands for anything. Each piece takes its first place, so no pattern is slow."""
    first, *pieces = pattern.split("#")
    if not pieces or not text.startswith(first):
        return text == pattern
    position = len(first)
    for piece in pieces[:-1]:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return text[position:].endswith(pieces[-1])


def host_of(name: str) -> str:
    """The function in the name of an OpenMP body. Empty for any other name."""
    body = _BODY.search(name)
    return name[: body.start()] if body else ""


def spellings(name: str, symbol: str) -> list[str]:
    """An OpenMP body also answers to its function's name, and to the compiler's names for it."""
    if not _BODY.search(name):
        return [name]
    host = host_of(name)
    if suffix := _GCC_BODY_SYMBOL.search(symbol):
        others = [host + suffix[0], f"{host} [clone {suffix[0]}]"]
    else:
        others = [symbol]
    return [spelling for spelling in (name, host, *others) if spelling]


@cache
def split_name(name: str) -> tuple[str, str | None]:
    """A routine's name without its return type, and its parameters if it has a list of them."""
    if host := host_of(name):
        bare, types = split_name(host)
        return bare + name[len(host) :], types
    text = re.sub(r" ?\[\{.*", "", name).removesuffix(" C").removesuffix(" const").strip()
    parameters, depth = None, 0
    for index in reversed(range(len(text))) if text.endswith(")") else ():
        depth += {")": 1, "(": -1}.get(text[index], 0)
        if not depth:
            text, parameters = text[:index], text[index + 1 : -1]
            break
    head, operator, symbol = text.rstrip().partition("operator")
    for index in reversed(range(len(head))):
        depth += {">": 1, ")": 1, "<": -1, "(": -1}.get(head[index], 0)
        if not depth and head[index] in " *&":
            head = head[index + 1 :]
            break
    return head + operator + symbol, parameters


def _same_types(wanted: str, found: str) -> bool:
    """Tools differ in their spaces, and in where they put `const`."""
    if "#" in wanted:
        return _wildcard_matches(wanted.replace(" ", ""), found.replace(" ", ""))
    ours, theirs = (
        [sorted(re.findall(r"\w+|\S", part)) for part in text.split(",") if part.strip() != "void"]
        for text in (wanted or "void", found or "void")
    )
    return ours == theirs


def _routine_matches(pattern: str, name: str, file: str) -> bool:
    """TAU names a routine with its types, as in `void solve(int) C`; we know less, or other."""
    if _wildcard_matches(pattern, name):
        return True
    pattern = re.sub(r"\) ?#$", ")", pattern)  # It stands for the language, or the place.
    (wanted, wanted_types), (found, found_types) = split_name(pattern), split_name(name)
    if file.lower().endswith(FORTRAN_SUFFIXES):
        if "::" not in wanted or "::" not in found:
            wanted, found = wanted.rpartition("::")[2], found.rpartition("::")[2]
        wanted, found = wanted.lower(), found.lower()
    if wanted_types is not None and found_types is not None:
        return _same_types(wanted_types, found_types) and _wildcard_matches(wanted, found)
    # Without types to compare, `void #(int)` would match everything.
    return bool(wanted.strip("#")) and _wildcard_matches(wanted, found)


def _any_matches(patterns: Sequence[str], name: str, file: str, symbol: str) -> bool:
    """A symbol must be given whole: a wildcard such as `_#` would match every C++ function's."""
    if symbol and symbol in patterns:
        return True
    names = spellings(name, symbol)
    return any(_routine_matches(pattern, each, file) for pattern in patterns for each in names)


def _file_matches(pattern: str, path: str) -> bool:
    """Paths are absolute, so a relative pattern is matched against their ends."""
    pattern = re.sub(r"^(\.\./)+", "", os.path.normpath(pattern)).replace("[", "[[]")
    return fnmatch.fnmatchcase(path, pattern) or fnmatch.fnmatchcase(path, f"*/{pattern}")


@dataclass(frozen=True)
class SelectFile:
    lists: dict[str, list[str]] = field(default_factory=dict)
    requests: list[Request] = field(default_factory=list)

    def keeps_file(self, path: str) -> bool:
        included = self.lists.get("FILE_INCLUDE_LIST") or ["*"]
        return any(_file_matches(pattern, path) for pattern in included) and not any(
            _file_matches(pattern, path) for pattern in self.lists.get("FILE_EXCLUDE_LIST", ())
        )

    def excludes(self, name: str, file: str = "", symbol: str = "") -> bool:
        return _any_matches(self.lists.get("EXCLUDE_LIST", ()), name, file, symbol)

    def keeps(self, name: str, file: str, symbol: str = "") -> bool:
        included = self.lists.get("INCLUDE_LIST") or ["#"]
        return (
            (not file or self.keeps_file(file))
            and (_any_matches(included, name, file, symbol) or self._is_requested(name, file))
            and not self.excludes(name, file, symbol)
        )

    def _is_requested(self, name: str, file: str) -> bool:
        """Whether a request makes this timer, which then needs no place in an include list."""
        stem = _ITERATION.sub("", name)
        of_lines = (each.name for each in self.requests if isinstance(each, LinesTimer))
        return stem in of_lines or bool(self._for_routine(RoutineTimer, stem, file))

    def for_file(self, kind: type[OfFile], file: str) -> list[OfFile]:
        return [r for r in self.requests if isinstance(r, kind) and _file_matches(r.file, file)]

    def _for_routine(self, kind: type[OfRoutine], name: str, file: str) -> list[OfRoutine]:
        return [
            each
            for each in self.requests
            if isinstance(each, kind)
            and _file_matches(each.file, file)
            and _routine_matches(each.routine, name, file)
        ]

    def loop_levels(self, name: str, file: str) -> int:
        """How many levels of a routine's loops are timed."""
        return max((loops.level for loops in self._for_routine(Loops, name, file)), default=0)

    def style_of(self, name: str, file: str) -> Style:
        """Of a routine's timer."""
        styles = [each.style for each in self._for_routine(RoutineTimer, name, file)]
        return Style(any(s.is_dynamic for s in styles), any(s.is_phase for s in styles))

    def code_for(self, name: str, file: str, language: str) -> list[RoutineCode]:
        return [c for c in self._for_routine(RoutineCode, name, file) if language in c.languages]

    def notes(self, settings: Mapping[str, object]) -> Iterator[str]:
        """On the requests that a measurement with these settings leaves unmet."""
        words = {each.word for each in self.requests if isinstance(each, Unneeded)}
        adds_to_source = any(not isinstance(each, Unneeded) for each in self.requests)
        if adds_to_source and settings.get("source_inst") != "automatic":
            yield (
                "The selection file's timers, phases, loops and code need automatic source "
                "instrumentation. Run `tau select source-inst`, and rebuild."
            )
        for word, setting, what in (("memory", "memory_alloc", "allocations"), ("io", "io", "I/O")):
            if word in words and not settings.get(setting):
                yield (
                    f"The selection file's '{word}' request has no effect. To count the {what} of "
                    f"all routines, run: tau measurement edit --{setting.replace('_', '-')}"
                )
        if upc := [word for word in select_requests.UPC_REQUESTS if word in words]:
            yield f"The selection file's requests for UPC have no effect: {', '.join(upc)}."


def _take(line: str, section: str | None, found: SelectFile) -> str | None:
    """Adds a line to `found`, and returns the section after it."""
    marker = line.upper()
    if section is None:
        if marker.removeprefix("BEGIN_") in _SECTIONS and marker.startswith("BEGIN_"):
            return marker.removeprefix("BEGIN_")
        hint = suggestion(marker[:100], [f"BEGIN_{name}" for name in _SECTIONS])
        raise ValueError(f"'{line[:100]}' is outside any BEGIN_ and END_ pair.{hint}")
    if marker == f"END_{section}":
        return None
    if re.fullmatch(r"(BEGIN|END)_\w*(LIST|SECTION)", marker):
        raise ValueError(f"{line} is inside BEGIN_{section}, which needs END_{section} first")
    if section == _REQUESTS:
        found.requests.append(select_requests.parse(line))
    else:
        quoted = len(line) > 1 and line[0] == line[-1] == '"'
        found.lists.setdefault(section, []).append(line[1:-1] if quoted else line)
    return section


def parse(text: str, source: str) -> SelectFile:
    found, section, opened = SelectFile(), None, 0
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or (line if section else line.lstrip()).startswith("#"):
            continue
        try:
            opened = opened if section else number
            section = _take(line.strip(), section, found)
        except ValueError as error:
            raise TauError(f"{source}, line {number}: {error}") from None
    if section:
        raise TauError(
            f"{source}, line {opened}: BEGIN_{section} is never ended. Add END_{section}"
        )
    return found


def read_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TauError(
            f"cannot read the selection file {path}: {error.strerror}. "
            "Name another with --select-file, or none with --select-file none."
        ) from None
    if len(text) > MAX_BYTES:
        raise TauError(f"{path} is over 1 MiB, the limit for a selection file. Use wildcards.")
    if "\0" in text:
        raise TauError(f"{path} is not UTF-8 text; it may be UTF-16. Save it as UTF-8.")
    return text


def read(path: str) -> SelectFile:
    return parse(read_text(path), path) if path else SelectFile()
