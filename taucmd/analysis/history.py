"""The time of one command over a line of commits, and what changed it."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from taucmd.analysis import causes
from taucmd.analysis.causes import Shift
from taucmd.analysis.change_points import ChangePoint, Course, course_of
from taucmd.analysis.runs import Run, by_name, common_names
from taucmd.analysis.sequential import Ratio
from taucmd.data.commits import Commit

ANOTHER_COMMAND = "ran another command"  # a reason to leave a trial out
NEGLIGIBLE = 0.01  # A smaller change is not marked, though the gate counts it.
_LEAST_SHOWN = 0.0005  # seconds of a function in the mean commit
_WITNESSES = 5  # commits on each side of a change, whose functions are compared
_MOST_REPEATS_READ = 5  # of a commit


@dataclass(frozen=True)
class Point:
    """A commit that has trials."""

    commit: Commit
    depth: int  # its place in the line, in which commits without trials count too
    trials: dict[int, float]  # the seconds of each, by its number

    @property
    def seconds(self) -> float:
        return statistics.median(self.trials.values())

    def typical_trials(self, most: int) -> list[int]:
        """Those nearest to its median."""
        return sorted(self.trials, key=lambda trial: abs(self.trials[trial] - self.seconds))[:most]


@dataclass(frozen=True)
class Change:
    """It lies after `before`, and up to `after`."""

    before: Point
    after: Point
    figures: ChangePoint
    shift: Shift

    @property
    def commits(self) -> int:
        return self.after.depth - self.before.depth


@dataclass(frozen=True)
class History:
    command: list[str]
    prefix: str  # of its trials' numbers on a command line, if their experiment is not selected
    points: list[Point]  # the oldest first
    course: Course
    changes: list[Change]
    functions: dict[Commit, dict[str, float]]  # exclusive seconds, of the commits that were read
    left_out: dict[str, list[int]]  # trials' numbers, by the reason
    same_program: str | None  # an executable in the checkout that no commit has changed

    @property
    def is_judged(self) -> bool:
        return self.course.noise is not None

    @property
    def fastest_before(self) -> int:
        """Of the commits before the newest, the last at the lowest level."""
        levels = self.course.levels[:-1]
        return min(reversed(range(len(levels))), key=levels.__getitem__)

    @property
    def percent_measured(self) -> float:
        """By which the newest median, with all its noise, is above that level."""
        return 100 * (self.points[-1].seconds / self.course.levels[self.fastest_before] - 1)

    def top_functions(self, count: int) -> list[str]:
        """The causes of changes come first."""
        totals: Counter[str] = Counter()
        for functions in self.functions.values():
            totals.update(functions)
        largest = sorted(self.changes, key=lambda each: -abs(each.figures.ratio.value - 1))
        blamed = [each.shift.causes[0].name for each in largest if each.shift.causes]
        names = [name for name in blamed if name in totals]
        least = _LEAST_SHOWN * len(self.functions)
        names += (name for name, seconds in totals.most_common() if seconds >= least)
        return [*dict.fromkeys(names)][:count]


def _witnesses(course: Course, at: int) -> tuple[list[int], list[int]]:
    """The commits just before that change and just after it, short of other steps."""
    own = course.changes[at]
    steps = [each for each in course.changes if each is not own and not each.is_drift]
    first = max([0, *(each.end for each in steps if each.end <= own.start)])
    last = min([len(course.levels) - 1, *(each.start for each in steps if each.start >= own.end)])
    inside = (own.end - own.start) // 4 if own.is_drift else 0  # A drift may reach the ends.
    before = [i for i in range(first, own.start + inside + 1) if i not in course.strays]
    after = [i for i in range(own.end - inside, last + 1) if i not in course.strays]
    return before[-_WITNESSES:], after[:_WITNESSES]


def _change(points: list[Point], course: Course, at: int, read: Callable[[int], Run]) -> Change:
    own, sides = course.changes[at], _witnesses(course, at)
    before, after = (
        [read(trial) for i in side for trial in points[i].typical_trials(_MOST_REPEATS_READ)]
        for side in sides
    )
    was, now = (statistics.geometric_mean(course.levels[i] for i in side) for side in sides)
    # Between these commits it can be less than all of a drift. It is as uncertain as the whole.
    low, high = (now / was * end / own.ratio.value for end in own.ratio.interval or (0, math.inf))
    shift = causes.shift(before, after, Ratio(now / was, (low, high)), side_by_side=False)
    return Change(points[own.start], points[own.end], own, shift)


def functions_of(
    points: Sequence[Point], read: Callable[[int], Run]
) -> dict[Commit, dict[str, float]]:
    """For each commit, the mean of the one or two runs that give its median."""
    chosen = {point.commit: point.typical_trials(2 - len(point.trials) % 2) for point in points}
    runs = [(commit, read(trial)) for commit, trials in chosen.items() for trial in trials]
    found: dict[Commit, dict[str, float]] = {commit: {} for commit in chosen}
    for (commit, run), names in zip(runs, common_names([run for _, run in runs]), strict=True):
        for name, seconds in by_name(run.functions or {}, names).items():
            found[commit][name] = found[commit].get(name, 0) + seconds / len(chosen[commit])
    return found


def changes_in(points: list[Point], read: Callable[[int], Run]) -> tuple[Course, list[Change]]:
    """`read` loads a trial by its number."""
    course = course_of([list(point.trials.values()) for point in points])
    sizes = (abs(each.ratio.value - 1) for each in course.changes)
    marked = (at for at, size in enumerate(sizes) if size >= NEGLIGIBLE)
    return course, [_change(points, course, at, read) for at in marked]


def worth_showing(points: list[Point], changes: list[Change], limit: int) -> list[Point]:
    """The newest commit, the ends of the latest changes, the oldest commit, and then the latest."""
    ends = (point for change in reversed(changes) for point in (change.after, change.before))
    in_turn = dict.fromkeys(p.commit for p in (points[-1], *ends, points[0], *reversed(points)))
    chosen = set([*in_turn][: limit or None])
    return [point for point in points if point.commit in chosen]
