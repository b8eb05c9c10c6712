"""From a sweep's trials to a prediction, or to the reason for none and what to run."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from taucmd.analysis import scaling
from taucmd.analysis.families import OTHERS, Timings
from taucmd.analysis.forecast import Forecast
from taucmd.analysis.runs import by_name, common_names
from taucmd.analysis.soundness import FEWEST_SIZES, Rehearsal, Unsound, sound_forecast
from taucmd.analysis.sweep_commands import size_text, sweep_command, template
from taucmd.analysis.wall_time import SHARED_CORES, WallTime
from taucmd.analysis.wording import counted
from taucmd.data.functions import Role
from taucmd.errors import TauError, UsageError

LAUNCH, LAST_RANK = "[launch and exit]", "[waiting for the last rank]"
WHOLE_RUN = "[the whole run]"
_MOST_FUNCTIONS = 100
_START_UP = (Role.MPI_START_OR_END, Role.SHMEM_START_OR_END)
_REPEAT = 3
_NOTABLE_WAIT = 0.02  # of a run


@dataclass(frozen=True)
class Size:
    size: float
    trials: list[str]
    seconds: list[float]  # of each, without its wait for a core

    @property
    def mean(self) -> float:
        return fmean(self.seconds)


@dataclass(frozen=True)
class Prediction:
    series: scaling.Series
    target: float
    sizes: list[Size]  # that the models rest on
    measured: Size | None  # trials at the target, which the models do not see
    notes: list[str]
    has_ranks: bool  # whether some trial had more than one
    has_shared_cores: bool  # whether trials were left out for that
    next: str = ""  # the command that checks the figure, or gets one
    forecast: Forecast | None = None
    rehearsal: Rehearsal | None = None
    efficiency: float | None = None  # against the smallest size, if the size is ranks or threads
    problem: Unsound | None = None

    @property
    def is_inside(self) -> bool:
        return self.sizes[0].size < self.target < self.sizes[-1].size


def is_a_size(value: float) -> bool:
    """Within these bounds, no term of a model overflows."""
    return 1e-30 < value < 1e30


def _labels(walls: list[WallTime]) -> str:
    listed = ", ".join(wall.run.label for wall in walls[:5])
    more = f" and {len(walls) - 5:,} more" if walls[5:] else ""
    return f"trial {listed}" if len(walls) == 1 else f"trials {listed}{more}"


def _by_size(walls: list[WallTime], axis: str) -> dict[float, list[WallTime]]:
    groups = defaultdict(list)
    for wall in walls:
        groups[scaling.size_of(wall.run, axis)].append(wall)
    return dict(sorted(groups.items()))


def _parts(walls: list[WallTime]) -> tuple[list[dict[str, float]], set[str], set[str]]:
    """Each run's seconds by name; the names that are sampled, and those that are start-up."""
    parts, sampled, start_up = [], set(), {LAUNCH}
    for wall, names in zip(walls, common_names([wall.run for wall in walls]), strict=True):
        outside = WHOLE_RUN if not names else LAUNCH if wall.has_launch else LAST_RANK
        parts.append({**by_name(wall.functions, names), outside: wall.outside})
        sampled |= {names[function] for function in wall.sampled}
        start_up |= {name for function, name in names.items() if function.role in _START_UP}
    return parts, sampled, start_up


