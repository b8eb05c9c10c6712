"""The hot loops of the source, and where each stands against the machine's limits."""

from dataclasses import dataclass

import numpy as np

from taucmd.analysis import sampling_error, source
from taucmd.data.code import Calibration, Level, Loop
from taucmd.data.columns import sum_by
from taucmd.data.numbering import Numbering
from taucmd.data.profile import Profile

_FLOP_COUNTERS = ("PAPI_DP_OPS", "PAPI_FP_OPS", "PAPI_SP_OPS")
_INSTRUCTION_COUNTERS = ("INSTRUCTIONS", "PAPI_TOT_INS")


@dataclass(frozen=True)
class HotLoop:
    """A loop of the source. Its value leaves out the loops within it and within its callees."""

    loop: Loop  # the hottest of its loops in the machine code
    number: int  # of that one
    numbers: tuple[int, ...]  # of all of them
    value: float
    error: float
    samples: int
    share_of_hottest: float
    depth: int  # 1 for a loop that none of its function's is around


def _depth(loops: list[Loop], loop: Loop) -> int:
    """A loop of the function that this one's was inlined into does not count."""
    if loop.outer is None or loops[loop.outer].function != loop.function:
        return 1
    return 1 + _depth(loops, loops[loop.outer])


def _totals(profile: Profile, metric: int) -> list[float]:
    """For each loop of the machine code."""
    rows, count = profile.summaries.lines, len(profile.code.loops)
    sums = sum_by(profile.lines.loop[rows.item] + 1, rows.exclusive[:, metric], count + 1)
    return list(sums[1:].tolist())


def hot_loops(profile: Profile, metric: int, statistic: str = "mean") -> list[HotLoop]:
    if not (loops := profile.code.loops):
        return []
    places: Numbering[tuple[object, ...]] = Numbering()
    place_of = [
        places[loop.function, loop.file, loop.line or -1 - number, loop.is_innermost]
        for number, loop in enumerate(loops)
    ]
    keys = np.array([*place_of, -1])[profile.lines.loop]
    sums, numbers, firsts = source.merged(profile, metric, keys >= 0, keys)
    variances = sampling_error.Samples(profile, metric).by_lines(numbers, len(firsts))
    errors = sampling_error.margin(variances, profile.rank_count, statistic).tolist()
    values, totals, found = sums.exclusive.of(statistic).tolist(), _totals(profile, metric), []
    for index, place in enumerate(keys[firsts].tolist()):
        own = [number for number, each in enumerate(place_of) if each == place]
        hottest = max(own, key=totals.__getitem__)
        if totals[hottest] > 0:
            loop, share = loops[hottest], totals[hottest] / sum(totals[each] for each in own)
            figures = values[index], errors[index], round(sums.calls.total[index]), share
            found.append(HotLoop(loop, hottest, tuple(own), *figures, _depth(loops, loop)))
    return sorted(found, key=lambda each: -each.value)


def functions_in(profile: Profile, hot: HotLoop) -> set[int]:
    """Those that have samples in the loop, inlined or called."""
    return set(profile.lines.function[profile.lines.loop == hot.number].tolist())


@dataclass(frozen=True)
class RooflinePoint:
    """For one thread."""

    intensity: float  # floating-point operations a byte
    flops: float | None  # a second
    is_counted: bool  # else `flops` is an estimate
    level: Level | None = None  # the one that its data fits in
    limit: float | None = None  # what that level and the processor allow at this intensity
    is_limited_by_level: bool = False


def _counted_flops(profile: Profile, hot: HotLoop) -> float | None:
    if (time := profile.time_metric) is None:
        return None
    body, names = hot.loop.body, [metric.name.upper() for metric in profile.metrics]
    seconds = _totals(profile, time)[hot.number]
    factors = dict.fromkeys(_FLOP_COUNTERS, 1.0)
    if not body.calls:
        factors |= dict.fromkeys(_INSTRUCTION_COUNTERS, body.flops / sum(body.mix.values()))
    for name, factor in factors.items():
        if name in names and (count := _totals(profile, names.index(name))[hot.number]) and seconds:
            return factor * count / seconds
    return None


def _level_for(calibration: Calibration, footprint: int) -> Level:
    fitting = (each for each in calibration.levels if each.size is None or footprint <= each.size)
    return next(fitting, calibration.levels[-1])


def roofline_point(profile: Profile, hot: HotLoop) -> RooflinePoint | None:
    """None unless every pass through the loop does much the same, and all of it was read."""
    body, memory, calibration = hot.loop.body, hot.loop.memory, profile.code.calibration
    if memory.has_many_faults:
        return None
    if not (body.flops and memory.bytes_a_pass) or body.makes_calls or hot.loop.is_unoptimized:
        return None
    intensity, counted = body.flops / memory.bytes_a_pass, _counted_flops(profile, hot)
    estimated = None if body.has_branches else memory.passes_a_second
    flops = counted or (estimated and estimated * body.flops)
    if not (calibration and calibration.levels) or memory.footprint is None:
        return RooflinePoint(intensity, flops, bool(counted))
    level = _level_for(calibration, memory.footprint)
    peak, fed = (
        calibration.flops * (2 if body.element_bits == 32 else 1),
        intensity * level.bandwidth,
    )
    return RooflinePoint(intensity, flops, bool(counted), level, min(peak, fed), fed < peak)
