"""Measurements of functions, call paths or lines: a row for each thread that has some."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from taucmd.data.columns import Flags, Floats, Ints, Keyed, sum_by
from taucmd.data.numbering import numbered, spans_of, stable_order


class Share(NamedTuple):
    """How much of a row's values goes to an item of another table."""

    item: int
    calls: float = 1
    exclusive: float = 1
    inclusive: float = 1


@dataclass(frozen=True)
class Rows(Keyed):
    calls: Floats
    child_calls: Floats
    exclusive: Floats  # a column for each metric
    inclusive: Floats

    def values(self) -> Floats:
        """Calls, child calls, then exclusive and inclusive in turn."""
        pairs = np.stack([self.exclusive, self.inclusive], axis=2).reshape(
            len(self), 2 * self.exclusive.shape[1]
        )
        return np.column_stack([self.calls, self.child_calls, pairs])

    @staticmethod
    def of(rows: Sequence[Sequence[float]] | Floats, metrics: int = 1) -> "Rows":
        """From rows of: thread, item, calls, child calls, then exclusive and inclusive in turn."""
        table = np.asarray(rows, np.float64).reshape(-1, 4 + 2 * metrics)
        thread, item = table[:, 0].astype(np.int32), table[:, 1].astype(np.int32)
        return Rows(thread, item, table[:, 2], table[:, 3], table[:, 4::2], table[:, 5::2])

    def by_thread(self, threads: int) -> Iterable["Rows"]:
        ordered = self.where(stable_order(self.thread))
        starts = np.searchsorted(ordered.thread, np.arange(threads + 1))
        return (ordered.where(slice(starts[t], starts[t + 1])) for t in range(threads))

    def added_up(self, groups: Ints, thread: Ints, item: Ints) -> "Rows":
        """A row for each `thread` and `item`, with the sum of the rows whose group it is."""

        def total(values: Floats) -> Floats:
            return sum_by(groups, values, len(item))

        return Rows(
            thread,
            item,
            total(self.calls),
            total(self.child_calls),
            np.column_stack([total(column) for column in self.exclusive.T]),
            np.column_stack([total(column) for column in self.inclusive.T]),
        )

    def coalesced(self) -> "Rows":
        """Adds up the rows of the same item and thread, and sorts by those."""
        groups, firsts = numbered(self.item, self.thread)
        return self.added_up(groups, self.thread[firsts], self.item[firsts])

    def renumbered(self, numbers: Ints, counts_inclusive: Flags | None = None) -> "Rows":
        """Gives each item its new number, and drops those whose number is -1. An item that is not
        in `counts_inclusive` adds nothing to an inclusive value."""
        rows = replace(self, item=numbers[self.item].astype(np.int32, copy=False))
        if counts_inclusive is not None:
            inclusive = np.where(counts_inclusive[self.item, None], self.inclusive, 0)
            rows = replace(rows, inclusive=inclusive)
        if (rows.item < 0).any():
            rows = rows.where(rows.item >= 0)
        has_merged = np.bincount(numbers[numbers >= 0]).max(initial=0) > 1
        return rows.coalesced() if has_merged else rows

    def shared_out(self, shares: Sequence[Sequence[Share]]) -> "Rows":
        """Another table, to which each item here contributes as `shares[item]` says."""
        counts = np.array([len(each) for each in shares], np.int64)
        table = np.array([share for each in shares for share in each], np.float64).reshape(-1, 4)
        repeats, firsts = counts[self.item], (np.cumsum(counts) - counts)[self.item]
        source = self.where(np.repeat(np.arange(len(self)), repeats))
        item, calls, exclusive, inclusive = table[spans_of(firsts, repeats)].T
        return Rows(
            source.thread,
            item.astype(np.int32),
            source.calls * calls,
            source.child_calls * calls,
            source.exclusive * exclusive[:, None],
            source.inclusive * inclusive[:, None],
        ).coalesced()
