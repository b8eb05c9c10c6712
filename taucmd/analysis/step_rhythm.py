"""Which of a thread's rhythms is that of its time steps.

It is the slowest one that goes on for most of the run, unless that is only something which some
steps do, such as an output or the rebuilding of a list.
"""

from dataclasses import replace

import numpy as np

from taucmd.analysis.rhythms import FEWEST_STEPS, Rhythm, rhythms_of
from taucmd.analysis.timers import Timer, timers_of
from taucmd.data import libraries
from taucmd.data.axis import Axis, Course
from taucmd.data.columns import Flags, sum_by
from taucmd.data.functions import DEVICE_WORK, Role
from taucmd.data.profile import Profile

_LEAST_SHARE = 0.1  # of the thread's life, outside MPI's start and end
_NEAR_LONGEST = 0.7  # Of two rhythms in one loop, the slower can miss its start or end.
_FEWEST_BETWEEN_OUTPUTS = 4
_MOST_TRIED = 16
_NOT_THE_PROGRAMS = (Role.ROOT, Role.OPENMP_IDLE, Role.OPENMP_RUNTIME, Role.CORE_WAIT)


def _stride(slower: Rhythm, faster: Rhythm) -> int:
    """How many of the faster one's steps lie between two of the slower one's. 0 if that varies."""
    marks, others = slower.timers[0].marks, faster.timers[0].marks
    reached = np.interp(marks.start[:: slower.burst], others.start, others.number) / faster.burst
    strides = np.diff(marks.number[:: slower.burst]) / slower.burst
    between = (np.diff(reached) / strides)[1:-1]
    if not len(between):
        return 0
    usual = float(np.median(between))
    return round(usual) if (np.abs(between - usual) <= 0.5 + 0.02 * usual).all() else 0


def _is_spread_over(slower: Rhythm, faster: Rhythm) -> bool:
    """Whether its calls come in every quarter of the time between two of the slower one's."""
    marks, times = slower.timers[0].marks, faster.timers[0].marks.start
    times = times[(times > marks.start[0]) & (times < marks.start[-1])]
    phases = np.interp(times, marks.start, (marks.number - 1) / slower.burst) % 1
    return bool(np.histogram(phases, 4, (0, 1))[0].min() > _LEAST_SHARE * len(times))


class _Loops:
    """Tells from their call paths and counts how two rhythms are related."""

    def __init__(self, profile: Profile, axis: Axis, course: Course, rhythms: list[Rhythm]) -> None:
        self._parent = profile.paths.parent
        paths = axis.plan.targets.path[course.stays.node]
        samples = sum_by(paths[paths >= 0], course.stays.samples[paths >= 0], len(profile.paths))
        below = profile.paths.forest.summed_up(samples[:, None])[:, 0]
        self._may_have_the_loop = below >= _LEAST_SHARE * samples.sum()
        self._sizes = {rhythm.timers[0].calls: len(rhythm.members) for rhythm in rhythms}
        self._homes: dict[int, set[int]] = {}

    def _callers(self, timer: Timer) -> set[int]:
        found, path = set(), timer.path
        while (path := int(self._parent[path])) >= 0:
            found.add(path)
        return found

    def _home(self, rhythm: Rhythm) -> set[int]:
        """The call paths that its loop may be in: those around all of its calls, but for a mere
        wrapper of them."""
        key = rhythm.timers[0].node
        if key not in self._homes:
            around = set.intersection(*map(self._callers, rhythm.members))
            self._homes[key] = {path for path in around if self._may_have_the_loop[path]}
        return self._homes[key]

    def is_part_of(self, slower: Rhythm, faster: Rhythm) -> bool:
        """Whether the slower is more like something that some steps do than a loop around them."""
        home, size, own_size = self._home(faster), len(faster.members), len(slower.members)
        around = self._callers(faster.timers[0])
        if faster.count <= slower.count + 1 or any(each.path in around for each in slower.members):
            return False
        stride = _stride(slower, faster)
        if not all(home <= self._callers(each) for each in slower.timers):
            return size >= own_size and stride >= _FEWEST_BETWEEN_OUTPUTS
        if faster.count < 2 * slower.count:
            return size > own_size
        # The two branches of an `if` add up to the steps.
        if self._sizes.get(faster.count - slower.count, size) < size:
            return True
        return 2 * size >= own_size and stride >= _FEWEST_BETWEEN_OUTPUTS


