"""What memory a loop goes through, and how fast, from the snapshots that fell in it."""

import math
import statistics
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import cycle, pairwise
from typing import NamedTuple

import numpy as np

from taucmd.binary.machine.formulas import Formula
from taucmd.binary.machine.passes import UNSEEN
from taucmd.data.code import Memory
from taucmd.finishing.loops.routines import Routine
from taucmd.finishing.loops.shape import Shape
from taucmd.finishing.loops.snapshots import Moment, Snapshot

_LINE = 64  # bytes that a cache fetches at once
_FEWEST = 6  # snapshots behind a figure
_FEWEST_ADDRESSES = 15  # behind a footprint, which can then still be off by half
_FEWEST_PASSES, _AGREEMENT, _MOST_OF_THEM = 16, 1.3, 0.6
_WAITED_FOR = 0.15  # of the samples
_TURNS_BACK = 0.15  # of the snapshots
_MOST_INSTRUCTIONS = 4e10  # a second, of any processor
_SMALLEST_PAGE = 4096
_LONGEST_FAULT = 2e-5  # seconds, in a virtual machine; the rest of the kernel's time is other work
_WASTEFUL = 0.25  # of a line: a stream that uses no more of it is strided


class _Array(NamedTuple):
    """Accesses that move together, near each other."""

    address: Formula
    stride: int
    places: list[int]
    used: int  # bytes of each stride
    ways: int  # 2 if it is both read and written
    steps: int  # that a stride is made of: more than 1 if the compiler unrolled the loop

    @property
    def step(self) -> int:
        return abs(self.stride) // self.steps

    @property
    def is_wasteful(self) -> bool:
        used = self.used / self.steps
        return self.step >= _LINE and used <= _WASTEFUL * min(self.step, 2 * _LINE)


def _even_steps(offsets: set[int], stride: int) -> int:
    """How many there are, if they are spread evenly over a stride."""
    ordered = sorted({offset % stride for offset in offsets})
    is_even = all((b - a) * len(ordered) == stride for a, b in pairwise(ordered))
    return len(ordered) if is_even else 1


class _Pace(NamedTuple):
    strides_a_second: float
    is_of_every_pass: bool  # else the loop may go over the same addresses several times


def _value(formula: Formula, moment: Moment, unknown: int | None) -> int | None:
    """A value that the snapshot lacks counts as `unknown`."""
    values = {}
    for name in formula.names:
        value = None if name.startswith(UNSEEN) else moment.value_of(name)
        if (value := unknown if value is None else value) is not None:
            values[name] = value
    return formula.value(values)


def _stride(formula: Formula, snapshots: list[Snapshot]) -> int | None:
    if not formula.names:
        return formula.constant
    values = [v for each in snapshots if (v := _value(formula, each.first, None)) is not None]
    if not values:
        return None
    # A 32-bit register that counts down looks like a large number.
    stride = statistics.mode(values)
    return stride if abs(stride) < 1 << 30 else None


def _arrays(shape: Shape, snapshots: list[Snapshot]) -> list[_Array] | None:
    """None if a stride is not known."""
    together = defaultdict(list)
    for place, stream in shape.streams.items():
        if stream.stride.terms:
            together[stream.address.without_constant, stream.stride].append(place)
    arrays = []
    for (_, step), places in together.items():
        if (stride := _stride(step, snapshots)) is None:
            return None
        if stride:
            accesses = [(shape.streams[p].address.constant, shape.accesses[p]) for p in places]
            used = {(at + byte) % stride for at, access in accesses for byte in range(access.size)}
            ways = any(a.reads for _, a in accesses) + any(a.writes for _, a in accesses)
            steps = _even_steps({at for at, _ in accesses}, abs(stride))
            address = shape.streams[places[0]].address
            arrays.append(_Array(address, stride, places, len(used), ways, steps))
    return arrays


def _rate(arrays: list[_Array], first: Moment, second: Moment) -> float | None:
    """Passes a second. If an array started over meanwhile, they disagree on how many there were."""
    passes = []
    for array in arrays:
        before, after = (_value(array.address, at, 0) or 0 for at in (first, second))
        passes.append((after - before) / array.stride)
    if not passes or min(passes) < _FEWEST_PASSES:
        return None
    seconds = second.seconds - first.seconds
    agree = max(passes) <= _AGREEMENT * min(passes)
    return statistics.median(passes) / seconds if agree and seconds > 0 else None


def _goes_one_way(shape: Shape, pairs: list[tuple[Moment, Moment]]) -> bool:
    """False if a loop around this one seems to have started over between the moments. It may have
    gone through the same addresses again, and then they do not tell how many passes there were."""
    for name in shape.unchanged_registers():
        steps = [(b.value_of(name) or 0) - (a.value_of(name) or 0) for a, b in pairs]
        up, down = sum(step > 0 for step in steps), sum(step < 0 for step in steps)
        if min(up, down) >= _TURNS_BACK * len(pairs):
            return False
    return True


def _pairs_in(shape: Shape, snapshots: list[Snapshot]) -> list[tuple[Moment, Moment]]:
    return [
        (each.first, each.second)
        for each in snapshots
        if each.second and shape.routine.loop_at(each.second.address) is shape.cycle
    ]


