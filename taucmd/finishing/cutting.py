"""What one thread measured in some intervals of its time axis.

A slice that lies inside the intervals counts whole, and so exactly. Of one that their edge cuts,
each timer has the part that its calls' marks show, or else its samples, or else an even share.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from taucmd.data import intervals
from taucmd.data.axis import TIME, Course, Values
from taucmd.data.columns import Flags, Floats, Ints, sum_by
from taucmd.data.numbering import numbered, spans_of
from taucmd.data.targets import Targets, Use
from taucmd.finishing.sharing import Cells

_EVEN_SHARE = 1e-3  # how much that counts beside the samples
_MOST_IN_A_STAY = 1 << 15  # The strip has fewer cells.


class Counted(NamedTuple):
    node: Ints
    counter: Ints
    amount: Floats


class Cut(NamedTuple):
    cells: Cells  # of thread 0: calls and nanoseconds
    counted: Counted
    values: Values  # in the slices that the intervals touch
    value_shares: Floats  # how much of each of those is inside
    stray_wait: float


def _with_timers(targets: Targets, nodes: Ints) -> Ints:
    """Those nodes, and all timers around them."""
    found = np.union1d(nodes, targets.timer[nodes])
    while len(more := np.setdiff1d(targets.caller[found[found >= 0]], found)):
        found = np.union1d(found, more)
    return found[found >= 0]


class Cutter:
    """Its own arrays have an entry for each of the thread's `nodes`."""

    def __init__(self, targets: Targets, course: Course, root: int, start: int) -> None:
        self._course, self._starts = course, np.concatenate([[start], course.slices.end[:-1]])
        _, changes, values, stays, marks = course
        used = np.concatenate([[root], changes.node, values.node, stays.node, marks.node])
        self.nodes = nodes = _with_timers(targets, np.unique(used))
        self._use, self._is_wait = targets.use[nodes], targets.is_wait[nodes] > 0
        timers = targets.timer[nodes]
        self._timer = np.searchsorted(nodes, np.where(timers >= 0, timers, root))
        self._changed, self._stayed, self._marked = (
            np.searchsorted(nodes, rows.node) for rows in (changes, stays, marks)
        )
        self._is_time = changes.counter == TIME
        # A device's idle time is charged to nothing, not even to its root.
        self._is_all_charged = changes.amount[self._is_time & (changes.node == root)].any()
        calls = self._by_node(self._changed, changes.calls * self._is_time)
        self._has_all_marks = (calls > 0) & (
            np.bincount(self._marked, minlength=len(nodes)) == calls
        )
        # No other timer runs inside these, so their marks give their time.
        self._is_exact = self._has_all_marks & ~np.isin(nodes, targets.caller[nodes])

    def _by_node(self, places: Ints, values: Floats | Ints | Flags) -> Floats:
        return sum_by(places, values, len(self.nodes))

    @cached_property
    def _stays_by_slice(self) -> tuple[Ints, Ints, Ints, Ints]:
        """For each piece of a stay in one slice: its node, its slice, its start and its end."""
        stays, ends = self._course.stays, self._course.slices.end
        rows, starts, stops = intervals.pieces(
            stays.start, stays.end, np.column_stack([self._starts, ends])
        )
        slices = np.minimum(np.searchsorted(ends, starts, "right"), len(ends) - 1)
        return self._stayed[rows], slices, starts, stops

    @cached_property
    def _samples(self) -> tuple[Ints, Ints, Floats, Ints]:
        """For each its node, its time, the time that it stands for, and 1. The time before an
        absence is of the sample after it, and so has an entry with 0."""
        stays = self._course.stays
        counts = np.clip(stays.samples, 1, _MOST_IN_A_STAY)
        rows = np.repeat(np.arange(len(stays)), counts)
        weights = ((stays.end - stays.start) / counts)[rows]
        times = stays.end[rows] - (spans_of(np.zeros_like(counts), counts) * weights).astype(
            np.int64
        )
        return self._stayed[rows], times, weights, np.minimum(stays.samples, 1)[rows]

    def _seen_shares(self, rows: Ints, even: Floats, wanted: Ints) -> Floats:
        """For those changes, the share of their node's stays in their slice that is wanted."""
        node, number, starts, ends = self._stays_by_slice
        is_cut = (even[number] > 0) & (even[number] < 1)
        node, number, starts, ends = (each[is_cut] for each in (node, number, starts, ends))
        # A stay counts for its timer, and a wait's for itself too.
        others = np.flatnonzero(self._timer[node] != node)
        pieces = np.concatenate([np.arange(len(node)), others])
        keys = np.concatenate([self._timer[node], node[others]]) * len(even) + number[pieces]
        slices, changed = self._course.changes.slice[rows], self._changed[rows]
        changed = np.where(self._is_time[rows], changed, self._timer[changed])
        distinct, places = np.unique(
            np.concatenate([keys, changed * len(even) + slices]), return_inverse=True
        )
        inside, whole = (
            sum_by(places[: len(keys)], lengths[pieces], len(distinct))[places[len(keys) :]]
            for lengths in (intervals.overlaps(starts, ends, wanted), ends - starts)
        )
        weight = _EVEN_SHARE * (self._course.slices.end - self._starts)[slices]
        shares: Floats = (inside + weight * even[slices]) / (whole + weight)
        return shares

    def _times(self, amounts: Floats, is_cut: Flags, in_marks: Floats, length: float) -> Floats:
        """`amounts` go with the changes. The timers' times are made to add up to the length."""
        sure = self._by_node(self._changed, amounts * (self._is_time & ~is_cut))
        guessed = self._by_node(self._changed, amounts * (self._is_time & is_cut))
        guessed[self._has_all_marks[self._timer] & (in_marks[self._timer] == 0)] = 0
        # What a timer spent off the CPU is corrected by the same factor as its own time.
        factors = np.divide(in_marks - sure, guessed, out=np.zeros(len(sure)), where=guessed > 0)
        is_free = (self._use == Use.TIMER) & ~self._is_exact
        if not self._is_all_charged:
            factors[is_free] = 1
        elif (total := guessed[is_free].sum()) > 0:
            left = length - in_marks[self._is_exact].sum() - sure[is_free].sum()
            factors[is_free] = left / total
        times = sure + guessed * np.maximum(factors, 0)[self._timer]
        return np.maximum(np.where(self._is_exact, in_marks, times), 0)

    def _borrowed(self, times: Floats, wanted: Ints) -> Ints:
        """For each timer that ran with no sample, the node of its next one, or else of its last."""
        node, when, _, _ = self._samples
        is_sampled = self._by_node(self._timer, times * (self._use == Use.SAMPLE)) > 0
        is_bare = (times > 0) & ~is_sampled & ~self._is_wait
        rows = np.flatnonzero((self._use[node] == Use.SAMPLE) & is_bare[self._timer[node]])
        is_later = when[rows] > wanted[-1, 1]
        rows = np.concatenate([rows[is_later], rows[~is_later][::-1]])
        return node[rows[np.unique(self._timer[node[rows]], return_index=True)[1]]]

    @cached_property
    def _calls_of_values(self) -> tuple[Ints, Ints, int]:
        """A number for each timer and slice: for the marks' ends, and for the values. The last is
        how many there are."""
        slices, _, values, _, marks = self._course
        timers = self._timer[np.searchsorted(self.nodes, values.node)]
        numbers, firsts = numbered(
            np.concatenate([self._marked, timers]),
            np.concatenate([np.searchsorted(slices.end, marks.end), values.slice]),
        )
        return numbers[: len(marks)], numbers[len(marks) :], len(firsts)

    def _shares_of_values(self, even: Floats, wanted: Ints) -> Floats:
        """An event comes with a call, so it is where that call ends, if the marks show this."""
        _, _, values, _, marks = self._course
        if not len(values):
            return np.zeros(0)
        of_marks, of_values, count = self._calls_of_values
        is_known = self._is_exact[self._marked]
        is_inside = is_known * intervals.overlaps(marks.end - 1, marks.end, wanted)
        inside, ended = (sum_by(of_marks, each, count)[of_values] for each in (is_inside, is_known))
        shares: Floats = np.divide(inside, ended, out=even[values.slice], where=ended > 0)
        return shares

    def cut(self, wanted: Ints, borrows_samples: bool = False) -> "Cut":
        """Cuts that are to be added up borrow samples, as each may be too short to have any."""
        slices, changes, values, _, marks = self._course
        covered = intervals.overlaps(self._starts, slices.end, wanted)
        lengths = slices.end - self._starts
        # A slice without length can still have calls.
        is_inside = intervals.overlaps(slices.end - 1, slices.end, wanted)
        even = np.divide(covered, lengths, out=is_inside, where=lengths > 0)
        shares = even[changes.slice]
        is_cut = (shares > 0) & (shares < 1)
        estimated_calls = self._by_node(self._changed, changes.calls * shares * self._is_time)
        shares[is_cut] = self._seen_shares(np.flatnonzero(is_cut), even, wanted)

        in_calls = intervals.overlaps(marks.start, np.maximum(marks.end, marks.start + 1), wanted)
        amounts = changes.amount * shares
        times = self._times(amounts, is_cut, self._by_node(self._marked, in_calls), covered.sum())
        # A call that began before the intervals counts too.
        calls = np.maximum(np.round(estimated_calls), (times >= 1) & (self._use == Use.TIMER))
        calls = np.where(self._has_all_marks, self._by_node(self._marked, in_calls > 0), calls)

        is_sample = self._use == Use.SAMPLE
        node, when, weight, count = self._samples
        is_taken = intervals.overlaps(when - 1, when, wanted)
        times[is_sample] = self._by_node(node, weight * is_taken)[is_sample]
        calls[is_sample] = self._by_node(node, count * is_taken)[is_sample]
        if borrows_samples and len(wanted):
            times[self._borrowed(times, wanted)] = 1

        parts = self._shares_of_values(even, wanted)
        counted = ~self._is_time & (amounts != 0)
        return Cut(
            Cells(np.zeros(len(calls), np.int64), self.nodes, np.column_stack([calls, times])),
            Counted(changes.node[counted], changes.counter[counted], amounts[counted]),
            values.where(parts > 0),
            parts[parts > 0],
            float(slices.stray_wait @ even),
        )
