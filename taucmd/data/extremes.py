"""How a table's values spread over ranks. A rank's value is the sum over its threads, and 0 where
it has no row."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from taucmd.data.columns import Columns, Floats, Ints
from taucmd.data.numbering import run_starts
from taucmd.data.rows import Rows

_NOWHERE = np.iinfo(np.int32).max


def figures_of(rows: Rows) -> list[Floats]:
    """Calls, then each metric's exclusive values, then each one's inclusive values."""
    return [rows.calls, *rows.exclusive.T, *rows.inclusive.T]


@dataclass(frozen=True)
class Extremes(Columns):
    """A row for each item, and a column for each of `figures_of`."""

    least: Floats
    most: Floats
    deviation: Floats
    # For each metric, the first rank with the least and with the most exclusive value. These are
    # positions among the profile's ranks.
    least_at: Ints
    most_at: Ints


def _is_sorted(rows: Rows) -> bool:
    keys = rows.item.astype(np.int64) << 32 | rows.thread
    return bool((keys[1:] > keys[:-1]).all())


def _by_rank(groups: Iterable[tuple[range, Rows]], rank_of: Ints) -> Iterator[Rows]:
    """With ranks in place of threads, sorted by item and rank. No rank is in two of them."""
    unfinished: list[Rows] = []
    for threads, rows in groups:
        rows = Rows.joined([*unfinished, replace(rows, thread=rank_of[rows.thread])])
        rows, unfinished = rows if _is_sorted(rows) else rows.coalesced(), []
        if threads.stop < len(rank_of) and rank_of[threads.stop] == rank_of[threads.stop - 1]:
            goes_on = rows.thread == rank_of[threads.stop]
            rows, unfinished = rows.where(~goes_on), [rows.where(goes_on)]
        if len(rows):
            yield rows


class _Running:
    """The extremes so far."""

    def __init__(self, items: int, metrics: int) -> None:
        self._metrics, shape = metrics, (items, 1 + 2 * metrics)
        self._least, self._most = np.full(shape, np.inf), np.full(shape, -np.inf)
        self._sums, self._squares = np.zeros(shape), np.zeros(shape)
        self._least_at, self._most_at = np.zeros((2, items, metrics), np.int32)
        self._first_without = np.zeros(items, np.int64)  # the first rank that has no row

    def add(self, rows: Rows) -> None:
        starts = run_starts(rows.item)
        items, lengths = rows.item[starts], np.diff(starts, append=len(rows))
        expected = np.repeat(self._first_without[items] - starts, lengths) + np.arange(len(rows))
        self._first_without[items] += np.add.reduceat(rows.thread == expected, starts, dtype=int)
        for column, values in enumerate(figures_of(rows)):
            self._sums[items, column] += np.add.reduceat(values, starts)
            self._squares[items, column] += np.add.reduceat(values * values, starts)
            for pick, known, places in (
                (np.minimum, self._least, self._least_at),
                (np.maximum, self._most, self._most_at),
            ):
                here, before = pick.reduceat(values, starts), known[items, column]
                known[items, column] = after = pick(before, here)
                if 1 <= column <= self._metrics and (is_new := after != before).any():
                    ranks = np.where(values == np.repeat(here, lengths), rows.thread, _NOWHERE)
                    places[items[is_new], column - 1] = np.minimum.reduceat(ranks, starts)[is_new]

    def result(self, ranks: int) -> Extremes:
        without, exclusive = self._first_without[:, None], slice(1, 1 + self._metrics)
        has_zero = without < ranks
        least, most = self._least[:, exclusive], self._most[:, exclusive]
        zero_is_least = has_zero & ((least > 0) | ((least == 0) & (without < self._least_at)))
        zero_is_most = has_zero & ((most < 0) | ((most == 0) & (without < self._most_at)))
        return Extremes(
            np.where(has_zero, np.minimum(self._least, 0), self._least),
            np.where(has_zero, np.maximum(self._most, 0), self._most),
            np.sqrt(np.maximum(self._squares / ranks - (self._sums / ranks) ** 2, 0)),
            np.where(zero_is_least, without, self._least_at),
            np.where(zero_is_most, without, self._most_at),
        )


@np.errstate(over="ignore", invalid="ignore")
def extremes_of(
    groups: Iterable[tuple[range, Rows]], rank_of: Ints, items: int, metrics: int
) -> Extremes:
    running = _Running(items, metrics)
    for rows in _by_rank(groups, rank_of):
        running.add(rows)
    return running.result(int(rank_of[-1]) + 1)
