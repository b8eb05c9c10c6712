"""How the numbers of a table are written."""

from collections.abc import Callable

from taucmd.analysis.wording import seconds
from taucmd.data.profile import Metric, Profile
from taucmd.report.query import Query

NEGLIGIBLE = 0.0005  # of the whole: such a row would read 0.0%


_ERROR = "+-"


def formatter(profile: Profile, query: Query, largest: float) -> tuple[str, Callable[[float], str]]:
    """A unit for a whole table, and how its numbers are written."""
    if not profile.metrics[query.metric].is_time:
        return "", lambda value: f"{value:.0f}" if abs(value) < 1e7 else f"{value:.3g}"
    if largest < 0.1:
        return " ms", lambda value: f"{value * 1e3:.3f}"
    return " s", lambda value: f"{value:.3f}" if largest < 1000 else f"{value:.1f}"


def whole(profile: Profile, query: Query) -> float:
    """What a percentage is of."""
    total = float(profile.summaries.flat.exclusive[:, query.metric].sum())
    return (total if query.statistic == "total" else total / profile.rank_count) or 1


def count(value: float) -> str:
    if not value:
        return "-"
    return f"{value:.0f}" if value >= 10 or value == int(value) else f"{value:.1f}"


def add_errors(
    headers: list[str], rows: list[list[str]], errors: list[float], number: Callable[[float], str]
) -> None:
    """Puts the sampling errors of the second column after it, if it has any."""
    if any(errors):
        headers.insert(2, _ERROR)
        for row, error in zip(rows, errors, strict=True):
            row.insert(2, number(error) if error else "-")


def with_unit(metric: Metric, value: float) -> str:
    if metric.is_time:
        return seconds(value)
    return f"{value:,.0f}" if value < 1e7 else f"{value:.3g}"
