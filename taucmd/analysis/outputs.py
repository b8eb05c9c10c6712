"""Whether a variant printed the same result as the start.

Real programs also print how long they took, and what they were asked to do. Either the user names
the lines that hold the result, and all of each is compared, or we leave out what is plainly no
result. In doubt the outputs differ: a good variant that is rejected costs less than a wrong one.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from taucmd.errors import TauError

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?"
_TOKEN = re.compile(rf"{_NUMBER}(?!\w|\.\d)|\w+|\S")
_TIME = re.compile(
    r"\b\d\d?:\d\d:\d\d(?:\.\d+)?"
    r"|(?P<label>\b(?:elapsed|(?:run|wall|cpu)?_?time|wall clock|seconds|took)(?: *\([^()]*\))?"
    rf"[\s:=]+){_NUMBER}"
    rf"|(?<![\w.]){_NUMBER}(?= *\(?(?:[mun]?s|secs?|seconds|[kMG]i?B/s|[MG]flop/?s)(?![\w/^-]))",
    re.IGNORECASE,
)
_A_TIME = "\0"  # takes its place
_COUNTED = re.compile(r"\w*(threads?|ranks|tasks|procs|processes|processors)", re.IGNORECASE)
_ROUND_OFF = 1e-5  # Times do not agree as closely as this.
_NAME_THE_LINES = "Name the lines that hold the result, with --check-lines PATTERN."
_LONGEST_QUOTE = 60


def quoted(line: str) -> str:
    text = " ".join(line.split())
    return f"'{text}'" if len(text) <= _LONGEST_QUOTE else f"'{text[: _LONGEST_QUOTE - 2]}..'"


@dataclass(frozen=True, order=True)
class _Line:
    tokens: list[str]
    text: str


def _is_number(token: str) -> bool:
    return bool(re.fullmatch(_NUMBER, token))


def _agree(a: str, b: str, tolerance: float) -> bool:
    """Whole numbers are counts or checksums, and must be equal."""
    if a == b:
        return True
    if not (_is_number(a) and _is_number(b)) or (a + b).replace("-", "").isdecimal():
        return False
    first, second = (float(each.lower().replace("d", "e")) for each in (a, b))
    return math.isfinite(first) and math.isclose(first, second, rel_tol=tolerance)


class Expected:
    def __init__(
        self,
        outputs: Sequence[str],
        values: Mapping[str, str],
        pattern: re.Pattern[str] | None,
        tolerance: float,
    ) -> None:
        """`outputs` are of one or two runs of the start, which has these values."""
        self._values, self._pattern, self._tolerance = values, pattern, tolerance
        self._varying: set[tuple[int, int]] = set()  # the places of lines, and of tokens in them
        first, last = self._lines_of(outputs[0]), self._lines_of(outputs[-1])
        # Ranks print in any order.
        tokens = [[line.tokens for line in lines] for lines in (first, last)]
        self._is_in_any_order = tokens[0] != tokens[1] and sorted(tokens[0]) == sorted(tokens[1])
        self._lines = sorted(first) if self._is_in_any_order else first
        if not pattern and not self._is_in_any_order:
            self._note_what_varies(last)
        self._require_a_result()
        if difference := self.difference(outputs[-1], values):
            advice = "Name other lines with --check-lines" if pattern else _NAME_THE_LINES[:-1]
            raise TauError(
                f"two runs of the start do not agree: the second {difference}. {advice}, or allow "
                "more round-off with --tolerance."
            )

    def _lines_of(self, output: str) -> list[_Line]:
        texts = [text for text in output.splitlines() if text.strip()]
        if self._pattern:
            return [
                _Line(_TOKEN.findall(text), text) for text in filter(self._pattern.search, texts)
            ]
        masked = (_TIME.sub(lambda time: (time["label"] or "") + _A_TIME, text) for text in texts)
        return list(map(_Line, map(_TOKEN.findall, masked), texts))

    def _note_what_varies(self, again: list[_Line]) -> None:
        if [len(line.tokens) for line in self._lines] != [len(line.tokens) for line in again]:
            return
        for row, (line, other) in enumerate(zip(self._lines, again, strict=True)):
            for column, pair in enumerate(zip(line.tokens, other.tokens, strict=True)):
                if not _agree(*pair, max(self._tolerance, _ROUND_OFF)):
                    self._varying.add((row, column))

    def _compared(self, row: int) -> list[str]:
        places = enumerate(self._lines[row].tokens)
        return [t for column, t in places if t != _A_TIME and (row, column) not in self._varying]

    @property
    def line_count(self) -> int:
        return len(self._lines)

    @property
    def partly_compared(self) -> list[str]:
        """The lines of which something is left out."""
        rows = enumerate(self._lines)
        return [line.text for row, line in rows if self._compared(row) != line.tokens]

    def _require_a_result(self) -> None:
        if self._pattern and not self._lines:
            raise TauError(
                f"no line of the start's output matches --check-lines '{self._pattern.pattern}'. "
                "See: tau trial show --output"
            )
        compared = (token for row in range(self.line_count) for token in self._compared(row))
        if len(self.partly_compared) == self.line_count and not any(map(_is_number, compared)):
            raise TauError(
                "the start prints nothing that is the same in each run, so --check output has no "
                "result to compare. Give --check a command that tests the result."
            )

    def _is_echo(self, line: _Line, column: int, token: str, values: Mapping[str, str]) -> bool:
        """Whether a program says there which value it was given, as in `threads: 4`."""
        neighbors = line.tokens[max(column - 2, 0) : column + 2]
        return not self._pattern and any(
            (line.tokens[column], token) == (self._values[name], value)
            and any(word.lower() == name.lower() or _COUNTED.fullmatch(word) for word in neighbors)
            for name, value in values.items()
        )

    def _matches(self, row: int, other: _Line, values: Mapping[str, str]) -> bool:
        line = self._lines[row]
        return len(line.tokens) == len(other.tokens) and all(
            _agree(wanted, token, self._tolerance)
            or (row, column) in self._varying
            or self._is_echo(line, column, token, values)
            for column, (wanted, token) in enumerate(zip(line.tokens, other.tokens, strict=True))
        )

    def difference(self, output: str, values: Mapping[str, str]) -> str:
        """What a variant with these values did wrong, or nothing."""
        lines = self._lines_of(output)
        if self._is_in_any_order:
            lines.sort()
        for row, (wanted, line) in enumerate(zip(self._lines, lines, strict=False)):
            if not self._matches(row, line, values):
                return f"printed {quoted(line.text)} in place of {quoted(wanted.text)}"
        if len(lines) > self.line_count:
            return f"also printed {quoted(lines[self.line_count].text)}"
        if len(lines) < self.line_count:
            return f"did not print {quoted(self._lines[len(lines)].text)}"
        return ""
