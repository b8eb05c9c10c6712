"""One thread's raw nodes as named call paths, with its samples worked into its timers.

A timer knows exactly how long it was the innermost one. Of that, the wait for a core goes to a row
of its own, and the time blocked goes below the calls that blocked. The rest is shared among the
samples taken under it, by their weight. So the parts always add up to the whole.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from taucmd.data import libraries
from taucmd.data.profile import (
    CORE_WAIT,
    OFF_CPU,
    OPENMP_IDLE,
    OPENMP_WAIT_GROUP,
    Function,
    Line,
    Site,
)
from taucmd.finishing import absences
from taucmd.finishing.absences import Block
from taucmd.finishing.places import Place, Places
from taucmd.finishing.raw import ESTIMATED, FRAMES, Kind, Node

_FEWEST_DUE = 15  # samples, for their absence to be more than chance

Counts = Sequence[float]


class _Sample(NamedTuple):
    place: Place
    number: int
    weights: Counts  # ticks, then counters


def _accumulate(entry: list[float], *values: float) -> None:
    for index, value in enumerate(values):
        entry[index] += value


class ThreadTree:
    """`values`, `line_values` and `work_values` map a path, a line or a part of a parallel region
    to its calls, its exclusive ticks, and its exclusive count of each counter. `line_callees` has
    what a line's callees add to those."""

    def __init__(
        self, places: Places, end_ticks: int, counters: int, compensate: bool, call_sites: bool
    ) -> None:
        self.places, self._thread, self._process = places, places.thread, places.process
        self._counters, self._call_sites = counters, call_sites
        self.values: defaultdict[int, list[float]] = defaultdict(lambda: [0] * (2 + counters))
        self.line_values, self.line_callees = self.values.copy(), self.values.copy()
        self.work_values = self.values.copy()
        # In ticks: its whole life, the part that it was blocked, and that part with no known call.
        self.life = end_ticks - self._thread.start_ticks
        self.blocked = self.blocked_unseen = 0.0
        self.missed = 0.0  # ticks outside all timers that had far fewer samples than were due
        if self._thread.last_ticks < (released := self._thread.released_ticks) < end_ticks:
            idle = places.child(places.root, Function(OPENMP_IDLE, group=OPENMP_WAIT_GROUP))
            self._add(idle, 1, end_ticks - released)
            end_ticks = released
        self._ticks = self._ticks_of_timers(end_ticks, compensate)
        waits = set(filter(self._is_wait, self._ticks))
        self._core_waits = absences.core_waits(places, self._ticks, waits)
        self.core_wait = sum(self._core_waits.values())
        self._fill(absences.blocks(places, end_ticks))

    def core_wait_within(self, mpi_window: int) -> float:
        """The part of `core_wait` between MPI's start and its end, which are that far apart."""
        places = self.places
        between = [
            t for t in self._ticks if not places.function_at(places.of(t)).starts_or_ends_mpi
        ]
        whole = sum(self._ticks[timer] for timer in between)
        waited = sum(self._core_waits[timer] for timer in between)
        return waited * min(1, mpi_window / whole) if whole else 0

    def _is_wait(self, timer: int) -> bool:
        return self._thread.nodes[timer].kind == Kind.LIBRARY or bool(
            self.places.of(timer).in_runtime
        )

    def _ticks_of_timers(self, end_ticks: int, compensate: bool) -> dict[int, float]:
        thread, places = self._thread, self.places.by_node
        cost = self._cost_of_timing() if compensate else Counter()
        ticks: dict[int, float] = {
            address: max(0, thread.nodes[address].ticks - cost[address])
            for address, place in places.items()
            if place.timer == address
        }
        # If the file lost the open timer's node, its time at least stays in the total.
        current = thread.current if thread.current in ticks else thread.root
        ticks[current] += max(0, end_ticks - thread.last_ticks)
        return ticks

    def _cost_of_timing(self) -> Counter[int]:
        """For each timer, its ticks that went to the hooks of its own calls and of its callees'."""
        inside, outside = self._process.call_cost()
        cost: Counter[int] = Counter()
        for address, place in self.places.by_node.items():
            if place.timer == address and (node := self._thread.nodes[address]).parent:
                cost[address] += node.calls * inside
                cost[self.places.of(node.parent).timer] += node.calls * outside
        return cost

    def _add(self, place: Place, calls: int, *values: float) -> None:
        _accumulate(self.values[place.path], calls, *values)

    def _add_sampled(self, place: Place, samples: int, *values: float) -> None:
        self._add(place, 0, *values)
        _accumulate(self.line_values[self._line(place, True)], samples, *values)
        if place.work and self.places.function_at(place).is_code:
            _accumulate(
                self.work_values[self.places.tables.shared_work[place.work]], samples, *values
            )

    def _line(self, place: Place, sampled: bool) -> int:
        resolution = self.places.tables.resolution if sampled else "line"
        file = place.file if resolution != "function" else ""
        number = place.line if resolution == "line" else 0
        is_elsewhere = place.site != Site(place.function, place.file, place.line)
        site = place.site if is_elsewhere and resolution == "line" else None
        if site and not sampled:  # a timed call is known by the line that made it
            file, number, site = site.file, site.line, None
        return self.places.tables.lines[
            Line(place.path, place.function, file, number, sampled, site)
        ]

    def _counts(self, address: int) -> Counts:
        return self._thread.counts.get(address, (0,) * self._counters)[: self._counters]

    def _samples(self) -> defaultdict[int, list[_Sample]]:
        samples: defaultdict[int, list[_Sample]] = defaultdict(list)
        for address, place in self.places.by_node.items():
            node = self._thread.nodes[address]
            if node.kind not in FRAMES or not node.ticks or self._is_the_wait_itself(place):
                continue
            if place.in_runtime and self.places.times_constructs:
                continue  # These are mostly waits for locks, which have their timers.
            if place.in_runtime:
                place = self.places.child(place, place.in_runtime)
            weights = (node.ticks, *self._counts(address))
            samples[place.timer].append(_Sample(place, node.calls, weights))
        return samples

    def _is_the_wait_itself(self, place: Place) -> bool:
        """And not a task that ran inside it."""
        is_in_task = not place.in_runtime and place.path != self.places.of(place.timer).path
        return self._is_wait(place.timer) and not is_in_task

    def _fill(self, blocks: defaultdict[int, list[Block]]) -> None:
        thread, samples = self._thread, self._samples()
        counted: defaultdict[int, list[float]] = defaultdict(lambda: [0] * self._counters)
        for address, place in self.places.by_node.items() if self._counters else ():
            _accumulate(counted[place.timer], *self._counts(address))
        own: dict[int, Counts] = {}
        for address, whole in self._ticks.items():
            place, node = self.places.of(address), thread.nodes[address]
            calls = 0 if place.dissolved else node.calls
            self._add(place, 1 if address == thread.root else calls, 0)
            ticks = max(0, whole - self._core_waits[address])
            own[address] = ticks, *counted[address]
            on_cpu = ticks - self._add_blocks(blocks[address], ticks), *counted[address]
            if self._is_wait(address) and not place.dissolved:
                self._fill_wait(place, node, on_cpu, samples[address])
            else:
                self._share_out(self._unsampled(place, node), on_cpu, samples[address])
            if address == thread.root and self._has_too_few(samples[address], on_cpu[0]):
                self.missed = on_cpu[0]
        if self.core_wait:
            place = self.places.child(self.places.root, Function(CORE_WAIT))
            self._add_sampled(place, 0, self.core_wait)
        if self._call_sites:
            self._split_by_site(own)

    def _has_too_few(self, samples: list[_Sample], ticks: float) -> bool:
        period = self._process.sampling_period
        if not period:
            return False
        due = ticks * self._process.seconds_per_tick / period
        return due >= _FEWEST_DUE and sum(sample.number for sample in samples) < due / 4

    def _add_blocks(self, blocks: list[Block], room: float) -> float:
        """Returns the ticks that they have taken of their timer's, which has `room`."""
        taken = 0.0
        for place, ticks in blocks:
            ticks = min(ticks, room - taken)
            self.blocked += ticks
            is_timer = place is self.places.of(place.timer)
            if self._is_the_wait_itself(place) and not place.dissolved:
                continue
            if is_timer:
                self.blocked_unseen += ticks
            if ticks > 0:
                row = self.places.child(place, place.in_runtime or Function(OFF_CPU))
                self._add_sampled(row._replace(site=None) if is_timer else row, 0, ticks)
                taken += ticks
        return taken

    def _fill_wait(self, place: Place, node: Node, whole: Counts, samples: list[_Sample]) -> None:
        """A wait's samples are those of the tasks that ran in it. It keeps what they leave."""
        in_tasks = [
            min(value, sum(sample.weights[index] for sample in samples))
            for index, value in enumerate(whole)
        ]
        self._share_out(place, in_tasks, samples)
        rest = [value - taken for value, taken in zip(whole, in_tasks, strict=True)]
        self._add(place, 0, *rest)
        _accumulate(self.line_values[self._line(place, False)], node.calls, *rest)
        period = self._process.sampling_period
        if node.flags & ESTIMATED and period:  # So that it is known to have a sampling error.
            count = max(1, round(rest[0] * self._process.seconds_per_tick / period))
            nowhere = place._replace(file="", line=0, site=None)
            _accumulate(self.line_values[self._line(nowhere, True)], count, *rest)

    def _split_by_site(self, own: dict[int, Counts]) -> None:
        callees: defaultdict[int, list[float]] = defaultdict(lambda: [0] * (1 + self._counters))
        for address in reversed(own):  # the deepest first
            place, node = self.places.of(address), self._thread.nodes[address]
            site = self.places.of(node.parent)
            _accumulate(below := callees[site.timer], *callees[address])
            _accumulate(below, *own[address])
            if node.parent and not self._is_wait(address) and site.line and not place.dissolved:
                line = self._line(place._replace(file=site.file, line=site.line, site=None), False)
                _accumulate(self.line_values[line], node.calls, *own[address])
                _accumulate(self.line_callees[line], 0, *callees[address])

    def _unsampled(self, place: Place, node: Node) -> Place:
        """A thread that had no sample is at least known by the routine that it started in."""
        if node.kind != Kind.ROOT or not node.address or not (stack := self.places.stack(node)):
            return place
        routine = stack[0].function
        if libraries.is_openmp_runtime(routine):
            routine = libraries.openmp_activity(routine)
        return self.places.child(place, routine) if self.places.tables.keeps(routine) else place

    def _share_out(self, timer: Place, on_cpu: Counts, samples: list[_Sample]) -> None:
        sums = [sum(sample.weights[index] for sample in samples) for index in range(len(on_cpu))]
        scales = [value / whole if whole else 0 for value, whole in zip(on_cpu, sums, strict=True)]
        for place, count, weights in samples:
            shares = (weight * scale for weight, scale in zip(weights, scales, strict=True))
            self._add_sampled(place, count, *shares)
        if not all(sums):
            unsampled = (0 if whole else value for value, whole in zip(on_cpu, sums, strict=True))
            self._add(timer, 0, *unsampled)
