"""What the threads did over time: computing, MPI, I/O and waiting, and their memory."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from taucmd.data import intervals, libraries
from taucmd.data.axis import TIME, Axis, Course
from taucmd.data.columns import Flags, Floats, Ints, sum_by
from taucmd.data.forest import add_rows
from taucmd.data.functions import IN_OPENMP_RUNTIME, MPI_CALLS, Role
from taucmd.data.profile import Profile
from taucmd.data.targets import Use
from taucmd.progress import tracked

_MOST_THREADS, _MOST_GROUPS = 512, 8  # that are read
_WEIGHT_OF_IDLING = 1e-4
_COMMUNICATION = MPI_CALLS | {Role.SHMEM, Role.SHMEM_START_OR_END}
_WAITS = IN_OPENMP_RUNTIME | {Role.OFF_CPU, Role.CORE_WAIT, Role.COPY}


class Activity(IntEnum):
    COMPUTING = 0
    MPI = 1
    IO = 2
    WAITING = 3


@dataclass(frozen=True)
class Timeline:
    """Its arrays have a row for each bin."""

    edges: Floats  # seconds; one more than there are bins
    seconds: Floats  # a column for each Activity, summed over the threads
    resident: Floats  # bytes of the largest process; NaN if unknown
    function: Ints  # that most time is in; -1 if unknown
    threads: int  # that were read


def _waits_for_device(profile: Profile) -> Flags:
    """For each call path."""
    by_function = np.array([libraries.waits_for_device(each) for each in profile.functions], bool)
    return by_function[profile.paths.function]


def activities(profile: Profile) -> Ints:
    """For each call path. A last entry is for path -1, where the wait for a core is."""
    paths, found = profile.paths, np.full(len(profile.paths), Activity.COMPUTING)
    found[profile.has_role(_WAITS)[paths.function] | _waits_for_device(profile)] = Activity.WAITING
    found[profile.has_role(_COMMUNICATION)[paths.function]] = Activity.MPI
    is_io = np.array([libraries.accesses_files(each) for each in profile.functions], bool)
    found[paths.forest.outermost(is_io[paths.function]) >= 0] = Activity.IO
    return np.concatenate([found, [Activity.WAITING]])


def some_threads(axis: Axis, most: int) -> Ints:
    """The profile's threads; of a large run, some from its start, its middle and its end."""
    group_of = np.searchsorted([group.threads.stop for group in axis.groups], axis.threads, "right")
    groups = np.unique(group_of)
    threads = axis.threads[np.isin(group_of, groups[:: -(-len(groups) // _MOST_GROUPS)])]
    if len(threads) <= most:
        return threads
    # An even stride could meet only one thread of each rank.
    return np.sort(np.random.default_rng(0).choice(threads, most, replace=False))


class _Bins:
    def __init__(self, profile: Profile, axis: Axis, edges: Ints) -> None:
        self._axis, self._edges, self._bins = axis, edges, np.column_stack([edges[:-1], edges[1:]])
        targets, paths = axis.plan.targets, profile.paths
        # A sample that only shows its timer at work has the timer's path.
        self._path = np.where(targets.use == Use.NONE, targets.path[targets.timer], targets.path)
        self._path = np.where(
            targets.use == Use.BLOCKED_IN_WAIT, targets.path[targets.timer], self._path
        )
        self._activity = activities(profile)[self._path]
        is_blocked = (targets.use == Use.BLOCKED_IN_WAIT) & (self._activity == Activity.COMPUTING)
        self._activity[is_blocked] = Activity.WAITING
        is_named = [
            libraries.is_programs_own(f) or f.role in _COMMUNICATION for f in profile.functions
        ]
        named = paths.forest.innermost(np.array(is_named, bool)[paths.function])
        self._function = np.concatenate(
            [np.where(paths.parent[named] < 0, -1, paths.function[named]), [-1]]
        )[self._path]
        self._waits_for_device = _waits_for_device(profile)[self._path] & (self._path >= 0)
        self.nanoseconds = np.zeros((len(self._bins), len(Activity)))
        self.by_function = np.zeros((len(self._bins), len(profile.functions) + 1))
        self.resident = np.full(len(self._bins), np.nan)

    def _pieces(self, starts: Ints, ends: Ints, measured: Ints) -> tuple[Ints, Ints, Floats]:
        """Of some spans, each piece that is measured and in one bin: its row, bin and length."""
        rows, starts, ends = intervals.pieces(starts, ends, measured)
        within, starts, ends = intervals.pieces(starts, ends, self._bins)
        bins = np.minimum(np.searchsorted(self._edges, starts, "right"), len(self._bins)) - 1
        return rows[within], bins, (ends - starts).astype(np.float64)

    def _of_slices(self, course: Course, start: int, measured: Ints) -> Floats:
        """By the timers and the absences from the CPU, which are exact."""
        targets, ends = self._axis.plan.targets, course.slices.end
        changes = course.changes.where(course.changes.counter == TIME)
        cells, size = changes.slice * len(Activity), len(ends) * len(Activity)
        is_absence = targets.use[changes.node] != Use.TIMER
        around = self._activity[targets.timer[changes.node]]
        amounts = sum_by(cells + self._activity[changes.node], changes.amount, size)
        amounts -= sum_by(cells + around, changes.amount * is_absence, size)
        shares = np.maximum(amounts.reshape(-1, len(Activity)), 0)
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1)
        rows, bins, lengths = self._pieces(np.concatenate([[start], ends[:-1]]), ends, measured)
        found = np.zeros_like(self.nanoseconds)
        add_rows(found, bins, shares[rows] * lengths[:, None])
        return found

    def _note_resident(self, course: Course, start: int, end: int) -> None:
        """A reading holds until the next."""
        slices = course.slices.where(course.slices.resident > 0)
        if len(slices):
            starts = np.concatenate([[start], slices.end[1:]])
            always = intervals.between(0, intervals.FOREVER)
            rows, bins, _ = self._pieces(starts, np.concatenate([starts[1:], [end]]), always)
            np.fmax.at(self.resident, bins, 1024.0 * slices.resident[rows])

    def add_device(self, thread: int, course: Course) -> None:
        """It has no samples. Its work has exact times, or in a long run those of its slices."""
        axis, marks, ends = self._axis, course.marks, course.slices.end
        changes = course.changes.where(course.changes.counter == TIME)
        start, measured = int(axis.extents.start[thread]), axis.measured(thread)
        if len(marks) == changes.calls.sum():
            nodes, firsts, lasts, shares = marks.node, marks.start, marks.end, np.ones(len(marks))
        else:
            nodes, lasts = changes.node, ends[changes.slice]
            firsts = np.concatenate([[start], ends])[changes.slice]
            shares = np.clip(changes.amount / np.maximum(lasts - firsts, 1), 0, 1)
        if axis.on_paths is not None:
            shares *= axis.on_paths[self._path[nodes]]
        rows, bins, lengths = self._pieces(firsts, lasts, measured)
        nodes, lengths, found = nodes[rows], lengths * shares[rows], np.zeros_like(self.nanoseconds)
        np.add.at(self.by_function, (bins, self._function[nodes]), lengths)
        np.add.at(found, (bins, self._activity[nodes]), lengths)
        if axis.on_paths is None:
            _, bins, lengths = self._pieces(np.array([start]), axis.extents.end[[thread]], measured)
            idle = sum_by(bins, lengths, len(found)) - found.sum(axis=1)
            found[:, Activity.WAITING] += np.maximum(idle, 0)
        self.nanoseconds += found

    def add(self, thread: int, course: Course, is_first: bool) -> None:
        """`is_first` in its process."""
        axis, stays = self._axis, course.stays
        start, end_of_work, end = (
            int(each[thread])
            for each in (axis.extents.start, axis.extents.end_of_work, axis.extents.end)
        )
        measured = axis.measured(thread)
        if axis.on_paths is not None:
            stays = stays.where(np.concatenate([axis.on_paths, [False]])[self._path[stays.node]])
        rows, bins, lengths = self._pieces(stays.start, stays.end, measured)
        nodes = stays.node[rows]
        # A worker that sleeps, or a wait for a device, is named only if nothing else goes on.
        is_idle = self._waits_for_device if is_first else self._activity == Activity.WAITING
        weights = np.where(is_idle[nodes], _WEIGHT_OF_IDLING, 1) * lengths
        np.add.at(self.by_function, (bins, self._function[nodes]), weights)
        self._note_resident(course, start, end)
        is_finer = (self._edges[1] - self._edges[0]) * len(course.slices) < end_of_work - start
        if axis.on_paths is not None or (is_finer and len(course.stays) > len(course.slices)):
            np.add.at(self.nanoseconds, (bins, self._activity[nodes]), lengths)
            return
        found = self._of_slices(course, start, measured)
        # Only samples show the I/O and the waits that keep the CPU busy outside a timer.
        is_sample = axis.plan.targets.use[nodes] == Use.SAMPLE
        for activity in (Activity.IO, Activity.WAITING):
            seen = sum_by(
                bins, lengths * (is_sample & (self._activity[nodes] == activity)), len(found)
            )
            moved = np.minimum(seen, found[:, Activity.COMPUTING])
            found[:, Activity.COMPUTING] -= moved
            found[:, activity] += moved
        _, bins, lengths = self._pieces(np.array([end_of_work]), np.array([end]), measured)
        found[:, Activity.WAITING] += sum_by(bins, lengths, len(found))
        self.nanoseconds += found


def timeline_of(profile: Profile, axis: Axis, count: int) -> Timeline:
    """With so many bins, over the time that the profile has."""
    first, last = axis.span
    edges = np.unique(np.linspace(first, max(last, first + 1), count + 1).astype(np.int64))
    bins, threads = _Bins(profile, axis, edges), some_threads(axis, _MOST_THREADS)
    for thread, course in tracked(axis.courses(threads), len(threads), "Reading the time axis"):
        in_profile = int(np.searchsorted(axis.threads, thread))
        if profile.device_of(in_profile):
            bins.add_device(thread, course)
        else:
            bins.add(thread, course, profile.threads[in_profile, 2] == 0)
    named = bins.by_function[:, :-1]
    function = np.where(named.max(axis=1) > 0, named.argmax(axis=1), -1)
    return Timeline(edges / 1e9, bins.nanoseconds / 1e9, bins.resident, function, len(threads))
