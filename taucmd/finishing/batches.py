"""Turns the threads of a reduced run into a profile's rows, a batch of them at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taucmd.data.columns import Flags, Ints
from taucmd.data.events import EventRows
from taucmd.data.rows import Rows
from taucmd.data.targets import Plan
from taucmd.finishing import ledger
from taucmd.finishing.events import EventTargets
from taucmd.finishing.part import NO_NODE, CounterRows, NodeRows, ValueRows
from taucmd.finishing.reduced_run import ReducedRun
from taucmd.finishing.roster import Roster
from taucmd.finishing.sharing import Absences, Cells, Lives, Sharing

_BATCH_ROWS = 1 << 18
# Threads with little in common are worked on apart, so that their matrices are not mostly zeros.
_MOST_CELLS_A_ROW, _FREE_CELLS = 3, 1 << 15


class Batch(NamedTuple):
    flat: Rows
    tree: Rows
    line_rows: Rows
    work_rows: Rows
    absences: Absences


def split(roster: Roster) -> list[range]:
    """The threads of each batch."""
    rows = roster.row_counts.sum(axis=1) + roster.axis_rows
    rows_before = np.cumsum(rows) - rows
    firsts = np.unique(rows_before // _BATCH_ROWS, return_index=True)[1].tolist()
    return [range(*bounds) for bounds in zip(firsts, [*firsts[1:], len(roster)], strict=True)]


def _measured(run: ReducedRun, threads: Roster) -> Cells:
    found = run.rows(NodeRows, threads.row)
    assert found, "each thread has a root"
    thread, rows = found
    cells = Cells(thread, rows.node, np.array([rows.calls, rows.ticks], np.float64).T)
    if len(blocked := np.flatnonzero(threads.tail != NO_NODE)):
        values = np.column_stack([np.zeros(len(blocked)), threads.tail_ticks[blocked]])
        cells = Cells.joined([cells, Cells(blocked, threads.tail[blocked], values)])
        return cells.where(np.argsort(cells.thread, kind="stable"))
    return cells


def _counted(run: ReducedRun, threads: Roster, counters: int) -> Cells:
    if not counters or not (found := run.rows(CounterRows, threads.row)):
        return Cells(np.zeros(0, int), np.zeros(0, int), np.zeros((0, counters)))
    return Cells(found[0], found[1].node, found[1].values[:, :counters].astype(np.float64))


def _of_threads(cells: Cells, first: int, stop: int) -> Cells:
    own = cells.where(slice(*np.searchsorted(cells.thread, [first, stop]).tolist()))
    return Cells(own.thread - first, own.node, own.values)


def _distinct(nodes: Ints, count: int) -> Ints:
    is_there = np.zeros(count, bool)
    is_there[nodes] = True
    return np.flatnonzero(is_there)


def _pieces(plan: Plan, first: int, threads: Lives, cells: Cells, counts: Cells) -> Iterator[Batch]:
    nodes, size = _distinct(cells.node, len(plan.targets)), len(threads)
    if len(nodes) * size > _MOST_CELLS_A_ROW * len(cells) + _FREE_CELLS:
        for half in ((0, size // 2), (size // 2, size)):
            own = (_of_threads(each, *half) for each in (cells, counts))
            yield from _pieces(plan, first + half[0], threads.where(slice(*half)), *own)
        return
    sharing = Sharing(plan, threads, nodes, cells, counts)
    tree = sharing.tree.tree_sums(plan.paths)
    tables = (ledger.flattened(tree, plan.paths), tree, sharing.lines.sums(), sharing.work.sums())
    flat, by_path, by_line, by_work = (sums.rows(first) for sums in tables)
    yield Batch(flat, by_path, by_line, by_work, sharing.absences)


def shared_out(plan: Plan, first: int, threads: Lives, cells: Cells, counts: Cells) -> Batch:
    """`first` is the number of the first of these threads."""
    pieces = list(_pieces(plan, first, threads, cells, counts))
    return Batch._make(type(parts[0]).joined(parts) for parts in zip(*pieces, strict=True))


def batch_of(run: ReducedRun, plan: Plan, first: int, threads: Roster) -> Batch:
    cells, counts = _measured(run, threads), _counted(run, threads, len(plan.counter_units))
    return shared_out(plan, first, threads.lives(), cells, counts)


def events_of(
    run: ReducedRun, events: EventTargets, first: int, threads: Roster, can_leak: Flags
) -> EventRows:
    """`can_leak` is by member."""
    if not (found := run.rows(ValueRows, threads.row)):
        return EventRows.none()
    thread, noted = found
    return events.rows(thread + first, noted, can_leak[threads.member[thread]])
