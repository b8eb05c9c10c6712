"""Which functions are behind a change in time that is already known.

A busy machine slows all functions alike. So each run is first scaled to the usual time of its side,
which leaves only how the run divided its time. That shows a change of a few percent in far fewer
runs than a plain comparison needs.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

from taucmd.analysis.comparison import Comparison, FunctionChange, compare
from taucmd.analysis.confidence import difference
from taucmd.analysis.runs import Run, common_names
from taucmd.analysis.sequential import Ratio
from taucmd.data.functions import CORE_WAIT

_MOST_CAUSES = 3
_LEAST_PART = 0.25  # of the whole change, for a function to be named
_LARGE, _MOST = 0.1, 0.8  # shares


@dataclass(frozen=True)
class Shift:
    comparison: Comparison  # of the scaled runs
    causes: list[FunctionChange]  # the program's own code first, as a wait is mostly a symptom
    is_uniform: bool = False  # All functions changed alike, so none is a cause.


def _share_waited(run: Run) -> float:
    """For a core."""
    functions = run.functions or {}
    waited = sum(seconds for f, seconds in functions.items() if f.role == CORE_WAIT.role)
    return waited and waited / sum(functions.values())


def _scaled(run: Run, seconds: float, keeps_waits: bool) -> Run:
    if run.functions is None:
        return replace(run, elapsed=seconds)
    kept = [f for f in run.functions if keeps_waits or f.role != CORE_WAIT.role]
    counted = run.elapsed * (1 if keeps_waits else 1 - _share_waited(run))
    factor = seconds / counted if counted else 1
    return replace(
        run,
        elapsed=seconds,
        functions={f: run.functions[f] * factor for f in kept},
        variances={f: run.variances.get(f, 0) * factor**2 for f in kept},
    )


def _with_doubt(function: FunctionChange, ratio: Ratio) -> FunctionChange:
    """If the ratio is wrong, every large function seems to have changed with it."""
    figures = function.difference
    if figures.margin is None or ratio.interval is None:
        return function
    bound = ratio.interval[0] if figures.change > 0 else ratio.interval[1]
    margin = math.hypot(figures.margin, figures.after * (1 - bound / ratio.value))
    figures = replace(figures, margin=margin)
    verdict = "no clear change" if figures.is_noise else function.verdict
    return FunctionChange(function.name, figures, verdict)


def _causes(comparison: Comparison) -> list[FunctionChange]:
    verdict = "slower" if comparison.elapsed.change > 0 else "faster"
    of_functions = sum(each.difference.change for each in comparison.functions)
    least = _LEAST_PART * max(abs(of_functions), abs(comparison.elapsed.change))
    causes = [
        each
        for each in comparison.functions
        if each.verdict == verdict and abs(each.difference.change) >= least
    ]
    runs = [*comparison.before, *comparison.after]
    code = {name for names in common_names(runs) for f, name in names.items() if f.is_code}
    return sorted(causes, key=lambda each: each.name not in code)[:_MOST_CAUSES]


def _is_uniform(comparison: Comparison, ratio: float) -> bool:
    """Whether several functions changed about as the whole did, and make up most of its change."""
    figures = [each.difference for each in comparison.functions]
    whole = sum(each.before for each in figures)
    low, high = sorted((ratio**0.5, ratio**1.5))
    alike = [each for each in figures if low * each.before < each.after < high * each.before]
    has_several = sum(each.before >= _LARGE * whole for each in alike) > 1
    theirs, total = (abs(sum(each.change for each in some)) for some in (alike, figures))
    return has_several and theirs >= _MOST * total


def shift(before: Sequence[Run], after: Sequence[Run], ratio: Ratio, side_by_side: bool) -> Shift:
    """`ratio` is the time after over the time before. Runs that were `side_by_side` had the same
    machine, so their waits for a core are noise, unless one side clearly waits more."""
    keeps_waits = not side_by_side
    if side_by_side:
        keeps_waits = not difference(*([*map(_share_waited, s)] for s in (before, after))).is_noise
    usual = statistics.median(run.elapsed for run in before)
    comparison = compare(
        [_scaled(run, usual, keeps_waits) for run in before],
        [_scaled(run, usual * ratio.value, keeps_waits) for run in after],
    )
    functions = [_with_doubt(each, ratio) for each in comparison.functions]
    comparison = replace(comparison, functions=functions)
    if not side_by_side and _is_uniform(comparison, ratio.value):
        return Shift(comparison, [], is_uniform=True)
    return Shift(comparison, _causes(comparison))