def timings_of(walls: list[WallTime], axis: str) -> Timings:
    parts, sampled, start_up = _parts(walls)
    largest_share: defaultdict[str, float] = defaultdict(float)
    for wall, part in zip(walls, parts, strict=True):
        for name, seconds in part.items():
            largest_share[name] = max(largest_share[name], seconds / wall.run.elapsed)
    # Shares, and not seconds: what takes the time at the far end of a sweep is kept too.
    ranked = sorted(largest_share, key=lambda name: (-largest_share[name], name))
    names = [name for name in ranked if largest_share[name] > 1e-9]
    if small := set(names[_MOST_FUNCTIONS:]):
        names = [*names[:_MOST_FUNCTIONS], OTHERS]
        for part in parts:
            part[OTHERS] = sum(part[name] for name in part if name in small)
        if small & sampled:
            sampled.add(OTHERS)
    # A run that was too short for any sample would have had them as far apart as the others.
    usual = max((wall.sample for wall in walls), default=0)
    return Timings(
        np.array([scaling.size_of(wall.run, axis) for wall in walls]),
        names,
        np.array([[part.get(name, 0) for part in parts] for name in names]),
        np.array([name in sampled for name in names]),
        np.array([name in start_up for name in names]),
        np.array([wall.sample or usual for wall in walls]),
        _counts_workers(walls, axis),
    )


def _require_one_study(walls: list[WallTime], axis: str) -> None:
    for wall in walls:
        if not is_a_size(scaling.size_of(wall.run, axis)):
            value = wall.run.record.sweep.get(axis)
            has = f"has no {axis}" if value is None else f"has {axis}={value}"
            raise TauError(
                f"{_labels([wall])} {has}, and a model needs a number above 0 in each trial. "
                "Sweep plain numbers, or name only the trials that have one. See: tau trial list"
            )
    for size, (first, *others) in _by_size(walls, axis).items():
        for other in others:
            ours, theirs = first.run.record, other.run.record
            if ours.command != theirs.command or _is_rebuilt([first, other]):
                raise TauError(
                    f"{_labels([first, other])} both have {axis}={size_text(size)}, but their "
                    "commands or builds differ. Name the trials of one study. See: tau trial list"
                )


def _is_rebuilt(walls: list[WallTime]) -> bool:
    builds = {pair for wall in walls for pair in wall.run.record.executables.items() if pair[1]}
    return len(builds) > len({path for path, _ in builds})


def _counts_workers(walls: list[WallTime], axis: str) -> bool:
    """Whether ranks or threads are in proportion to the size."""
    each = [wall.threads / scaling.size_of(wall.run, axis) for wall in walls]
    return len({wall.threads for wall in walls}) > 1 and math.isclose(min(each), max(each))


def _caveats(walls: list[WallTime], axis: str, target: float) -> Iterator[str]:
    """Of a figure that rests on these runs."""
    runs = [wall.run for wall in walls]
    if (waited := max(wall.core_wait / wall.run.elapsed for wall in walls)) > _NOTABLE_WAIT:
        yield f"Times leave out the wait for a core, which was up to {waited:.0%} of a trial."
    if all(run.was_run_here for run in runs):
        if template(runs, axis) is None:
            yield f"The commands differ in more than {axis}. The models take that to go on."
        if _is_rebuilt(walls):
            yield "The trials are of different builds, and the models take them for one program."
        if any(run.record.settings != runs[0].record.settings for run in runs):
            yield "The trials were measured with different settings, which can bend the models."
    if runs[0].functions is None:
        yield "These trials have no profiles, so only the whole run has a model."
    if _counts_workers(walls, axis):
        last = max(walls, key=lambda wall: wall.threads)
        needed = target * last.threads / scaling.size_of(last.run, axis)
        if 0 < last.cpus * last.hosts < needed:
            ran_on = f"{counted(last.hosts, 'host')} with {counted(last.cpus, 'CPU')}"
            yield (
                f"This takes {needed:,.0f} cores, and the trials had {ran_on}. No model knows "
                "what a larger machine's network or memory adds."
            )


def _left_out(walls: list[WallTime]) -> dict[str, list[WallTime]]:
    """By the reason."""
    found = defaultdict(list)
    has_profiles = any(wall.run.functions is not None for wall in walls)
    for wall in walls:
        if wall.flaw:
            found[wall.flaw].append(wall)
        elif has_profiles and wall.run.functions is None:
            found["no profile was recorded"].append(wall)
    return found


