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
from taucmd.analysis.runs import Run, common_names
from taucmd.analysis.sequential import Ratio
from taucmd.data.functions import CORE_WAIT

_MOST_CAUSES = 3
_LEAST_PART = 0.25  # of the whole change, for a function to be named


@dataclass(frozen=True)
class Shift:
    comparison: Comparison  # of the scaled runs
    causes: list[FunctionChange]  # the program's own code first, as a wait is mostly a symptom


def _scaled(run: Run, seconds: float) -> Run:
    """Time that it waited for a core is the machine's doing, and is taken out."""
    if run.functions is None:
        return replace(run, elapsed=seconds)
    own = {f: value for f, value in run.functions.items() if f.role != CORE_WAIT.role}
    total = sum(run.functions.values())
    running = run.elapsed * sum(own.values()) / total if total else 0
    factor = seconds / running if running else 1
    return replace(
        run,
        elapsed=seconds,
        functions={function: value * factor for function, value in own.items()},
        variances={f: value * factor**2 for f, value in run.variances.items() if f in own},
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


def shift(before: Sequence[Run], after: Sequence[Run], ratio: Ratio) -> Shift:
    """`ratio` is the time after over the time before."""
    usual = statistics.median(run.elapsed for run in before)
    comparison = compare(
        [_scaled(run, usual) for run in before],
        [_scaled(run, usual * ratio.value) for run in after],
    )
    functions = [_with_doubt(each, ratio) for each in comparison.functions]
    comparison = replace(comparison, functions=functions)
    return Shift(comparison, _causes(comparison))
