"""Where the steps of a rhythm begin and end."""

from enum import Enum, auto

import numpy as np

from taucmd.analysis.rhythms import Rhythm
from taucmd.analysis.timers import Timer
from taucmd.data.axis import Axis, Course, Marks
from taucmd.data.columns import Flags, Ints, sum_by
from taucmd.data.profile import Profile

_FEW = 5  # steps at each end, whose gaps are like that before the first and after the last
_LONGEST_OUTER_GAP = 3  # times that of those steps
_NEARLY_ALL = 0.8  # of the time between the calls
_NEARER_TWO = 1.5  # gaps: nearer to two than to one


class Place(Enum):
    """Of the calls in the steps."""

    START = auto()
    END = auto()
    BETWEEN = auto()  # There is one step more than there are calls.


def _at_every_step(timer: Timer, burst: int, is_last: bool) -> Marks:
    """The marks of the first or of the last call of each burst, numbered by their step."""
    marks = timer.marks
    marks = marks.where(marks.number % burst == (0 if is_last else 1) % burst)
    return Marks(marks.thread, marks.node, (marks.number - 1) // burst + 1, marks.start, marks.end)


class Bounds:
    """Between the last call of one step and the first of the next there is a gap, in which the
    program may do most of its work. That belongs to the next step if it also comes before the first
    step, and to the same step if it also comes after the last. If it does both, it is the step."""

    def __init__(
        self, profile: Profile, axis: Axis, thread: int, course: Course, rhythm: Rhythm
    ) -> None:
        self._course, self._count = course, rhythm.count
        self._period = int(axis.extents.sampling_period[thread])
        self._life = int(axis.extents.start[thread]), int(axis.extents.end[thread])
        self.first_timer = rhythm.timers[0]
        self.last_timer = max(rhythm.timers, key=lambda timer: timer.marks.end[0])
        self._first = _at_every_step(self.first_timer, rhythm.burst, False)
        self._last = _at_every_step(self.last_timer, rhythm.burst, True)
        self._start, self._end = (
            self._time(self._first, "start", 1),
            self._time(self._last, "end", self._count),
        )
        # The stays of a gap's work are known by their call paths.
        targets, stays = axis.plan.targets, course.stays
        self._paths = targets.path[stays.node]
        in_loop = (stays.start >= self._start) & (stays.end <= self._end)
        self._is_the_loops = np.isin(self._paths, self._paths[in_loop]) | (self._paths < 0)
        self.head, self.tail = self._head(), self._tail()
        self.has_both_gaps = self._take_both_gaps(self._in_gaps_work(profile, rhythm, in_loop))

    def _in_gaps_work(self, profile: Profile, rhythm: Rhythm, in_loop: Flags) -> Flags:
        """Which stays are in the one call that fills the gaps, if there is one."""
        stays, forest = self._course.stays, profile.paths.forest
        own = np.zeros(len(profile.paths))
        own[[timer.path for timer in rhythm.members]] = 1
        in_gap = in_loop & (self._paths >= 0) & (forest.outermost(own > 0)[self._paths] < 0)
        lengths = (stays.end - stays.start)[in_gap]
        below = forest.summed_up(sum_by(self._paths[in_gap], lengths, len(own)))
        fills = (below > _NEARLY_ALL * lengths.sum()) & (forest.summed_up(own) == 0)
        return np.concatenate([forest.outermost(fills) >= 0, [False]])[self._paths]

    def _take_both_gaps(self, in_work: Flags) -> bool:
        """If that work was done once before the first call and once after the last. Work that only
        has the call in its middle comes to one gap there, and not to two."""
        stays = self._course.stays.where(in_work)
        is_before, is_after = stays.end < self._start, stays.end > self._end
        if not (is_before.any() and is_after.any()):
            return False
        lengths = stays.end - stays.start
        before, after = lengths[is_before].sum(), lengths[is_after].sum()
        one_gap = (lengths.sum() - before - after) / max(self._count - 1, 1)
        # A sample is taken at the end of its stay, so the work surely lasted for so long.
        surely = (self._start - stays.end[0]) + (stays.end[-1] - self._end)
        is_too_long = max(before, after) > _LONGEST_OUTER_GAP * one_gap + self._period
        if surely <= one_gap or before + after < _NEARER_TWO * one_gap or is_too_long:
            return False
        self.head = max(self.head, self._start - int(stays.end[0]))
        self.tail = max(self.tail, int(stays.end[-1]) - self._end)
        return True

    def _time(self, marks: Marks, side: str, number: int) -> int:
        """Outside the marks, calls are taken to go on at the rate of the nearest ones."""
        times, numbers = getattr(marks, side), marks.number
        if len(marks) > 1 and not numbers[0] <= number <= numbers[-1]:
            near, next_one = (0, 1) if number < numbers[0] else (-1, -2)
            rate = (times[next_one] - times[near]) / (numbers[next_one] - numbers[near])
            return int(np.clip(times[near] + rate * (number - numbers[near]), *self._life))
        return int(np.interp(number, numbers, times))

    def _usual_gap(self, steps: range) -> int:
        gaps = [
            self._time(self._first, "start", step + 1) - self._time(self._last, "end", step)
            for step in steps
            if 1 <= step < self._count
        ]
        return max(int(np.median(gaps)), 0) if gaps else 0

    def _outer_gap(self, usual: int, room: int, of_the_loop: int) -> int:
        """Samples cannot tell a short gap, which is then taken to be like the others."""
        if usual < 2 * self._period:
            return min(usual, room)
        return max(min(of_the_loop, room, _LONGEST_OUTER_GAP * usual), 0)

    def _head(self) -> int:
        stays, marks = self._course.stays, self._course.marks
        room = self._start - int(marks.end[marks.end <= self._start].max(initial=self._life[0]))
        foreign = stays.end[~self._is_the_loops & (stays.end <= self._start)]
        of_the_loop = self._start - int(foreign.max(initial=self._life[0]))
        return self._outer_gap(self._usual_gap(range(1, _FEW)), room, of_the_loop)

    def _tail(self) -> int:
        stays, marks = self._course.stays, self._course.marks
        room = int(marks.start[marks.start >= self._end].min(initial=self._life[1])) - self._end
        foreign = stays.start[~self._is_the_loops & (stays.end > self._end)]
        of_the_loop = int(foreign.min(initial=self._life[1])) - self._end
        return self._outer_gap(
            self._usual_gap(range(self._count - _FEW, self._count)), room, of_the_loop
        )

    def ends(self, place: Place) -> tuple[Ints, Ints]:
        """The numbers of some steps, and their ends."""
        start = self._start if place == Place.START else self._start - self.head
        end = self._end if place == Place.END else self._end + self.tail
        count = self._count + 1 if place == Place.BETWEEN else self._count
        if place == Place.START:
            numbers, times = self._first.number - 1, self._first.start
        else:
            numbers, times = self._last.number, self._last.end
        is_inner = (numbers > 0) & (numbers < count)
        ends = np.maximum.accumulate(np.concatenate([[start], times[is_inner], [end]]))
        return np.concatenate([[0], numbers[is_inner], [count]]), ends