def _peak_pace(each_pair: list[float | None]) -> float | None:
    """The upper quartile of the strides a second. A busy machine only makes some of them slower."""
    rates = [rate for rate in each_pair if rate]
    if len(rates) < max(_FEWEST, _MOST_OF_THEM * len(each_pair)):
        return None
    return statistics.quantiles(rates)[-1]


def _pace(
    shape: Shape, pairs: list[tuple[Moment, Moment]], each_pair: list[float | None]
) -> _Pace | None:
    rates = [rate for rate in each_pair if rate]
    if len(rates) < _FEWEST:
        return None
    middle = statistics.median(rates)
    near = [
        pair
        for pair, rate in zip(pairs, each_pair, strict=True)
        if rate and middle / _AGREEMENT <= rate <= middle * _AGREEMENT
    ]
    # A loop over a tile skips most of the addresses that it passes.
    if (
        len(near) < _MOST_OF_THEM * len(pairs)
        or middle * shape.shortest_pass() > _MOST_INSTRUCTIONS
    ):
        return None
    return _Pace(middle, _goes_one_way(shape, near))


def _with_paging(memory: Memory, snapshots: list[Snapshot]) -> Memory:
    """The rate is that between a snapshot's two moments. What a fault costs is known only over the
    longer time since the snapshot before."""
    rates, weights = [], []
    for each in snapshots:
        if each.second and (seconds := each.second.seconds - each.first.seconds) > 0:
            rates.append((each.second.page_faults - each.first.page_faults) / seconds)
            weights.append(each.samples)
    if len(rates) < _FEWEST:
        return memory
    rate = float(np.average(rates, weights=weights))
    faults = sum(each.paging.faults for each in snapshots)
    kernel_seconds = sum(each.paging.kernel_seconds for each in snapshots)
    grown = sum(each.paging.peak_bytes for each in snapshots)
    cost = min(kernel_seconds / faults, _LONGEST_FAULT) if faults else 0
    return replace(
        memory,
        faults_a_second=rate,
        faulting_share=min(rate * cost, 0.95),
        is_first_touch=rate * cost > 0 and grown >= faults * _SMALLEST_PAGE / 2,
    )


def stalled_address(routine: Routine, moment: Moment) -> int | None:
    """That of the access that a snapshot waited for, if the registers still have it."""
    meaning = routine.listing.meaning(routine.stalled_before(moment.address))
    access = meaning.access
    if not access or access.is_local or not access.address:
        return None
    # A load into its own base register gives the next address of a list, or else no address.
    lost = access.address.names & {name for name, value in meaning.assignments}
    address = _value(access.address, moment, None)
    if lost and (len(access.address.names) > 1 or not 1 << 16 < (address or 0) < 1 << 48):
        return None
    return address


def _footprint(addresses: dict[int, list[int]]) -> int | None:
    """By process. Addresses that are spread evenly have gaps whose median is ln 2 of their mean,
    and the median is blind to the empty space between arrays."""
    most = max(map(sorted, addresses.values()), key=len, default=[])
    if len(most) < _FEWEST_ADDRESSES:
        return None
    gap = statistics.median(b - a for a, b in pairwise(most))
    return round(min(len(most) * gap / math.log(2), 2 * (most[-1] - most[0])))


def _array_addresses(arrays: list[_Array], snapshots: list[Snapshot]) -> dict[int, list[int]]:
    """By process, for a loop whose samples are seldom at its accesses. The arrays take turns, as
    neighbouring rows at one moment would look like a small footprint."""
    addresses = defaultdict(list)
    for snapshot, array in zip(snapshots, cycle(arrays)):
        if (address := _value(array.address, snapshot.first, None)) is not None:
            addresses[snapshot.process].append(address)
    return addresses


def memory_of(
    shape: Shape,
    stalls: Counter[int],
    samples: int,
    snapshots: list[Snapshot],
    addresses: dict[int, list[int]],
) -> Memory:
    """`stalls` has samples by the place of the loop's own instruction that they waited for.
    `snapshots` are in those instructions; `addresses` are also from what the loop calls."""
    found = _arrays(shape, snapshots)
    arrays = found or []
    strided = [each for each in arrays if each.is_wasteful]
    worst = max(strided, key=lambda each: sum(stalls[p] for p in each.places), default=None)
    irregular = [place for place in shape.accesses if place not in shape.streams]
    moved = sum(
        each.ways * min(abs(each.stride), max(each.used, each.steps * _LINE)) for each in arrays
    )
    # An irregular access that nothing waits for is served by a near cache.
    moved += sum(shape.accesses[p].size for p in irregular if stalls[p] >= _WAITED_FOR * samples)
    is_known = shape.is_followed and found is not None
    pairs = _pairs_in(shape, snapshots)
    rates = [_rate(arrays, *pair) for pair in pairs]
    pace, peak = _pace(shape, pairs, rates), _peak_pace(rates)
    memory = Memory(
        footprint=_footprint(addresses) or _footprint(_array_addresses(arrays, snapshots)),
        bytes_a_pass=moved if is_known else None,
        passes_a_second=pace.strides_a_second if pace and pace.is_of_every_pass else None,
        bytes_a_second=pace.strides_a_second * moved if pace and is_known else None,
        peak_bytes_a_second=peak * moved if peak and is_known else None,
        stride=worst and worst.step,
        strided_share=sum(stalls[p] for each in strided for p in each.places) / max(samples, 1),
        irregular_share=sum(stalls[place] for place in irregular) / max(samples, 1),
    )
    return _with_paging(memory, snapshots)
