"""Values over ranks. A rank's value is the sum over its threads, and 0 where it has none."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from taucmd.data.profile import Events, Metadata, Profile
from taucmd.data.rows import Floats, Ints, Rows, sum_by
from taucmd.errors import TauError, suggestion


def find_metric(profile: Profile, name: str | None) -> int:
    if name is None:
        return profile.time_metric or 0
    known = [metric.upper() for metric in profile.metrics]
    if name.upper() not in known:
        hint = suggestion(name.upper(), profile.metrics)
        raise TauError(f"no metric '{name}'.{hint} This profile has: {', '.join(profile.metrics)}")
    return known.index(name.upper())


def rank_index(profile: Profile) -> Ints:
    """For each thread, its rank's position in `profile.ranks`."""
    return np.searchsorted(profile.ranks, profile.threads[:, 0])


def by_rank(profile: Profile, rows: Rows) -> Rows:
    """The same table with a rank's position in place of each thread."""
    if len(profile.ranks) == len(profile.threads):
        return rows
    return replace(rows, thread=rank_index(profile)[rows.thread]).coalesced()


class Spread:
    """Statistics of one column of a `by_rank` table, each an array over its items."""

    def __init__(self, profile: Profile, rows: Rows, values: Floats, items: int) -> None:
        self._profile, self._rows, self._values = profile, rows, np.ascontiguousarray(values)
        self.total = sum_by(rows.item, self._values, items)
        self.mean = self.total / profile.rank_count

    @cached_property
    def max(self) -> Floats:
        result = np.zeros(len(self.total))
        np.maximum.at(result, self._rows.item, self._values)
        return result

    @cached_property
    def min(self) -> Floats:
        result = self.max.copy()
        np.minimum.at(result, self._rows.item, self._values)
        everywhere = np.bincount(self._rows.item, minlength=len(result)) == self._profile.rank_count
        return np.where(everywhere, result, 0)

    @cached_property
    def stddev(self) -> Floats:
        squares = sum_by(self._rows.item, self._values**2, len(self.total))
        return np.sqrt(np.maximum(squares / self._profile.rank_count - self.mean**2, 0))

    def of(self, statistic: str) -> Floats:
        values: Floats = getattr(self, statistic)
        return values

    def across_ranks(self, item: int) -> Floats:
        own = np.flatnonzero(self._rows.item == item)
        return sum_by(self._rows.thread[own], self._values[own], len(self._profile.ranks))


@dataclass(frozen=True)
class Summary:
    calls: Spread
    exclusive: Spread
    inclusive: Spread

    @staticmethod
    def of(profile: Profile, rows: Rows, items: int, metric: int) -> "Summary":
        rows = by_rank(profile, rows)
        return Summary(*(Spread(profile, rows, values, items) for values in _columns(rows, metric)))


def _columns(rows: Rows, metric: int) -> tuple[Floats, Floats, Floats]:
    return rows.calls, rows.exclusive[:, metric], rows.inclusive[:, metric]


def functions(profile: Profile, metric: int) -> Summary:
    count = len(profile.functions)
    summary = Summary.of(profile, profile.flat, count, metric)
    if profile.spread is not None:
        spreads = (summary.calls, summary.exclusive, summary.inclusive)
        for statistic, rows in zip(
            ("min", "max", "stddev"), profile.spread.by_thread(3), strict=True
        ):
            for spread, values in zip(spreads, _columns(rows, metric), strict=True):
                setattr(spread, statistic, sum_by(rows.item, values, count))
    return summary


def sample_counts(profile: Profile) -> Floats:
    """For each function, the samples that ended in it."""
    counts = sum_by(profile.line_rows.item, profile.line_rows.calls, len(profile.lines))
    counts = np.where([line.sampled for line in profile.lines], counts, 0)
    owners = np.array([line.function for line in profile.lines], np.int32)
    return sum_by(owners, counts, len(profile.functions))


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
        keep &= wanted is None or profile.threads[:, column] == wanted
    numbers = np.cumsum(keep) - 1

    def kept(rows: Rows) -> Rows:
        rows = rows.where(np.flatnonzero(keep[rows.thread]))
        return replace(rows, thread=numbers[rows.thread])

    events, own = profile.events, keep[profile.events.thread]
    return replace(
        profile,
        threads=profile.threads[keep],
        flat=kept(profile.flat),
        tree=kept(profile.tree),
        line_rows=kept(profile.line_rows),
        work_rows=None if profile.work_rows is None else kept(profile.work_rows),
        events=Events(
            events.names, numbers[events.thread[own]], events.item[own], events.values[own]
        ),
        metadata=Metadata.of([profile.metadata.of_thread(int(t)) for t in np.flatnonzero(keep)]),
    )
