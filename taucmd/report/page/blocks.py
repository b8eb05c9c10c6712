"""What the page of a comparison, a study or a project is made of. scripts/study.js draws it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from taucmd.analysis.path_changes import PathChange
from taucmd.report.page.html import render


@dataclass(frozen=True)
class Text:
    text: str
    kind: Literal["paragraph", "heading", "code"] = "paragraph"  # A heading starts a section.


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    numbers: list[int]  # the columns that hold numbers
    first: int = 30  # rows are shown until the reader asks for all; 0 for all
    kind: str = "table"


@dataclass(frozen=True)
class Axis:
    title: str
    log: bool = False
    from_zero: bool = False
    whole: bool = False  # It counts.
    labels: Sequence[str] | None = None  # for the values 0, 1, 2 and so on


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    low: float | None = None  # the ends of its interval
    high: float | None = None
    note: str = ""  # for the pointer


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    style: Literal["line", "dashed", "dots", "both"] = "both"
    colour: str | None = None  # as page.css names it


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    series: Sequence[Series]
    kind: str = "chart"


@dataclass(frozen=True)
class Flame:
    """A differential flame graph."""

    frames: Sequence[PathChange]
    unit: str
    kind: str = "flame"


Block = Text | Table | Chart | Flame


def heading(text: str) -> Text:
    return Text(text, "heading")


def points(xs: Iterable[float], ys: Iterable[float]) -> list[Point]:
    return [Point(x, y) for x, y in zip(xs, ys, strict=True)]


def study_page(conclusion: str, facts: str, blocks: Iterable[Block]) -> str:
    """It opens with the conclusion. Texts that are empty are left out."""
    kept = [asdict(each) for each in blocks if not isinstance(each, Text) or each.text]
    return render("study.js", conclusion, facts, kept)
