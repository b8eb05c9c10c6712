"""A run's time steps: when each began and ended."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from taucmd.analysis.named_functions import functions_named
from taucmd.analysis.rhythms import Rhythm, in_step_with, rhythms_of
from taucmd.analysis.step_bounds import Bounds, Place
from taucmd.analysis.step_rhythm import steady_rhythms
from taucmd.analysis.timers import Timer, timers_of
from taucmd.data import intervals
from taucmd.data.axis import TIME, Axis, Course, Marks
from taucmd.data.columns import Flags, Floats, Ints, sum_by
from taucmd.data.numbering import run_starts
from taucmd.data.profile import Profile
from taucmd.errors import TauError
from taucmd.progress import tracked

_RANKS_TRIED = 2  # The first may only hand out work.
_MOST_LISTED = 8


@dataclass(frozen=True)
class Steps:
    """Steps are numbered from 1. In a long run only some have their own end: those in between
    share the time evenly."""

    numbers: Ints  # of steps, from 0 for the start of the first, up to the last
    ends: Ints  # of those steps
    thread: int  # of the axis
    rhythm: Rhythm
    place: Place
    marker: int  # the function of the call that is there
    others: list[Rhythm] = field(default_factory=list)
    counted: Floats | None = None  # the nanoseconds of each group, if not all of them count

    @property
    def count(self) -> int:
        return int(self.numbers[-1])

    @cached_property
    def sizes(self) -> Ints:
        """The rest are of each group of steps that share their time."""
        return np.diff(self.numbers)

    @cached_property
    def seconds(self) -> Floats:
        """Of each of its steps."""
        lengths = np.diff(self.ends) if self.counted is None else self.counted
        return lengths / 1e9 / self.sizes

    @cached_property
    def is_in_one_call(self) -> Flags:
        """Of the timer around the steps. If not, it also has the time between two calls."""
        if not (outer := self.rhythm.outer):
            return np.ones(len(self.sizes), bool)
        pauses = (outer.marks.end[:-1] + outer.marks.start[1:]) // 2
        return ~np.isin(np.arange(len(self.sizes)), np.searchsorted(self.ends, pauses) - 1)

    def end_of(self, numbers: Ints | int) -> Ints:
        return np.round(np.interp(numbers, self.numbers, self.ends)).astype(np.int64)

    def intervals_of(self, groups: Flags) -> Ints:
        return np.column_stack([self.ends[:-1], self.ends[1:]])[groups]

    def inside(self, measured: Ints) -> Flags:
        """Which groups lie mostly in these intervals."""
        starts, ends = self.ends[:-1], self.ends[1:]
        return (
            2 * intervals.overlaps(starts, np.maximum(ends, starts + 1), measured) > ends - starts
        )


def _place_of_calls(profile: Profile, axis: Axis, bounds: Bounds) -> Place:
    if bounds.has_both_gaps and not axis.step_name:
        return Place.BETWEEN
    if abs(bounds.head - bounds.tail) > max(bounds.head, bounds.tail) / 2:
        return Place.END if bounds.head > bounds.tail else Place.START
    # A step works, and then communicates.
    return Place.END if profile.functions[bounds.last_timer.function].is_mpi else Place.START


def _steps(
    profile: Profile,
    axis: Axis,
    thread: int,
    course: Course,
    found: list[Rhythm],
    place: Place | None = None,
) -> Steps:
    bounds = Bounds(profile, axis, thread, course, found[0])
    place = place or _place_of_calls(profile, axis, bounds)
    marker = bounds.first_timer if place == Place.START else bounds.last_timer
    return Steps(*bounds.ends(place), thread, found[0], place, marker.function, found[1:])


def _from_slices(course: Course, start: int, timers: list[Timer]) -> Timer:
    """For calls that have no marks: the first in each slice is taken to be at its start."""
    changes, ends = course.changes, course.slices.end
    is_own = np.isin(changes.node, [timer.node for timer in timers]) & (changes.counter == TIME)
    calls = np.bincount(changes.slice[is_own], changes.calls[is_own], len(ends)).astype(np.int64)
    used, none = np.flatnonzero(calls), np.zeros(np.count_nonzero(calls), np.int64)
    numbers, starts = (np.cumsum(calls) - calls + 1)[used], np.concatenate([[start], ends])[used]
    marks = Marks(none, none, numbers, starts, starts + (ends[used] - starts) // calls[used])
    return replace(timers[0], calls=int(calls.sum()), marks=marks)


def _named_rhythm(course: Course, start: int, named: list[Timer], timers: list[Timer]) -> Rhythm:
    """Each call of those timers is a step, on whichever path."""
    calls = sum(timer.calls for timer in named)
    if all(timer.has_every_call for timer in named):
        marks = Marks.joined(timer.marks for timer in named)
        marks = marks.where(np.argsort(marks.start, kind="stable"))
        marks.number[:] = np.arange(1, calls + 1)
        return Rhythm([replace(named[0], calls=calls, marks=marks)], named)
    if len(named) == 1 and len(named[0].marks) > 1:
        return Rhythm(named, named)
    alike = in_step_with(named[0], timers) if len(named) == 1 else None
    return alike or Rhythm([_from_slices(course, start, named)], named)


def _first_threads(profile: Profile, axis: Axis) -> Ints:
    """Of each rank."""
    return axis.threads[run_starts(profile.rank_of)]


def _counted_rhythm(
    profile: Profile, named: list[Timer], timers: list[Timer], count: int
) -> Rhythm:
    """The one in which a call of that function recurs so many times, on one of its call paths."""
    calls = {timer.calls for timer in named}
    rhythms = rhythms_of(profile, [timer for timer in timers if timer.calls in calls])
    for rhythm in rhythms:
        if count in (rhythm.timers[0].calls, rhythm.count):
            return rhythm if count == rhythm.count else replace(rhythm, burst=1)
    counts = sorted((rhythm.count for rhythm in rhythms), reverse=True)[:_MOST_LISTED]
    raise TauError(
        f"--step-at: no call of that name recurs {count:,} times with its times kept. "
        + (f"Give one of these counts: {', '.join(map(str, counts))}." if counts else "Give none.")
    )


def _name_and_count(profile: Profile, text: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(.+)=([0-9]{1,15})", text)
    if not match or any(function.name == text for function in profile.functions):
        return text, None
    return match[1], int(match[2])


def _at_name(profile: Profile, axis: Axis, text: str) -> Steps:
    name, count = _name_and_count(profile, text)
    is_named = functions_named(profile, name, "--step-at")
    callers = profile.flat.of_items(is_named)
    for thread, course in axis.courses(
        axis.threads[np.unique(callers.thread[callers.calls > 0])[:1]]
    ):
        timers = timers_of(profile, axis, course)
        named = [timer for timer in timers if is_named[timer.function]]
        if named and count is not None:
            rhythm = _counted_rhythm(profile, named, timers, count)
            return _steps(profile, axis, thread, course, [rhythm])
        if named:
            rhythm = _named_rhythm(course, int(axis.extents.start[thread]), named, timers)
            found = _steps(profile, axis, thread, course, [rhythm])
            return replace(found, marker=named[0].function)
    raise TauError(
        f"{name} was only sampled, so its calls were not counted. Name an MPI call, an OpenMP "
        "region, a range or a timer; or time it with: tau measurement edit --compiler-inst always"
    )


def steps_of(profile: Profile) -> Steps | None:
    """All of the run's, whatever part the profile has. None without a time axis or a rhythm."""
    if not (axis := profile.axis):
        return None
    if axis.step_name:
        return _at_name(profile, axis, axis.step_name)
    tried = _first_threads(profile, axis)[:_RANKS_TRIED]
    if axis.on_paths is not None:  # The first ranks may have none of that time.
        rows = profile.summaries.by_role
        busiest = sum_by(profile.rank_of[rows.thread], rows.exclusive[:, 0], 1).argmax()
        tried = _first_threads(profile, axis)[[busiest]]
    for thread, course in axis.courses(tried):
        if found := steady_rhythms(profile, axis, thread, course):
            return _steps(profile, axis, thread, course, found)
    return None


