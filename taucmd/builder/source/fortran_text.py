"""Fortran as lines: where a parsed statement is in the user's file, and how to write one there."""

import itertools
import os
import re
from dataclasses import dataclass

from taucmd.builder.source.edits import Edit, UnsupportedError

_MARKER = re.compile(r'#(?:line)? *(\d+) "((?:[^"\\]|\\.)*)"')
_INCLUDE = re.compile(r"(?i)\s*include\s*['\"]")
_PIECE = re.compile(r"""'[^']*'|"[^"]*"|\w{1,63}|.""")
_DIRECTIVE = re.compile(r"(?i)(?:\s*!|[c*])(?:\$(?:omp|acc)|(?:gcc|dir|dec)\$)(&|\s*\w*)")
_DECLARES = {"threadprivate", "declare", "requires", "routine", "attributes", "allocate", "builtin"}
_WIDTH = 64  # fits columns 7 to 72 with the marks of continuation


@dataclass(frozen=True)
class Form:
    fixed: bool
    columns: int  # how many of a fixed line count
    marks_continuations: bool = True  # flang ends a statement at a line marker


class Text:
    """`parsed` is what the parser gets. `line` leads from its line numbers to the user's."""

    def __init__(self, source: bytes, preprocessed: bytes | None, path: str, form: Form) -> None:
        self._path, self._form = path, form
        self._lines = source.splitlines(keepends=True)
        self._offsets = [0, 0, *itertools.accumulate(map(len, self._lines))]
        self._origins: list[int | None] = [None]
        lines, file, number = [], path, 1
        for line in (text.decode("latin-1") for text in (preprocessed or source).splitlines()):
            if marker := _MARKER.match(line):
                named = os.fsdecode(re.sub(r"\\(.)", r"\1", marker[2]).encode("latin-1"))
                if not preprocessed:
                    raise UnsupportedError("it has line markers of its own")
                file, number = named, int(marker[1])
                continue
            lines.append(self._for_parser(line))
            self._origins.append(number if file == path else None)
            number += 1
        self.parsed = "\n".join(lines) + "\n"

    def _for_parser(self, line: str) -> str:
        """An included file is left unread: it can be anywhere, and mostly declares."""
        if _INCLUDE.match(line):
            return ""
        if self._form.fixed:
            line = re.sub(r"^([ \d]{0,5})\t([1-9]?)", lambda m: f"{m[1]:5}{m[2] or ' '}", line)
            return line[: self._form.columns]
        return line

    def line(self, parsed_line: int) -> int:
        if (number := self._origins[parsed_line]) is None:
            raise UnsupportedError("part of it comes from another file")
        return number

    def line_or_zero(self, parsed_line: int) -> int:
        """The nearest line of the user's file at or before it."""
        return next(filter(None, reversed(self._origins[: parsed_line + 1])), 0)

    def marker(self, line: int) -> bytes:
        name = re.sub(r'["\\]', r"\\\g<0>", self._path)
        return os.fsencode(f'# {line} "{name}"\n')

    def _directives(self, lines: range) -> list[tuple[int, str]]:
        matches = ((n, _DIRECTIVE.match(self._lines[n - 1].decode("latin-1"))) for n in lines)
        return [(n, m[1].strip().lower()) for n, m in matches if m and m[1] != "&"]

    def before_directives(self, previous_end: int, start: int) -> int:
        """The line to insert before, between two statements: a loop's directives stay with it."""
        found = self._directives(range(previous_end + 1, start))
        last_other = max((n for n, w in found if w in _DECLARES or w.startswith("end")), default=0)
        return self._outside_conditionals(
            min((n for n, _ in found if n > last_other), default=start), previous_end
        )

    def after_directives(self, end: int, next_start: int) -> int:
        found = self._directives(range(end + 1, next_start))
        ends = [n for n, _ in itertools.takewhile(lambda each: each[1].startswith("end"), found)]
        line = max(ends, default=end) + 1
        while line < next_start and ends and re.match(rb"#\s*endif", self._lines[line - 1]):
            line += 1
        return line

    def _outside_conditionals(self, line: int, previous_end: int) -> int:
        """A directive often has an #ifdef of its own, in which our line might not be compiled."""
        while line - 1 > previous_end and re.match(rb"#\s*if", self._lines[line - 2]):
            line -= 1
        return line

    def _wrapped(self, statement: str) -> list[str]:
        label, text = re.fullmatch(r"(\d*) ?(.*)", statement, re.S).groups()  # type: ignore[union-attr]
        rows = [""]
        for piece in _PIECE.findall(text):
            if len(piece) > _WIDTH:
                raise UnsupportedError("a string in it is too long to move")
            # A quote that is doubled in a string must stay on its line.
            if len(rows[-1]) + len(piece) > _WIDTH and not rows[-1][-1] == piece[0] in "'\"":
                rows.append("")
            rows[-1] += piece
        more = "" if self._form.fixed else "&"
        return [
            f"{'     &' if i else label.ljust(6)}{row}{more * (i < len(rows) - 1)}\n"
            for i, row in enumerate(rows)
        ]

    def replace(self, first: int, last: int, statements: list[str], order: float = 0) -> Edit:
        """Statements, each perhaps with a label first, in place of the user's lines; or before
        `first`, if `last` is less. Line markers keep every line's number."""
        if any(line.startswith(b"#") for line in self._lines[first - 1 : last]):
            raise UnsupportedError("a statement in it has a preprocessor line inside")
        between_rows = self.marker(first) if self._form.marks_continuations else b""
        text = b""
        for statement in statements:
            rows = (row.encode("latin-1") for row in self._wrapped(statement))
            text += self.marker(first) + between_rows.join(rows)
        text += self.marker(last + 1)
        return Edit(self._offsets[first], self._offsets[last + 1], order, text)


def literal(fields: list[str]) -> str:
    """A constant expression for a label, in pieces that fit a line and need no escapes."""
    text = os.fsencode("\x1f".join(fields)).decode("latin-1") + "\0"
    pieces = re.findall(r"[ #-%(-.0-\[\]-~]{1,50}|.", text, re.S)
    return "//".join(
        f"'{p}'" if p[1:] or (p.isalnum() and p.isascii()) else f"char({ord(p)})" for p in pieces
    )
