"""Works the samples of a batch of threads into their timers.

A timer knows exactly how long it was the innermost one. Of that, the wait for a core goes to a row
of its own, and the time blocked goes below the calls that blocked. The rest is shared among the
samples taken under it, by their weight. So the parts always add up to the whole.

Values are matrices, with a row for each node and a column for each thread.
"""

from dataclasses import dataclass

import numpy as np

from taucmd.data.columns import Columns, Flags, Floats, Ints, sum_by
from taucmd.data.forest import Forest
from taucmd.data.targets import Plan, Use
from taucmd.finishing.ledger import Ledger, positions_in, sum_rows
from taucmd.finishing.part import NO_NODE

_FEWEST_DUE = 15  # samples, for their absence to be more than chance


@dataclass(frozen=True)
class Lives(Columns):
    """What a batch's threads have besides their nodes' values. Times are in ticks."""

    root: Ints  # a node, as is the next, which can be NO_NODE
    current: Ints
    open_ticks: Ints  # of the current timer, since its last event
    idle_ticks: Ints  # of an OpenMP worker, after its last region
    stray_wait_ticks: Ints
    seconds_per_tick: Floats
    sampling_period: Floats
    call_cost: Floats  # columns: inside a timed call, and outside


@dataclass(frozen=True)
class Cells(Columns):
    """What a batch's threads measured: a row for each node of each."""

    thread: Ints  # within the batch
    node: Ints
    values: Floats  # a column for each figure


@dataclass(frozen=True)
class Absences(Columns):
    """For each thread, in ticks."""

    core_wait: Floats
    blocked: Floats
    blocked_unseen: Floats  # the part of that with no known call
    missed: Floats  # outside all timers, with far fewer samples than were due
    between_mpi: Floats  # outside MPI's start and end
    core_wait_between_mpi: Floats


def _ratio(above: Floats, below: Floats) -> Floats:
    ratio: Floats = np.divide(above, below, out=np.zeros_like(above), where=below > 0)
    return ratio


