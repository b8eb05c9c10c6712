"""Values over ranks. A rank's value is the sum over its threads, and 0 where it has none."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from taucmd.data.columns import Floats, Ints, sum_by
from taucmd.data.extremes import Extremes, extremes_of, figures_of
from taucmd.data.profile import Profile
from taucmd.data.rows import Rows
from taucmd.data.summaries import Summaries
from taucmd.data.table import Table
from taucmd.errors import TauError, suggestion


def find_metric(profile: Profile, name: str | None) -> int:
    if name is None:
        return profile.time_metric or 0
    names = [metric.name for metric in profile.metrics]
    known = [each.upper() for each in names]
    if name.upper() not in known:
        hint = suggestion(name.upper(), names)
        raise TauError(f"no metric '{name}'.{hint} This profile has: {', '.join(names)}")
    return known.index(name.upper())


class Spread:
    """Statistics of one figure, each an array over a table's items."""

    def __init__(
        self, total: Floats, ranks: int, extremes: Callable[[], Extremes], figure: int
    ) -> None:
        self.total, self.mean, self._extremes, self._figure = total, total / ranks, extremes, figure

    @property
    def max(self) -> Floats:
        return self._extremes().most[:, self._figure]

    @property
    def min(self) -> Floats:
        return self._extremes().least[:, self._figure]

    @property
    def stddev(self) -> Floats:
        return self._extremes().deviation[:, self._figure]

    def of(self, statistic: str) -> Floats:
        values: Floats = getattr(self, statistic)
        return values


@dataclass(frozen=True)
class Summary:
    calls: Spread
    exclusive: Spread
    inclusive: Spread


def _summary(
    profile: Profile, totals: Rows, items: int, metric: int, extremes: Callable[[], Extremes]
) -> Summary:
    def spread(figure: int) -> Spread:
        total = sum_by(totals.item, figures_of(totals)[figure], items)
        return Spread(total, profile.rank_count, extremes, figure)

    return Summary(spread(0), spread(1 + metric), spread(1 + len(profile.metrics) + metric))


def functions(profile: Profile, metric: int) -> Summary:
    stored = profile.summaries
    return _summary(profile, stored.flat, len(profile.functions), metric, lambda: stored.extremes)


def of_merged(
    profile: Profile,
    table: Table[Rows],
    totals: Rows,
    merge: Callable[[Rows], Rows],
    items: int,
    metric: int,
) -> Summary:
    """Of the `items` that `merge` makes of a table's. Only extremes need its rows to be read."""

    @cache
    def extremes() -> Extremes:
        groups = ((threads, merge(rows)) for threads, rows in table.each_group("Reading"))
        return extremes_of(groups, profile.rank_of, items, len(profile.metrics))

    return _summary(profile, merge(totals), items, metric, extremes)


def rows_of(profile: Profile, chosen: list[int]) -> Rows:
    """Each thread's, for a few functions."""
    return profile.flat.of_items(np.isin(np.arange(len(profile.functions)), chosen))


def across_ranks(profile: Profile, metric: int, chosen: list[int]) -> Floats:
    """A row for each of these functions, with its exclusive value on each rank."""
    rows, count = rows_of(profile, chosen), len(profile.ranks)
    places = np.zeros(len(profile.functions), np.int64)
    places[chosen] = np.arange(len(chosen))
    cells = places[rows.item] * count + profile.rank_of[rows.thread]
    return sum_by(cells, rows.exclusive[:, metric], len(chosen) * count).reshape(-1, count)


def ranks_at_extremes(profile: Profile, metric: int, function: int) -> Ints:
    """The first rank with the least of its exclusive value, and the first with the most."""
    extremes = profile.summaries.extremes
    return profile.ranks[[at[function, metric] for at in (extremes.least_at, extremes.most_at)]]


def sample_counts(profile: Profile) -> Floats:
    """For each function, the samples that ended in it."""
    totals, lines = profile.summaries.lines, profile.lines
    counts = np.where(lines.sampled[totals.item], totals.calls, 0)
    return sum_by(lines.function[totals.item], counts, len(profile.functions))


def restricted(profile: Profile, rank: int | None, thread: int | None) -> Profile:
    """Only one rank, only one thread of each rank, or both."""
    if rank is None and thread is None:
        return profile
    if profile.summarized:
        raise TauError("this profile is a summary, and has no single ranks or threads.")
    keep = np.ones(len(profile.threads), bool)
    for column, word, wanted in ((0, "rank", rank), (2, "thread", thread)):
        present = profile.threads[keep, column]
        if wanted is not None and wanted not in present:
            span = f"{present.min()} to {present.max()}"
            raise TauError(f"no {word} {wanted}. This profile has {word}s from {span}.")
        if wanted is not None:
            keep &= profile.threads[:, column] == wanted
    if keep.all():
        return profile
    numbers, axis = np.cumsum(keep) - 1, profile.axis
    crashes = (
        crash._replace(threads=[int(numbers[each]) for each in crash.threads if keep[each]])
        for crash in profile.crashes
    )
    return replace(
        profile,
        threads=profile.threads[keep],
        metadata=profile.metadata.of_threads(np.flatnonzero(keep)),
        flat=profile.flat.of_threads(keep),
        tree=profile.tree.of_threads(keep),
        line_rows=profile.line_rows.of_threads(keep),
        work_rows=profile.work_rows.of_threads(keep),
        event_rows=profile.event_rows.of_threads(keep),
        crashes=[crash for crash in crashes if crash.threads],
        summarizer=Summaries,
        read_axis=(lambda _: replace(axis, threads=axis.threads[keep])) if axis else None,
    )
