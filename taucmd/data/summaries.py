"""What most questions need of a profile's rows. It is small beside them, so a trial stores it, and
a view reads it in their place."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from taucmd.data.columns import Floats, Ints, Keyed, sum_by
from taucmd.data.events import NO_PEER, EventRows
from taucmd.data.extremes import Extremes, extremes_of, figures_of
from taucmd.data.functions import Role
from taucmd.data.numbering import numbered, run_starts
from taucmd.data.rows import Rows
from taucmd.data.table import Table

if TYPE_CHECKING:
    from taucmd.data.profile import Profile

REGIONS = (Role.OPENMP_PARALLEL, Role.OPENMP_BODY)

_DOING = "Adding up"


@dataclass(frozen=True)
class RegionRows(Keyed):
    """The item is the function of an outermost parallel region."""

    role: Ints  # of the functions in it that this row adds up
    exclusive: Floats  # a column for each metric


def _totals(table: Table[Rows], items: int, metrics: int) -> Rows:
    """A row of thread 0 for each item that has any."""
    calls, child_calls = np.zeros((2, items))
    exclusive, inclusive = np.zeros((2, items, metrics))
    has_rows = np.zeros(items, bool)
    for _, rows in table.each_group(_DOING):
        starts = run_starts(rows.item)
        has_rows[rows.item[starts]] = True
        totals = (calls, child_calls, *exclusive.T, *inclusive.T)
        columns = (rows.calls, rows.child_calls, *rows.exclusive.T, *rows.inclusive.T)
        for total, values in zip(totals, columns, strict=True) if len(rows) else ():
            np.add.at(total, rows.item[starts], np.add.reduceat(values, starts))
    thread, item = np.zeros(items, np.int32), np.arange(items, dtype=np.int32)
    return Rows(thread, item, calls, child_calls, exclusive, inclusive).where(has_rows)


def _by_role(rows: Rows, roles: Ints) -> Rows:
    if not len(rows):
        return rows
    first = rows.thread.min()
    count = int(rows.thread.max() - first) + 1
    cells = (roles * count - first)[rows.item] + rows.thread
    role, thread = np.divmod(np.arange(cells.max() + 1, dtype=np.int32), count)
    return rows.added_up(cells, thread + first, role).where(np.bincount(cells) > 0)


class Summaries:
    """Each is worked out when it is first asked for."""

    def __init__(self, profile: "Profile") -> None:
        self._profile, self._metrics = profile, len(profile.metrics)

    @cached_property
    def flat(self) -> Rows:
        """The totals over all threads, as are `tree`, `lines` and `events`."""
        return _totals(self._profile.flat, len(self._profile.functions), self._metrics)

    @cached_property
    def tree(self) -> Rows:
        return _totals(self._profile.tree, len(self._profile.paths), self._metrics)

    @cached_property
    def lines(self) -> Rows:
        return _totals(self._profile.line_rows, len(self._profile.lines), self._metrics)

    @cached_property
    def events(self) -> EventRows:
        total = EventRows.none()
        for _, rows in self._profile.event_rows.each_group(_DOING):
            thread, peer = np.zeros_like(rows.thread), np.full_like(rows.peer, NO_PEER)
            total = EventRows.joined([total, replace(rows, thread=thread, peer=peer)]).coalesced()
        return total

    @cached_property
    def extremes(self) -> Extremes:
        """Of each function."""
        profile = self._profile
        groups = profile.flat.each_group(_DOING)
        return extremes_of(groups, profile.rank_of, len(profile.functions), self._metrics)

    @cached_property
    def by_role(self) -> Rows:
        """For each thread, the sums over the functions of each role. The item is the role."""
        roles = self._profile.roles.astype(np.int64)
        return Rows.joined(
            _by_role(rows, roles) for _, rows in self._profile.flat.each_group(_DOING)
        )

    @cached_property
    def regions(self) -> Ints:
        """For each path, the function of the outermost parallel region on it; or -1."""
        profile, paths = self._profile, self._profile.paths
        is_timed = sum_by(self.flat.item, self.flat.calls, len(profile.functions)) > 0
        outermost = paths.forest.outermost((profile.has_role(REGIONS) & is_timed)[paths.function])
        return np.where(outermost >= 0, paths.function[outermost], -1)

    @cached_property
    def by_region(self) -> RegionRows:
        profile, is_inside, parts = self._profile, self.regions >= 0, []
        for group in profile.tree.groups if is_inside.any() else profile.tree.groups[:1]:
            rows = group.of_items(is_inside)
            region, role = self.regions[rows.item], profile.roles[profile.paths.function[rows.item]]
            cells, firsts = numbered(region, role, rows.thread)
            sums = [sum_by(cells, column, len(firsts)) for column in rows.exclusive.T]
            parts.append(
                RegionRows(rows.thread[firsts], region[firsts], role[firsts], np.column_stack(sums))
            )
        return RegionRows.joined(parts)


def with_stated_extremes(profile: "Profile", stated: Rows) -> "Profile":
    """For a profile that has only the total of its threads. Threads 0, 1 and 2 of `stated` are
    each function's minimum, maximum and deviation."""
    count, metrics = len(profile.functions), len(profile.metrics)
    least, most, deviation = np.zeros((3, count, 1 + 2 * metrics))
    for table, rows in zip((least, most, deviation), stated.by_thread(3), strict=True):
        table[rows.item] = np.column_stack(figures_of(rows))
    nowhere = np.zeros((count, metrics), np.int32)

    def summarizer(of: "Profile") -> Summaries:
        summaries = Summaries(of)
        summaries.extremes = Extremes(least, most, deviation, nowhere, nowhere)
        return summaries

    return replace(profile, summarizer=summarizer)