def time_within(axis: Axis, steps: Steps) -> Steps:
    """With only the time on the axis's call paths: by their calls' marks, or else by samples."""
    if axis.on_paths is None:
        return steps
    [(_, course)] = axis.courses(np.array([steps.thread]))
    targets, is_inside = axis.plan.targets, np.concatenate([axis.on_paths, [False]])
    paths = targets.nearest_path()
    is_outermost = is_inside[paths] & ~is_inside[paths[targets.caller]]
    marks = course.marks.where(is_outermost[course.marks.node])
    changes = course.changes.where(
        is_outermost[course.changes.node] & (course.changes.counter == TIME)
    )
    stays = course.stays.where(is_inside[paths[course.stays.node]])
    is_timed = (
        is_inside[paths[targets.timer[stays.node]]].all() and len(marks) == changes.calls.sum()
    )
    spans = np.column_stack([marks.start, marks.end] if is_timed else [stays.start, stays.end])
    spans = spans[np.argsort(spans[:, 0])]
    return replace(steps, counted=intervals.overlaps(steps.ends[:-1], steps.ends[1:], spans))


def on_each_rank(
    profile: Profile, axis: Axis, steps: Steps, first: int, last: int
) -> tuple[Ints, Ints]:
    """For each thread, when these steps began and ended in its rank. Ranks need not keep step, nor
    hosts' clocks agree. A rank that makes other calls gets the times that `steps` has."""
    times = np.tile(steps.end_of(np.array([first - 1, last])), (len(profile.ranks), 1))
    nodes = {timer.node for timer in steps.rhythm.timers}
    leaders = _first_threads(profile, axis)
    for rank, (thread, course) in enumerate(
        tracked(axis.courses(leaders), len(leaders), "Finding the steps")
    ):
        timers = timers_of(profile, axis, course) if thread != steps.thread else []
        calls = steps.rhythm.timers[0].calls
        own = [t for t in timers if t.node in nodes and t.calls == calls and len(t.marks) > 1]
        if len(own) == len(nodes):
            own.sort(key=lambda timer: timer.marks.start[0])
            found = [Rhythm(own, own, steps.rhythm.burst)]
            alike = _steps(profile, axis, thread, course, found, steps.place)
            times[rank] = alike.end_of(np.array([first - 1, last]))
    return times[profile.rank_of, 0], times[profile.rank_of, 1]
