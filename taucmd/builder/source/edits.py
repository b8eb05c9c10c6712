"""What instrumenting a source file comes to: edits, in groups that can be left out one by one."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from taucmd.errors import warn
from taucmd.select_requests import LinesTimer


class UnsupportedError(Exception):
    """Why a file is not instrumented, in words that follow its name."""


@dataclass(frozen=True, order=True)
class Edit:
    start: int  # offsets into the file's bytes
    end: int
    order: float  # among the edits at one offset
    text: bytes


@dataclass(frozen=True)
class Timer:
    """The edits that time one routine, loop or range of lines; or that add the user's own code."""

    name: str
    lines: set[int]  # where the compiler would report an error that they cause
    edits: list[Edit]


@dataclass(frozen=True)
class Instrumented:
    """`prologue` goes before the source, and ends by giving it its own name and line numbers."""

    prologue: bytes
    source: bytes
    timers: list[Timer]

    def text(self, timers: Iterable[Timer]) -> bytes:
        parts, position = [self.prologue], 0
        for edit in sorted(edit for timer in timers for edit in timer.edits):
            parts += [self.source[position : edit.start], edit.text]
            position = max(position, edit.end)
        return b"".join([*parts, self.source[position:]])


def label_fields(name: str, path: str, line: int, is_phase: bool = False) -> list[str]:
    """See runtime/core/label.h."""
    return [name[:500], "TAU_USER|TAU_PHASE" if is_phase else "TAU_USER", path, str(line)]


def loop_name(routine: str, line: int) -> str:
    return f"Loop: {routine}, line {line}"


def filled_in(code: str, words: Mapping[str, object]) -> str:
    """A selection file's code, with what each @WORD@ stands for."""
    return re.sub(r"@([A-Z_]+)@", lambda match: str(words.get(match[1], match[0])), code)


def warn_of_lines(path: str, request: LinesTimer) -> None:
    warn(
        f"{path}: '{request.name}' is not timed: lines {request.first} to {request.last} are not "
        "whole statements of one block, in a routine that can be timed."
    )


def warn_of_line(path: str, line: int) -> None:
    warn(f"{path}: the selection file's code is left out: no statement starts on line {line}.")


def c_string(text: str) -> bytes:
    """In octal where needed, which also keeps out trigraphs."""
    data = text.encode(errors="surrogateescape")
    safe = (bytes([b]) if 32 <= b < 127 and b not in b'"\\?' else b"\\%03o" % b for b in data)
    return b'"' + b"".join(safe) + b'"'
