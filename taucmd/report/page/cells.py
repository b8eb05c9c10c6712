"""A page's figures. A cell has the totals of one item, such as a function, on one row of threads.

The page adds up the cells of whatever is selected, so it needs no figure for each selection.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from taucmd.data.columns import Floats, Ints, sum_by
from taucmd.data.rows import Rows
from taucmd.data.table import Table
from taucmd.progress import tracked
from taucmd.report.page.rank_rows import RankRows

_LARGEST = 1e308  # The very largest number would round up to infinity.


def rounded(values: Floats, digits: int = 5) -> Any:
    """More digits than the page shows are most of its size. JSON has no infinity."""
    finite = np.clip(np.nan_to_num(values), -_LARGEST, _LARGEST)
    return [float(f"{value:.{digits}g}") or 0 for value in finite.tolist()]


def numbers_for(kept: Ints, count: int) -> Ints:
    """For each of `count` items, its place among the kept ones, or -1."""
    numbers = np.full(count, -1, np.int32)
    numbers[kept] = np.arange(len(kept))
    return numbers


def heaviest(totals: Rows, values: Floats, count: int) -> Floats:
    """For each item, its largest share of any metric. `values` go with the `totals`."""
    wholes = np.maximum(totals.exclusive.sum(axis=0), np.finfo(float).tiny)
    return sum_by(totals.item, (values / wholes).max(axis=1, initial=0), count)


def on_rows(rows: Rows, row_of: Ints, numbers: Ints) -> Rows:
    """With `row_of` each thread in its place, and each item's number; -1 drops it."""
    rows = rows.where(numbers[rows.item] >= 0)
    return replace(rows, thread=row_of[rows.thread], item=numbers[rows.item]).coalesced()


def added_up(table: Table[Rows], rows: RankRows, numbers: Ints) -> Rows:
    groups = tracked(table.groups, len(table.groups), "Adding up")
    parts = (on_rows(group.of_items(numbers >= 0), rows.of_thread, numbers) for group in groups)
    return Rows.joined(parts).coalesced()


def document(cells: Rows, digits: int = 5) -> dict[str, Any]:
    """Columns. Those of values come for each metric."""
    return {
        "row": cells.thread.tolist(),
        "item": cells.item.tolist(),
        "calls": np.round(cells.calls).astype(np.int64).tolist(),
        "exclusive": [rounded(column, digits) for column in cells.exclusive.T],
        "inclusive": [rounded(column, digits) for column in cells.inclusive.T],
    }
