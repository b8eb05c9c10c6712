"""Finds the loops that OpenMP shares out, in a source file.

gcc compiles a statically scheduled loop into plain code, so only the source can say that a sampled
line is in one.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from taucmd.select_file import FORTRAN_SUFFIXES

_LARGEST_SOURCE = 16 << 20
_LONGEST_DIRECTIVE = 200

_C_DIRECTIVE = re.compile(
    r"(?m)^[ \t]*#[ \t]*pragma[ \t]+omp[ \t]+(parallel[ \t]+)?for\b(.*\\\n)*.*"
)
_C_NOT_CODE = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""")
_C_TOKEN = re.compile(r"(?m)^[ \t]*#(.*\\\n)*.*|[(){};]")
_C_ELSE = re.compile(r"\s*else\b")
_FORTRAN_DIRECTIVE = re.compile(r"(?i)\s*[!c*]\$omp\s+(parallel\s*)?do\b")
_FORTRAN_DO = re.compile(r"(?i)\s*(\d+\s+)?(\w+\s*:\s*)?do(\s+(?P<label>\d+))?(\s*$|[\s,]+[a-z])")
_FORTRAN_END = re.compile(r"(?i)\s*(\d+\s+)?end\s*do\b")


class Loop(NamedTuple):
    line: int  # of its directive
    last_line: int
    directive: str


def _blanked(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def _end_of_statement(code: str, start: int) -> int:
    depth = 0
    for token in _C_TOKEN.finditer(code, start):
        if token[0] in ("(", "{"):
            depth += 1
        elif token[0] in (")", "}"):
            depth -= 1
        if depth <= 0 and token[0] in (";", "}") and not _C_ELSE.match(code, token.end()):
            return token.end()
    return start


def _c_loops(text: str) -> Iterator[Loop]:
    code = _C_NOT_CODE.sub(_blanked, text)
    line, counted_to = 1, 0
    for directive in _C_DIRECTIVE.finditer(code):
        line += code.count("\n", counted_to, directive.start())
        counted_to = directive.start()
        length = code.count("\n", counted_to, _end_of_statement(code, directive.end()))
        yield Loop(line, line + length, directive[0].replace("\\\n", " "))


def _end_of_do(lines: list[str], start: int) -> int:
    """The number of the line that ends the first do loop from index `start` on."""
    labels: list[str | None] = []  # of the open loops
    for index in range(start, len(lines)):
        code = lines[index].partition("!")[0]
        if opening := _FORTRAN_DO.match(code):
            labels.append(opening["label"])
            continue
        open_before, first_word = len(labels), "".join(code.split()[:1])
        while labels and labels[-1] == first_word:
            labels.pop()
        if labels and len(labels) == open_before and _FORTRAN_END.match(code):
            labels.pop()
        if open_before and not labels:
            return index + 1
    return start


def _fortran_loops(text: str) -> Iterator[Loop]:
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if _FORTRAN_DIRECTIVE.match(line):
            last = index
            while lines[last].rstrip().endswith("&") and last + 1 < len(lines):
                last += 1
            yield Loop(index + 1, _end_of_do(lines, last + 1), " ".join(lines[index : last + 1]))


def loops_in(text: str, file_name: str) -> list[Loop]:
    is_fortran = file_name.lower().endswith(FORTRAN_SUFFIXES)
    loops = _fortran_loops(text) if is_fortran else _c_loops(text)
    return [
        loop._replace(directive=" ".join(loop.directive.split())[:_LONGEST_DIRECTIVE])
        for loop in loops
    ]


def loops_built_into(source: str, binary: str) -> list[Loop]:
    """No loops, if the source is not here, or was edited after the binary was built."""
    try:
        file = os.stat(source)
        if file.st_mtime > os.stat(binary).st_mtime or file.st_size > _LARGEST_SOURCE:
            return []
        return loops_in(Path(source).read_text("utf-8-sig", "replace"), source)
    except OSError:
        return []
