"""A thread's timers, one for each call path, with what its time axis knows of their calls."""

from dataclasses import dataclass

import numpy as np

from taucmd.data.axis import TIME, Axis, Changes, Course, Marks
from taucmd.data.columns import sum_by
from taucmd.data.numbering import run_starts
from taucmd.data.profile import Profile
from taucmd.data.targets import Use


@dataclass(frozen=True)
class Timer:
    node: int
    path: int
    function: int
    calls: int
    marks: Marks  # of some of its calls, or none. If it has two, it has that of the last call.

    @property
    def span(self) -> float:
        """From its first call's start to its last call's end."""
        return float(self.marks.end[-1] - self.marks.start[0]) if len(self.marks) else 0

    @property
    def has_every_call(self) -> bool:
        return len(self.marks) == self.calls

    @property
    def fills_its_span(self) -> bool:
        """Whether more of that time is in its calls than between them."""
        lengths = self.marks.end - self.marks.start
        return bool(len(lengths) and 2 * lengths.mean() * self.calls > self.span)


def _open_at_the_end(axis: Axis, course: Course) -> set[int]:
    """The timers in which the thread was last seen. A crash or a kill leaves them no mark."""
    targets, found = axis.plan.targets, set()
    node = int(targets.timer[course.stays.node[-1]]) if len(course.stays) else -1
    while node >= 0:
        found.add(node)
        node = int(targets.caller[node])
    return found


def _with_last_call(
    marks: Marks, calls: int, called: Changes, course: Course, is_open: bool
) -> Marks:
    """The calls past the last mark go on at the pace of those before it, as far as the slice in
    which the last one began allows. `called` has the slices in which the timer was called."""
    number, start, length = marks.number[-1], marks.start[-1], marks.end[-1] - marks.start[-1]
    pace = (start - marks.start[-2]) / max(number - marks.number[-2], 1)
    guess, last_slice = int(start + pace * (calls - number)), int(called.slice.max())
    earliest = course.slices.end[last_slice - 1] if last_slice else 0
    latest = course.slices.end[last_slice]
    start = max(min(max(guess, earliest), latest), marks.end[-1])
    end = (
        max(course.stays.end[-1], start) if is_open else min(start + length, course.slices.end[-1])
    )
    last = (marks.thread[-1], marks.node[-1], calls, start, end)
    return Marks.joined([marks, Marks(*(np.array([value]) for value in last))])


def timers_of(profile: Profile, axis: Axis, course: Course) -> list[Timer]:
    targets, marks = axis.plan.targets, course.marks
    called = course.changes.where((course.changes.counter == TIME) & (course.changes.calls > 0))
    nodes, places = np.unique(called.node, return_inverse=True)
    calls = sum_by(places, called.calls, len(nodes)).astype(np.int64)
    is_timer = (targets.use[nodes] == Use.TIMER) & (targets.is_dissolved[nodes] == 0)
    firsts = run_starts(marks.node)
    places_of_marks = map(slice, firsts, [*firsts[1:], len(marks)])
    bounds = dict(zip(marks.node[firsts].tolist(), places_of_marks, strict=False))
    still_open, none, found = _open_at_the_end(axis, course), marks.where(slice(0)), []
    for node, count in zip(nodes[is_timer].tolist(), calls[is_timer].tolist(), strict=True):
        own = marks.where(bounds[node]) if node in bounds else none
        if len(own) > 1 and own.number[-1] < count:
            own_calls = called.where(called.node == node)
            own = _with_last_call(own, count, own_calls, course, node in still_open)
        path = int(targets.path[node])
        found.append(Timer(node, path, int(profile.paths.function[path]), count, own))
    return found
