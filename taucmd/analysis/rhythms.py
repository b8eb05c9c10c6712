"""Which of a thread's calls recur in a rhythm, and which rhythm is that of its time steps."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from taucmd.data.axis import TIME, Axis, Course, Marks
from taucmd.data.columns import Floats, Ints, sum_by
from taucmd.data.functions import Role
from taucmd.data.numbering import run_starts
from taucmd.data.profile import Profile
from taucmd.data.targets import Use

FEWEST_STEPS = 4

_SHORTEST_STEP_NS = 5_000
_LEAST_SHARE = 0.1  # of the thread's life, outside MPI's start and end
_NEAR_LONGEST = 0.7  # Of two rhythms in one loop, the slower can miss its start or end.
_SIMILAR, _MOSTLY = 2, 2 / 3  # So many steps are within this factor of the one before.
_LONGEST_BURST, _BURST_SHARE = 32, 0.01
_FEWEST_BETWEEN_OUTPUTS = 4
_POLLS = ("MPI_Test", "MPI_Iprobe", "MPI_Improbe", "MPI_Request_get_status", "MPI_Parrived")
_NOT_THE_PROGRAMS = (Role.ROOT, Role.OPENMP_IDLE, Role.OPENMP_RUNTIME, Role.CORE_WAIT)


@dataclass(frozen=True)
class Timer:
    """One call path's timer, with the marks that the thread has of it."""

    node: int
    function: int
    calls: int
    marks: Marks

    @property
    def span(self) -> float:
        """From its first call's start to its last call's end."""
        numbers, starts = self.marks.number, self.marks.start
        period = (starts[-1] - starts[0]) / max(numbers[-1] - numbers[0], 1)
        unmarked = numbers[0] - 1 + self.calls - numbers[-1]
        return float(self.marks.end[-1] - starts[0] + period * unmarked)

    @property
    def has_every_call(self) -> bool:
        return len(self.marks) == self.calls


def _is_regular(gaps: Floats | Ints) -> bool:
    lengths = np.maximum(gaps, 1)
    ratios = lengths[1:] / lengths[:-1]
    return bool(np.mean((ratios <= _SIMILAR) & (ratios >= 1 / _SIMILAR)) >= _MOSTLY)


def _burst(timers: list[Timer], are_mpi: bool) -> int:
    """How many of their calls come together in each step, as those of a halo exchange do."""
    if not timers[0].has_every_call:
        return 1
    starts = timers[0].marks.start
    gaps = np.diff(starts)
    if are_mpi:  # A wait for another rank can be as long as the work between two steps.
        ends = np.max([each.marks.end for each in timers if each.has_every_call], axis=0)
        gaps = np.maximum(starts[1:] - ends[:-1], 0)
    for size in range(2, _LONGEST_BURST + 1):
        if len(starts) % size or len(starts) < FEWEST_STEPS * size:
            continue
        table = gaps[: len(starts) - size].reshape(-1, size)
        within, between = table[:, :-1].max(axis=1), table[:, -1]
        is_tight = np.median(within) < _BURST_SHARE * np.median(between)
        if is_tight or (np.mean(between > within) > 0.9 and not _is_regular(gaps)):
            return size
    return 1


@dataclass(frozen=True)
class Rhythm:
    """Timers that are called equally often, in one loop."""

    timers: list[Timer]  # that have marks, in the order of their first calls
    voters: int  # how many there are with and without marks
    burst: int = 1  # their calls in each step
    outer: Timer | None = None  # one around them that is called again too, such as a solver

    @property
    def count(self) -> int:
        return self.timers[0].calls // self.burst

    @cached_property
    def span(self) -> float:
        return max(timer.span for timer in self.timers)

    @cached_property
    def is_steady(self) -> bool:
        starts = self.timers[0].marks.start[:: self.burst]
        is_slow = self.span >= _SHORTEST_STEP_NS * self.count
        return len(starts) >= FEWEST_STEPS and is_slow and _is_regular(np.diff(starts))

    def only_interrupts(self, faster: "Rhythm") -> bool:
        """Whether it is more like an output every so many steps than like a loop around them."""
        every = round(faster.count / self.count)
        if every < _FEWEST_BETWEEN_OUTPUTS or faster.voters < self.voters:
            return False
        marks, others = self.timers[0].marks, faster.timers[0].marks
        reached = np.interp(marks.start[:: self.burst], others.start, others.number) / faster.burst
        strides = np.diff(marks.number[:: self.burst]) / self.burst
        between = (np.diff(reached) / strides)[1:-1]
        return bool((np.abs(between - np.median(between)) <= 0.5 + 0.02 * every).all())