def _chosen(loops: _Loops, steady: list[Rhythm], uneven: list[Rhythm]) -> Rhythm:
    """A steady output also vouches for the steps that it is part of, which a busy machine can make
    uneven."""
    rivals = list(steady)
    for rhythm in steady:
        wholes = [r for r in uneven if loops.is_part_of(rhythm, r) and _is_spread_over(rhythm, r)]
        if wholes:
            rivals.append(max(wholes, key=lambda each: len(each.members)))
    rivals.sort(key=lambda rhythm: rhythm.count)
    slowest = next(r for r in rivals if not any(loops.is_part_of(r, other) for other in rivals))
    # A call that the first or the last step leaves out does not make the steps fewer.
    alike = (rhythm for rhythm in rivals if 0 <= rhythm.count - slowest.count <= 1)
    return max(alike, key=lambda rhythm: (rhythm.is_named, len(rhythm.members), rhythm.count))


def _counted_loops(loops: _Loops, uneven: list[Rhythm]) -> list[Rhythm]:
    """Those in which something is done every so many steps. That is a rhythm at any pace."""
    slowest = sorted(uneven, key=lambda rhythm: rhythm.count)[:_MOST_TRIED]
    return [
        faster
        for faster in slowest
        if any(
            loops.is_part_of(slower, faster)
            and _stride(slower, faster) >= _FEWEST_BETWEEN_OUTPUTS
            and _is_spread_over(slower, faster)
            for slower in slowest
        )
    ]


def _outer_timer(axis: Axis, rhythm: Rhythm, timers: list[Timer]) -> Timer | None:
    by_node, found = {timer.node: timer for timer in timers}, None
    node = rhythm.timers[0].node
    while (node := int(axis.plan.targets.caller[node])) >= 0:
        timer = by_node.get(node)
        if timer and 1 < timer.calls < rhythm.count and timer.has_every_call:
            found = timer
    return found


def _life(axis: Axis, thread: int) -> int:
    extents = axis.extents
    if extents.mpi_start[thread] >= 0:
        return int(extents.mpi_end[thread] - extents.mpi_start[thread])
    return int(extents.end[thread] - extents.start[thread])


def _without_bookkeeping(profile: Profile, timers: list[Timer]) -> list[Timer]:
    """Without the calls to a device that start no work: its runtime makes many at a pace of its
    own. They stay where a long run has kept their marks alone for a rhythm."""
    roles = profile.roles[profile.paths.function]
    is_work = np.isin(roles, list(DEVICE_WORK))
    is_bookkeeping: Flags = (roles == Role.DEVICE_CALL) & is_work.any()
    is_bookkeeping[profile.paths.parent[is_work]] = False
    others = [timer for timer in timers if not is_bookkeeping[timer.path]]
    unmarked = {each.calls for each in others} - {each.calls for each in others if each.marks}
    return others + [
        each for each in timers if is_bookkeeping[each.path] and each.calls in unmarked
    ]


def steady_rhythms(profile: Profile, axis: Axis, thread: int, course: Course) -> list[Rhythm]:
    """Those that go on for much of the run. That of the steps is the first."""
    timers = timers_of(profile, axis, course)
    signs = [
        timer
        for timer in timers
        if timer.calls >= FEWEST_STEPS
        and profile.functions[timer.function].role not in _NOT_THE_PROGRAMS
        and not libraries.is_poll(profile.functions[timer.function])
    ]
    signs = _without_bookkeeping(profile, signs)
    rhythms, least = rhythms_of(profile, signs), _LEAST_SHARE * _life(axis, thread)
    lasting = [each for each in rhythms if each.span >= least and each.is_slow_enough]
    steady = sorted((each for each in lasting if each.is_steady), key=lambda each: each.count)
    loops = _Loops(profile, axis, course, rhythms)
    if not (steady := steady or _counted_loops(loops, lasting)):
        return []
    near_longest = _NEAR_LONGEST * max(each.span for each in steady)
    chosen = _chosen(
        loops,
        [each for each in steady if each.span >= near_longest],
        [each for each in lasting if each.span >= near_longest and not each.is_steady],
    )
    others = {each.count: each for each in reversed(steady) if abs(each.count - chosen.count) > 1}
    return [replace(chosen, outer=_outer_timer(axis, chosen, timers)), *reversed(others.values())]
