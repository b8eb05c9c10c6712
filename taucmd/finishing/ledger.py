"""Adds up a table's values for a batch of threads.

A batch's threads have most items in common, so values are matrices: a row for each item, and a
column for each thread.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taucmd.data.columns import Flags, Floats, Ints
from taucmd.data.forest import Forest, add_rows
from taucmd.data.paths import Paths
from taucmd.data.rows import Rows


def sum_rows(targets: Ints, values: Floats, count: int) -> Floats:
    """`count` rows, each the sum of the rows of `values` that have it as their target."""
    totals = np.zeros((count, values.shape[1]))
    if np.bincount(targets).max(initial=0) == 1:
        totals[targets] = values
    else:
        add_rows(totals, targets, values)
    return totals


def positions_in(members: Ints, count: int) -> Ints:
    """For each number below `count` that is one of the `members`, its place among them. A last one
    is -1, for -1."""
    positions = np.empty(count + 1, np.int64)
    positions[members], positions[-1] = np.arange(len(members)), -1
    return positions


class Sums(NamedTuple):
    items: Ints
    calls: Floats
    child_calls: Floats | None
    exclusive: list[Floats]  # for each metric
    inclusive: list[Floats]
    has_row: Flags

    def rows(self, first_thread: int) -> Rows:
        cells, width = np.flatnonzero(self.has_row), self.has_row.shape[1]
        is_full = len(cells) == self.has_row.size

        def column(values: Floats) -> Floats:
            return values.reshape(-1) if is_full else values.take(cells)

        def by_metric(metrics: list[Floats]) -> Floats:
            if len(metrics) == 1:
                return column(metrics[0])[:, None]
            return np.column_stack([column(values) for values in metrics])

        row = cells // width
        return Rows(
            (cells - row * width + first_thread).astype(np.int32),
            self.items.astype(np.int32)[row],
            column(self.calls),
            np.zeros(len(cells)) if self.child_calls is None else column(self.child_calls),
            by_metric(self.exclusive),
            by_metric(self.inclusive),
        )


class Ledger:
    """It is given time in ticks. An item of -1 takes nothing."""

    def __init__(self, items: int, units: Sequence[Floats]) -> None:
        """`units` has what each metric is multiplied by, for each thread."""
        self._units, self._is_used = units, np.zeros(items + 1, bool)
        self._entries: dict[tuple[str, int], list[tuple[Ints, Floats]]] = {}

    def _add(self, figure: str, metric: int, items: Ints, values: Floats) -> None:
        if not (is_wanted := items >= 0).all():
            items, values = items[is_wanted], values[is_wanted]
        if len(items):
            self._is_used[items] = True
            self._entries.setdefault((figure, metric), []).append((items, values))

    def add_calls(self, items: Ints, calls: Floats) -> None:
        self._add("calls", 0, items, calls)

    def add_own(self, items: Ints, metric: int, values: Floats) -> None:
        self._add("own", metric, items, values)

    def add_callees(self, items: Ints, metric: int, values: Floats) -> None:
        """What a line's callees add to its inclusive value."""
        self._add("callees", metric, items, values)

    def _sum(self, figure: str, metric: int, positions: Ints, count: int) -> Floats:
        entries = self._entries.get((figure, metric), [])
        if not entries:
            return np.zeros((count, len(self._units[0])))
        (items, values), *others = entries
        totals = sum_rows(positions[items], values, count)
        for items, values in others:
            add_rows(totals, positions[items], values)
        if figure != "calls":
            totals *= self._units[metric]
        return totals

    def sums(self) -> Sums:
        items = np.flatnonzero(self._is_used[:-1])
        where = positions_in(items, len(self._is_used)), len(items)
        calls, exclusive, inclusive = self._sum("calls", 0, *where), [], []
        has_row = calls != 0
        for metric in range(len(self._units)):
            exclusive.append(own := self._sum("own", metric, *where))
            has_callees = ("callees", metric) in self._entries
            inclusive.append(own + self._sum("callees", metric, *where) if has_callees else own)
            has_row |= inclusive[-1] != 0
        return Sums(items, calls, None, exclusive, inclusive, has_row)

    def tree_sums(self, paths: Paths) -> Sums:
        """For a ledger of call paths. A path with a row has one for each of its ancestors."""
        outer: Ints = np.flatnonzero(self._is_used[:-1])
        self._is_used[-1] = True
        while len(outer):
            outer = paths.parent[outer]
            outer = np.unique(outer[~self._is_used[outer]])
            self._is_used[outer] = True
        own = self.sums()
        forest = Forest(positions_in(own.items, len(paths))[paths.parent[own.items]])
        inclusive = [forest.summed_up(values) for values in own.exclusive]
        has_row = inclusive[0] > 0
        if (own.has_row & ~has_row).any():
            has_row = forest.summed_up(own.has_row.astype(np.float64)) > 0
        # The root is the first path, and the only one without a parent.
        child_calls = sum_rows(forest.parent[1:], own.calls[1:], len(own.items))
        return own._replace(child_calls=child_calls, inclusive=inclusive, has_row=has_row)


def flattened(tree: Sums, paths: Paths) -> Sums:
    functions, within = np.unique(paths.function[tree.items], return_inverse=True)
    first_calls = np.flatnonzero(paths.is_first_call[tree.items])

    def total(values: Floats) -> Floats:
        return sum_rows(within, values, len(functions))

    inclusive = [
        sum_rows(within[first_calls], values[first_calls], len(functions))
        for values in tree.inclusive
    ]
    has_row = inclusive[0] > 0
    if (tree.has_row & ~has_row[within]).any():
        has_row = total(tree.has_row.astype(np.float64)) > 0
    child_calls = None if tree.child_calls is None else total(tree.child_calls)
    exclusive = [total(values) for values in tree.exclusive]
    return Sums(functions, total(tree.calls), child_calls, exclusive, inclusive, has_row)