def timers_of(profile: Profile, axis: Axis, course: Course) -> list[Timer]:
    targets, changes, marks = axis.plan.targets, course.changes, course.marks
    nodes, places = np.unique(changes.node, return_inverse=True)
    calls = sum_by(places, changes.calls * (changes.counter == TIME), len(nodes)).astype(np.int64)
    is_timer = (targets.use[nodes] == Use.TIMER) & (targets.is_dissolved[nodes] == 0) & (calls > 0)
    nodes, calls = nodes[is_timer], calls[is_timer]
    firsts = run_starts(marks.node)
    bounds = dict(
        zip(
            marks.node[firsts].tolist(), map(slice, firsts, [*firsts[1:], len(marks)]), strict=False
        )
    )
    functions, none = profile.paths.function[targets.path[nodes]], marks.where(slice(0))
    return [
        Timer(node, function, count, marks.where(bounds[node]) if node in bounds else none)
        for node, function, count in zip(
            nodes.tolist(), functions.tolist(), calls.tolist(), strict=True
        )
    ]


def rhythm_of(timer: Timer, timers: list[Timer]) -> Rhythm | None:
    """That of the timers that keep step with this one. None if none of them has marks."""
    equals = [each for each in timers if each.calls == timer.calls]
    marked = [each for each in equals if len(each.marks) > 1]
    if not marked:
        return None
    leader = timer if len(timer.marks) > 1 else max(marked, key=lambda each: each.span)
    start, end = leader.marks.start[0], leader.marks.end[-1]
    near = [each for each in marked if each.marks.start[0] < end and each.marks.end[-1] > start]
    near.sort(key=lambda each: each.marks.start[0])
    return Rhythm(near or [leader], len(equals) - len(marked) + len(near))


def _is_range(profile: Profile, timer: Timer) -> bool:
    return profile.functions[timer.function].role == Role.RANGE


def _rhythms(profile: Profile, timers: list[Timer]) -> list[Rhythm]:
    found, by_count = [], dict[int, list[Timer]]()
    for timer in timers:
        by_count.setdefault(timer.calls, []).append(timer)
    for equals in by_count.values():
        if rhythm := rhythm_of(max(equals, key=lambda t: t.span if len(t.marks) else -1), equals):
            are_mpi = all(profile.functions[each.function].is_mpi for each in rhythm.timers)
            # The program's own names say more than the calls that it makes beside them.
            kept = [each for each in rhythm.timers if _is_range(profile, each)] or rhythm.timers
            found.append(Rhythm(kept, rhythm.voters, _burst(kept, are_mpi)))
    return found


def _outer_timer(axis: Axis, rhythm: Rhythm, timers: list[Timer]) -> Timer | None:
    by_node, found = {timer.node: timer for timer in timers}, None
    node = rhythm.timers[0].node
    while (node := int(axis.plan.targets.caller[node])) >= 0:
        timer = by_node.get(node)
        if timer and 1 < timer.calls < rhythm.count and timer.has_every_call:
            found = timer
    return found


def steady_rhythms(profile: Profile, axis: Axis, thread: int, course: Course) -> list[Rhythm]:
    """Those that go on for much of the run. That of the steps is the first."""
    all_timers = timers_of(profile, axis, course)
    # A library that has ranges may read the clock at each of them, for a log of its own.
    has_ranges = any(_is_range(profile, timer) for timer in all_timers)
    no_signs = (*_POLLS, "MPI_Wtime") if has_ranges else _POLLS
    timers = [
        timer
        for timer in all_timers
        if timer.calls >= FEWEST_STEPS
        and profile.functions[timer.function].role not in _NOT_THE_PROGRAMS
        and not profile.functions[timer.function].name.startswith(no_signs)
    ]
    extents = axis.extents.where(slice(thread, thread + 1))
    life = (
        extents.mpi_end - extents.mpi_start
        if extents.mpi_start[0] >= 0
        else extents.end - extents.start
    )[0]
    steady = [r for r in _rhythms(profile, timers) if r.span >= _LEAST_SHARE * life and r.is_steady]
    if not steady:
        return []
    longest = max(rhythm.span for rhythm in steady)
    rivals = sorted((r for r in steady if r.span >= _NEAR_LONGEST * longest), key=lambda r: r.count)
    chosen = next(r for r in rivals if not any(r.only_interrupts(other) for other in rivals))
    # A call that the first or the last step leaves out does not make the steps fewer.
    alike = (rhythm for rhythm in rivals if 0 <= rhythm.count - chosen.count <= 1)
    chosen = max(alike, key=lambda rhythm: (rhythm.voters, rhythm.count))
    return [
        replace(chosen, outer=_outer_timer(axis, chosen, all_timers)),
        *(r for r in sorted(steady, key=lambda r: r.count) if abs(r.count - chosen.count) > 1),
    ]
