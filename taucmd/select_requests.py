"""The requests in a selection file's INSTRUMENT_SECTION. docs/languages.md has their forms."""

import re
from dataclasses import dataclass

from taucmd.errors import suggestion

UPC_REQUESTS = ("forall", "barrier", "fence", "notify")

_OPTION = re.compile(r'\s*((?:to\s+)?\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)(?:"|$)|([^\s"]+))', re.I)
_KIND = re.compile(r"(?i)(?:(static|dynamic)\s+)?(timer|phase)\b|(?=file\s*=)|(\w+)")
_LANGUAGES = ("c", "c++", "fortran")
_EXAMPLES = {
    "loops": 'loops file="*.c" routine="solve#" level=2',
    "timer": 'static timer routine="f", or: dynamic phase name="a" file="a.c" line=5 to line=9',
    "file": 'file="a.c" line=5 code="check();"',
    "init": 'init code="check();"',
    **{
        word: f'{word} routine="solve#" code="check();"'
        for word in ("entry", "exit", "decl", "abort")
    },
    **{word: f'{word} file="*.f90" routine="solve#"' for word in ("memory", "io", *UPC_REQUESTS)},
}


@dataclass(frozen=True)
class Loops:
    file: str = "*"
    routine: str = "#"
    level: int = 1


@dataclass(frozen=True)
class Style:
    is_dynamic: bool = False  # It has a row for each time that it runs.
    is_phase: bool = False


@dataclass(frozen=True)
class RoutineTimer:
    style: Style
    routine: str
    file: str = "*"


@dataclass(frozen=True)
class LinesTimer:
    style: Style
    name: str
    file: str
    first: int
    last: int


@dataclass(frozen=True)
class RoutineCode:
    """Statements of the user's own, for some routines."""

    place: str  # decl, init, entry, exit or abort
    code: str
    languages: tuple[str, ...]
    file: str = "*"
    routine: str = "#"


@dataclass(frozen=True)
class LineCode:
    code: str
    languages: tuple[str, ...]
    file: str
    line: int


@dataclass(frozen=True)
class Unneeded:
    """A request that adds nothing to the source here: memory, io, or one of UPC's."""

    word: str


Request = Loops | RoutineTimer | LinesTimer | RoutineCode | LineCode | Unneeded


class _Options:
    """Each is taken once. Whatever is wrong with them raises KeyError or ValueError."""

    def __init__(self, text: str) -> None:
        self.left: dict[str, str] = {}
        position = 0
        while match := _OPTION.match(text, position):
            self.left[" ".join(match[1].lower().split())] = match[2] or match[3] or ""
            position = match.end()
        if text[position:] or not all(self.left.values()):
            raise ValueError

    def take(self, *keys: str) -> dict[str, str]:
        """Those of them that are there."""
        return {key: self.left.pop(key) for key in keys if key in self.left}

    def number(self, key: str, digits: int = 9) -> int:
        if not re.fullmatch(r"[1-9][0-9]*", text := self.left.pop(key)) or len(text) > digits:
            raise ValueError
        return int(text)

    def code(self) -> str:
        """In the code's own strings, \\n stays as it is. Elsewhere it ends a line."""
        code = re.sub(r'\\(["\\])', r"\1", self.left.pop("code"))
        breaks = {"\\n": "\n", "\\t": " "}
        pieces = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\\[nt]"""
        return re.sub(pieces, lambda match: breaks.get(match[0], match[0]), code)

    def languages(self) -> tuple[str, ...]:
        named = tuple(re.findall(r"[^\s,]+", self.left.pop("lang", "").lower()))
        if not set(named) <= set(_LANGUAGES):
            raise ValueError
        return named or _LANGUAGES


def _timer(style: Style, options: _Options) -> Request:
    if "routine" in options.left:
        return RoutineTimer(style, **options.take("routine", "file"))
    first, last = options.number("line"), options.number("to line")
    if first > last:
        raise ValueError
    return LinesTimer(style, options.left.pop("name"), options.left.pop("file"), first, last)


def _request(word: str, style: Style, options: _Options) -> Request:
    if word == "timer":
        return _timer(style, options)
    if word == "loops":
        level = options.number("level", 2) if "level" in options.left else 1
        return Loops(**options.take("file", "routine"), level=level)
    if word == "file":
        return LineCode(
            options.code(), options.languages(), options.left.pop("file"), options.number("line")
        )
    if word in ("memory", "io", *UPC_REQUESTS):
        options.take("file", "routine")
        return Unneeded(word)
    return RoutineCode(word, options.code(), options.languages(), **options.take("file", "routine"))


def parse(line: str) -> Request:
    """Raises ValueError with the cause."""
    kind = _KIND.match(line)
    word = "" if not kind else "timer" if kind[2] else (kind[3] or "file").lower()
    if not kind or word not in _EXAMPLES:
        known = [*_EXAMPLES, "phase", "static timer", "dynamic timer"]
        first = line.split()[0][:100]
        hint = suggestion(first, known) or f" One reads: {_EXAMPLES['loops']}"
        raise ValueError(f"'{first}' is not a request.{hint}")
    style = Style((kind[1] or "").lower() == "dynamic", (kind[2] or "").lower() == "phase")
    try:
        options = _Options(line[kind.end() :])
        request = _request(word, style, options)
        if not options.left:
            return request
    except (KeyError, ValueError):
        pass
    raise ValueError(f"this request cannot be read; one reads: {_EXAMPLES[word]}")
