"""Which of a thread's calls recur together, and whether they do so steadily."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from taucmd.analysis.timers import Timer
from taucmd.data.columns import Floats, Ints
from taucmd.data.functions import Role
from taucmd.data.profile import Profile

FEWEST_STEPS = 4

_SHORTEST_STEP_NS = 5_000
_SIMILAR, _MOSTLY = 2, 2 / 3  # So many steps are within this factor of the one before.
_FEWEST_IF_DISTURBED, _MOST_SCATTER = 24, 0.42
_FLOOR, _NEAR, _UNDISTURBED = 0.1, 1.2, 1 / 3  # So many steps are near that quantile.
_LONGEST_BURST, _BURST_SHARE = 32, 0.01


def _is_regular(gaps: Floats | Ints) -> bool:
    lengths = np.maximum(gaps, 1)
    ratios = lengths[1:] / lengths[:-1]
    return bool(np.mean((ratios <= _SIMILAR) & (ratios >= 1 / _SIMILAR)) >= _MOSTLY)


def _was_only_disturbed(gaps: Floats | Ints) -> bool:
    """A busy machine lengthens some of many equal steps, or jolts them all by its time slices.
    Calls at random times have no such floor, and scatter by as much as their mean."""
    if len(gaps) < _FEWEST_IF_DISTURBED:
        return False
    floor = np.quantile(gaps, _FLOOR)
    has_floor = floor >= _FLOOR * gaps.mean() and np.mean(gaps <= _NEAR * floor) >= _UNDISTURBED
    return bool(has_floor or gaps.std() <= _MOST_SCATTER * gaps.mean())


def _burst(timers: list[Timer], are_mpi: bool) -> int:
    """How many of their calls come together in each step, as those of a halo exchange do."""
    if not timers[0].has_every_call:
        return 1
    starts = timers[0].marks.start
    gaps = np.diff(starts)
    if are_mpi:  # A wait for another rank can be as long as the work between two steps.
        lengths = [each.marks.end - each.marks.start for each in timers if each.has_every_call]
        gaps = np.maximum(gaps - np.sum(lengths, axis=0)[:-1], 0)
    for size in range(2, _LONGEST_BURST + 1):
        if len(starts) % size or len(starts) < FEWEST_STEPS * size:
            continue
        table = gaps[: len(starts) - size].reshape(-1, size)
        within, between = table[:, :-1].max(axis=1), table[:, -1]
        is_tight = np.median(within) < _BURST_SHARE * np.median(between)
        is_apart = np.mean(between > within) > 0.9 and 2 * between.sum() > table.sum()
        if is_tight or (is_apart and not _is_regular(gaps) and not _is_regular(np.diff(starts))):
            return size
    return 1


@dataclass(frozen=True)
class Rhythm:
    """Timers that are called equally often, in one loop."""

    timers: list[Timer]  # that give the times of its steps, in the order of their first calls
    members: list[Timer]  # all, with and without marks
    burst: int = 1  # their calls in each step
    is_named: bool = False  # It is that of a range which takes most of each step.
    outer: Timer | None = None  # one around them that is called again too, such as a solver

    @property
    def count(self) -> int:
        return self.timers[0].calls // self.burst

    @cached_property
    def span(self) -> float:
        return max(timer.span for timer in self.timers)

    @property
    def is_slow_enough(self) -> bool:
        return self.span >= _SHORTEST_STEP_NS * self.count

    @cached_property
    def is_steady(self) -> bool:
        """Steps that the program names are steps however uneven, as an adaptive solver's are."""
        starts = self.timers[0].marks.start[:: self.burst]
        if len(starts) < FEWEST_STEPS:
            return False
        return self.is_named or _is_regular(np.diff(starts)) or _was_only_disturbed(np.diff(starts))


def _is_range(profile: Profile, timer: Timer) -> bool:
    return profile.functions[timer.function].role == Role.RANGE


def in_step_with(timer: Timer, timers: list[Timer]) -> Rhythm | None:
    """None if none of those timers has marks."""
    equals = [each for each in timers if each.calls == timer.calls]
    marked = [each for each in equals if len(each.marks) > 1]
    if not marked:
        return None
    leader = timer if len(timer.marks) > 1 else max(marked, key=lambda each: each.span)
    start, end = leader.marks.start[0], leader.marks.end[-1]
    near = [each for each in marked if each.marks.start[0] < end and each.marks.end[-1] > start]
    near = sorted(near, key=lambda each: each.marks.start[0]) or [leader]
    return Rhythm(near, near + [each for each in equals if len(each.marks) <= 1])


def rhythms_of(profile: Profile, timers: list[Timer]) -> list[Rhythm]:
    """One for each number of calls."""
    found, by_count = [], dict[int, list[Timer]]()
    for timer in timers:
        by_count.setdefault(timer.calls, []).append(timer)
    for equals in by_count.values():
        if rhythm := in_step_with(max(equals, key=lambda timer: timer.span), equals):
            are_mpi = all(profile.functions[each.function].is_mpi for each in rhythm.timers)
            # The program's own names say more than the calls that it makes beside them.
            ranges = [each for each in rhythm.timers if _is_range(profile, each)]
            kept, is_named = ranges or rhythm.timers, any(each.fills_its_span for each in ranges)
            burst = 1 if is_named else _burst(kept, are_mpi)
            found.append(Rhythm(kept, rhythm.members, burst, is_named))
    return found