def _sizes_to_run(known: list[float], target: float, are_too_few: bool) -> list[float]:
    """A whole sweep, as a study takes the last one by default."""
    is_whole = all(size % 1 == 0 for size in (*known, target))
    sizes = sorted(known, key=lambda size: abs(math.log(size / target)))[: FEWEST_SIZES + 1]
    near, ratio = sizes[0], target / sizes[0]
    # The second step ends within reach of the target, however far that is.
    second = min(max(ratio**0.5, ratio / 16), ratio * 16)
    steps = [second**0.5, second]
    if are_too_few:
        toward = [2**n if ratio > 1 else 2**-n for n in (1, 2, 3, 4)]
        short = [step for step in toward if abs(math.log(step)) < abs(math.log(ratio))]
        steps = [*short, 3 / 4, 1 / 2, 3 / 2, 1 / 4, 2, 3, 4, 5, 6]
    found = set(sizes)
    for step in steps:
        size = float(f"{near * step:.{12 if are_too_few else 2}g}")
        size = float(round(size)) if is_whole else size
        if size > 0 and size != target and not (are_too_few and len(found) > FEWEST_SIZES):
            found.add(size)
    return sorted(found)


def _efficiency(smallest: Size, target: float, seconds: float, weak: bool) -> float:
    return smallest.mean * (1 if weak else smallest.size / target) / seconds


def _predict(series: scaling.Series, walls: list[WallTime], target: float) -> Prediction:
    axis, runs = series.over, [wall.run for wall in walls]
    is_a_count = _counts_workers(walls, axis) and walls[0].threads == scaling.size_of(runs[0], axis)
    if is_a_count and target % 1:
        raise UsageError(f"{axis} counts ranks or threads. Give --predict a whole number.")
    left_out = _left_out(walls)
    notes = [f"Left out, as {why}: {_labels(those)}." for why, those in left_out.items()]
    unusable = {wall.run.label for those in left_out.values() for wall in those}
    groups = _by_size([wall for wall in walls if wall.run.label not in unusable], axis)
    sizes = {
        size: Size(size, [wall.run.label for wall in each], [wall.seconds for wall in each])
        for size, each in groups.items()
    }
    measured, has_ranks = sizes.pop(target, None), any(run.ranks > 1 for run in runs)
    found = Prediction(
        series, target, list(sizes.values()), measured, notes, has_ranks, SHARED_CORES in left_out
    )
    used = [wall for size in sizes for wall in groups[size]]
    try:
        forecast, rehearsal = sound_forecast(timings_of(used, axis), axis, target)
    except Unsound as problem:
        known = [point.size for point in series.points]
        others = [size for size in known if size != target] or known
        wanted = _sizes_to_run(others, target, problem.kind == "too_few")
        command = sweep_command(runs, axis, series.fixed, wanted, _REPEAT)
        return replace(found, problem=problem, next=command)
    efficiency = None
    if series.weak or _counts_workers(used, axis):
        efficiency = _efficiency(found.sizes[0], target, forecast.estimate.seconds, series.weak)
    return replace(
        found,
        notes=[*notes, *_caveats(used, axis, target)],
        next=f"tau trial show {measured.trials[-1]}"
        if measured
        else sweep_command(runs, axis, series.fixed, [target]),
        forecast=forecast,
        rehearsal=rehearsal,
        efficiency=efficiency,
    )


def predict(walls: list[WallTime], axis: str, target: float, weak: bool) -> list[Prediction]:
    """One for each value of the trials' other sweeps."""
    by_label = {wall.run.label: wall for wall in walls}  # A trial that is named twice counts once.
    runs = [wall.run for wall in by_label.values()]
    scaling.axis_names(runs, axis)
    found = []
    for fixed, members in scaling.split_by_other_sweeps(runs, axis):
        theirs = [by_label[run.label] for run in members]
        _require_one_study(theirs, axis)
        found.append(_predict(scaling.series_of(members, axis, fixed, weak), theirs, target))
    return found