class Sharing:
    def __init__(
        self, plan: Plan, threads: Lives, nodes: Ints, cells: Cells, counts: Cells
    ) -> None:
        """`nodes` are those that `cells` has. Its figures are calls and ticks."""
        self._plan, self._threads = plan, threads
        nodes = nodes[np.argsort(plan.targets.use[nodes].astype(np.uint8), kind="stable")]
        self._of = plan.targets.where(nodes)
        self._position = positions_in(nodes, len(plan.targets))
        bounds = np.searchsorted(self._of.use, np.arange(len(Use) + 1)).tolist()
        self._rows = {use: slice(bounds[use], bounds[use + 1]) for use in Use}
        self._timers, self._samples = self._rows[Use.TIMER], self._rows[Use.SAMPLE]
        self._timer = self._position[self._of.timer]  # Timers come first, so this is a row too.
        self._calls, self._ticks = self._matrices(cells)
        self._counts = self._matrices(counts)
        self._roots = self._position[threads.root], np.arange(len(threads))
        units = [threads.seconds_per_tick]
        units += (np.full(len(threads), unit) for unit in plan.counter_units)
        self.tree, self.lines = Ledger(len(plan.paths), units), Ledger(plan.line_count, units)
        self.work = Ledger(plan.work_count, units)
        self.absences = self._fill()

    def _matrices(self, cells: Cells) -> list[Floats]:
        shape = len(self._of), len(self._threads)
        at = self._position[cells.node] * shape[1] + cells.thread
        return [sum_by(at, values, shape[0] * shape[1]).reshape(shape) for values in cells.values.T]

    def _by_timer(self, rows: slice | Ints, values: Floats) -> Floats:
        return sum_rows(self._timer[rows], values, self._timers.stop)

    def _timers_that(self, flags: Ints) -> Flags:
        """As a column."""
        return flags[self._timers, None] > 0

    def _cost_of_timing(self) -> Floats:
        """For each timer, its ticks that went to the hooks of its own calls and of its callees'."""
        inside, outside = self._threads.call_cost.T
        callers = self._position[self._of.caller[self._timers]]
        calls = np.where(callers[:, None] >= 0, self._calls[self._timers], 0)
        cost = sum_rows(np.maximum(callers, 0), calls * outside, len(calls))
        cost += calls * inside
        return cost

    def _ticks_of_timers(self) -> Floats:
        threads, ticks = self._threads, self._ticks[self._timers]
        if self._plan.compensate:
            ticks = ticks - self._cost_of_timing()
        ticks = np.maximum(ticks, 0)
        # If the file lost the open timer's node, its time at least stays in the total.
        uses = self._plan.targets.use[threads.current]
        is_known = (threads.current != NO_NODE) & (uses == Use.TIMER)
        current = self._position[np.where(is_known, threads.current, threads.root)]
        ticks[current, self._roots[1]] += threads.open_ticks
        return ticks

    def _core_waits(self, whole: Floats) -> Floats:
        """Of each timer's ticks, those spent waiting for a core. Waits that were too short to tell
        their timer come from yielding, so they are taken from the timers of waits first."""
        rows = self._rows[Use.CORE_WAIT]
        found = np.minimum(self._by_timer(rows, self._ticks[rows]), whole)
        stray = self._threads.stray_wait_ticks + self._ticks[rows].sum(axis=0) - found.sum(axis=0)
        is_wait = self._timers_that(self._of.is_wait)
        for timers in (is_wait, ~is_wait):
            if (stray > 0).any():
                room = np.where(timers, whole - found, 0)
                taken = np.clip(stray, 0, available := room.sum(axis=0))
                found += room * _ratio(taken, available)
                stray = stray - taken
        return found

    def _add_sampled(self, rows: slice, metric: int, values: Floats) -> None:
        of = self._of
        for ledger, items in ((self.tree, of.path), (self.lines, of.line), (self.work, of.work)):
            ledger.add_own(items[rows], metric, values)

    def _take_blocks(self, room: Floats) -> tuple[Floats, Floats, Floats]:
        """Gives the ticks that are left to each timer, which has `room`. Then for each thread, how
        long it was blocked, and how much of that in no known call."""
        rows, in_waits = self._rows[Use.BLOCKED], self._rows[Use.BLOCKED_IN_WAIT]
        blocked, unseen = np.zeros((2, len(self._threads)))
        if rows.stop > rows.start:
            asked = self._by_timer(rows, self._ticks[rows])
            taken = np.minimum(asked, room)
            ticks = self._ticks[rows] * _ratio(taken, asked)[self._timer[rows]]
            self._add_sampled(rows, 0, ticks)
            room, blocked = room - taken, taken.sum(axis=0)
            unseen = ticks[self._of.is_unseen[rows] > 0].sum(axis=0)
        if in_waits.stop > in_waits.start:
            blocked += np.minimum(self._by_timer(in_waits, self._ticks[in_waits]), room).sum(axis=0)
        return room, blocked, unseen

    def _share_out(self, metric: int, on_cpu: Floats, weights: Floats) -> Floats:
        """Gives what is left to each timer. A wait's samples are those of the tasks that ran in
        it, and it keeps what they leave."""
        of, rest = self._of, on_cpu
        if len(weights):
            sums = self._by_timer(self._samples, weights)
            keeps_rest = self._timers_that(of.is_wait) & ~self._timers_that(of.is_dissolved)
            shared = np.where(keeps_rest | (sums <= 0), np.minimum(on_cpu, sums), on_cpu)
            scales = _ratio(shared, sums)[self._timer[self._samples]]
            self._add_sampled(self._samples, metric, weights * scales)
            rest = on_cpu - shared
        self.tree.add_own(of.rest_path[self._timers], metric, rest)
        self.lines.add_own(of.line[self._timers], metric, rest)
        self.lines.add_own(of.estimated_line[self._timers], metric, rest)
        return rest

    def _add_calls(self, samples: Floats, rest: Floats) -> None:
        of, timers, threads = self._of, self._timers, self._threads
        calls = np.where(self._timers_that(of.is_dissolved), 0, self._calls[timers])
        calls[self._roots] = 1
        self.tree.add_calls(of.path[timers], calls)
        self.lines.add_calls(of.line[timers], calls)
        self.lines.add_calls(of.site_line[timers], calls)
        self.lines.add_calls(of.line[self._samples], samples)
        self.work.add_calls(of.work[self._samples], samples)
        # A time that was estimated gets samples, so that it is known to have a sampling error.
        rows = np.flatnonzero(of.estimated_line[timers] >= 0)
        due = _ratio(rest[rows] * threads.seconds_per_tick, threads.sampling_period)
        was_called = (calls[rows] > 0) & (threads.sampling_period > 0)
        self.lines.add_calls(of.estimated_line[rows], np.maximum(np.round(due), was_called))

    def _split_by_site(self, metric: int, own: Floats) -> None:
        lines = self._of.site_line[self._timers]
        if (lines >= 0).any():
            whole = Forest(self._position[self._of.caller[self._timers]]).summed_up(own)
            whole[self._of.repeats_site[self._timers] > 0] = 0  # The outer call has it already.
            self.lines.add_own(lines, metric, own)
            self.lines.add_callees(lines, metric, whole - own)

    def _add_extras(self, core_wait: Floats) -> None:
        threads = self._threads
        idle, path, line = (np.array([item]) for item in self._plan.extras)
        self.tree.add_calls(idle, (threads.idle_ticks > 0)[None].astype(np.float64))
        self.tree.add_own(idle, 0, threads.idle_ticks[None].astype(np.float64))
        self.tree.add_own(path, 0, core_wait[None])
        self.lines.add_own(line, 0, core_wait[None])

    def _missed(self, on_cpu: Floats, samples: Floats) -> Floats:
        threads, outside = self._threads, on_cpu[self._roots]
        is_outside = self._of.caller[self._timer[self._samples]] == NO_NODE
        due = _ratio(outside * threads.seconds_per_tick, threads.sampling_period)
        has_too_few = (due >= _FEWEST_DUE) & (samples[is_outside].sum(axis=0) < due / 4)
        return np.where(has_too_few, outside, 0)

    def _fill(self) -> Absences:
        whole = self._ticks_of_timers()
        core_waits = self._core_waits(whole)
        own = np.maximum(whole - core_waits, 0)
        on_cpu, blocked, unseen = self._take_blocks(own)
        weights = np.maximum(self._ticks[self._samples], 0)
        samples = np.where(weights > 0, self._calls[self._samples], 0)
        self._add_calls(samples, self._share_out(0, on_cpu, weights))
        self._split_by_site(0, own)
        in_timers = np.flatnonzero(self._timer >= 0)
        for metric, counts in enumerate(self._counts, 1):
            counted = self._by_timer(in_timers, counts[in_timers])
            self._share_out(metric, counted, np.where(weights > 0, counts[self._samples], 0))
            self._split_by_site(metric, counted)
        self._add_extras(core_wait := core_waits.sum(axis=0))
        between = self._timers_that(self._of.is_between_mpi)
        return Absences(
            core_wait,
            blocked,
            unseen,
            self._missed(on_cpu, samples),
            whole.sum(axis=0, where=between),
            core_waits.sum(axis=0, where=between),
        )
