"""The page of a scaling study."""

from collections.abc import Iterator

from taucmd.analysis import scaling
from taucmd.analysis.short_names import short_names
from taucmd.report import studies
from taucmd.report.page.blocks import (
    Axis,
    Block,
    Chart,
    Series,
    Table,
    Text,
    heading,
    points,
    study_page,
)

_NAME_ROOM, _MOST_PLOTTED = 60, 6


def _blocks(series: scaling.Series, limit: int, is_alone: bool) -> Iterator[Block]:
    sizes, across = [point.size for point in series.points], Axis(series.over, log=True)
    yield heading(studies.series_title(series))
    yield Text("" if is_alone else studies.scaling_sentence(series))
    yield Text(series.note)
    measured = Series("measured", points(sizes, (point.speedup for point in series.points)))
    perfect = Series("perfect", points(sizes, (s / sizes[0] for s in sizes)), "dashed", "idle")
    yield Chart(across, Axis("speedup", log=True), [measured, perfect])
    headers, rows = studies.points_table(series)
    yield Table(headers, rows, list(range(len(headers))))
    if shown := series.limiters:
        names = short_names([each.name for each in shown], _NAME_ROOM)
        lines = [
            Series(n, points(sizes, each.seconds)) for n, each in zip(names, shown, strict=True)
        ]
        yield heading("Functions that stop scaling")
        yield Chart(
            across,
            Axis("seconds in the thread that has most", from_zero=True),
            lines[:_MOST_PLOTTED],
        )
        headers, rows = studies.limiters_table(series, shown)
        rows = [[name, *row] for name, row in zip(names, rows, strict=True)]
        yield Table([headers[-1], *headers[:-1]], rows, list(range(1, len(headers))), limit)


def scaling_page(study: list[scaling.Series], limit: int) -> str:
    """It opens with the series that scales worst."""
    worst = min(study, key=lambda series: series.points[-1].efficiency)
    found = (block for series in study for block in _blocks(series, limit, len(study) == 1))
    return study_page(studies.scaling_sentence(worst), studies.series_title(worst), found)
