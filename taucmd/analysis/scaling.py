"""Speedup and efficiency over a sweep, and the functions that stop scaling."""

import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from taucmd.analysis.runs import Run, by_name, common_names, parts_note
from taucmd.errors import TauError, suggestion

_NEGLIGIBLE = 0.02  # of the run at the largest size
_SCALES_WELL = 0.8


@dataclass(frozen=True)
class Point:
    size: float
    trials: list[str]
    elapsed: float  # the mean of its repeats
    fastest: float
    slowest: float
    speedup: float
    efficiency: float


@dataclass(frozen=True)
class Limiter:
    """A function's seconds in the thread that has the most of it, at each size."""

    name: str
    seconds: list[float]
    lost: float  # at the largest size, beyond what perfect scaling would take
    stops_at: float  # the first size at which it is clearly behind


@dataclass(frozen=True)
class Series:
    over: str
    fixed: dict[str, str]  # the values of the sweep's other names
    weak: bool
    points: list[Point]
    limiters: list[Limiter]
    note: str  # what the runs were narrowed to

    @property
    def first_behind(self) -> Point | None:
        """The smallest size at which it no longer scales well."""
        return next((point for point in self.points if point.efficiency < _SCALES_WELL), None)


def size_of(run: Run, over: str) -> float:
    """NaN unless it is a number above 0."""
    try:
        size = float(run.record.sweep.get(over, run.ranks if over == "ranks" else "nan"))
    except ValueError:
        return math.nan
    return size if 0 < size < math.inf else math.nan


def axis_names(runs: list[Run], wanted: str | None) -> list[str]:
    """What can be the size. `wanted` must be among them."""
    names = list(dict.fromkeys([*(name for run in runs for name in run.record.sweep), "ranks"]))
    if wanted is not None and wanted not in names:
        hint = suggestion(wanted, names)
        raise TauError(f"no sweep '{wanted}'.{hint} These trials have: {', '.join(names)}")
    return names


def _choose_axis(runs: list[Run], wanted: str | None) -> str:
    names = axis_names(runs, wanted)
    for name in [wanted] if wanted else names:
        sizes = {size_of(run, name) for run in runs}
        if len(sizes) > 1 and not any(map(math.isnan, sizes)):
            return name
    raise TauError(
        "scaling needs trials at two sizes or more, each a number above 0. "
        "Run: tau trial create --sweep np=1,2,4 mpirun -np {np} ./app"
    )


def _limiters(groups: dict[float, list[Run]], ideal: list[float], elapsed: float) -> list[Limiter]:
    names = iter(common_names([run for runs in groups.values() for run in runs]))
    sizes = [[by_name(run.slowest_thread, next(names)) for run in runs] for runs in groups.values()]
    found = []
    for name in sorted({name for repeats in sizes for times in repeats for name in times}):
        seconds = [fmean(times.get(name, 0) for times in repeats) for repeats in sizes]
        perfect = [seconds[0] * share for share in ideal]
        behind = [
            s for s, t, p in zip(groups, seconds, perfect, strict=True) if p < _SCALES_WELL * t
        ]
        lost = seconds[-1] - perfect[-1]
        if lost > _NEGLIGIBLE * elapsed and behind:
            found.append(Limiter(name, seconds, lost, behind[0]))
    return sorted(found, key=lambda limiter: -limiter.lost)


def series_of(runs: list[Run], over: str, fixed: dict[str, str], weak: bool) -> Series:
    groups = defaultdict(list)
    for run in sorted(runs, key=lambda run: size_of(run, over)):
        groups[size_of(run, over)].append(run)
    smallest = min(groups)
    base = fmean(run.elapsed for run in groups[smallest])
    ideal = [1 if weak else smallest / size for size in groups]  # time, as a share of `base`
    points = []
    for (size, repeats), share in zip(groups.items(), ideal, strict=True):
        times = [run.elapsed for run in repeats]
        efficiency = base * share / fmean(times)
        spread = (fmean(times), min(times), max(times))
        labels = [run.label for run in repeats]
        points.append(Point(size, labels, *spread, efficiency * size / smallest, efficiency))
    limiters = _limiters(groups, ideal, points[-1].elapsed)
    return Series(over, fixed, weak, points, limiters, parts_note(runs))


def split_by_other_sweeps(runs: list[Run], axis: str) -> list[tuple[dict[str, str], list[Run]]]:
    """The values of the other sweeps, and the runs that have them."""
    groups = defaultdict(list)
    for run in runs:
        swept = run.record.sweep.items() if axis in run.record.sweep else ()
        groups[tuple((name, value) for name, value in swept if name != axis)].append(run)
    return [(dict(fixed), members) for fixed, members in groups.items()]


def scaling(runs: list[Run], over: str | None, weak: bool) -> list[Series]:
    """With `weak`, the problem grows with the size, so that perfect scaling keeps the time."""
    axis = _choose_axis(runs, over)
    groups = split_by_other_sweeps(runs, axis)
    return [series_of(members, axis, fixed, weak) for fixed, members in groups]
