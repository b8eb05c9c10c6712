"""Which functions are behind a change in time that is already known.

A busy machine slows all functions alike. So each run is first scaled to the usual time of its side,
which leaves only how the run divided its time. That shows a change of a few percent in far fewer
runs than a plain comparison needs.
"""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

from taucmd.analysis.comparison import Comparison, FunctionChange, compare
from taucmd.analysis.runs import Run, common_names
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


def _causes(comparison: Comparison, ratio: float) -> list[FunctionChange]:
    sign, verdict = (1, "slower") if ratio > 1 else (-1, "faster")
    of_functions = sum(each.difference.change for each in comparison.functions)
    least = _LEAST_PART * max(abs(of_functions), abs(comparison.elapsed.change))
    moved = [each for each in comparison.functions if sign * each.difference.change >= least]
    causes = []
    for each in moved:
        # If the ratio is overstated, every large function seems to have changed with it. So all but
        # the first must have changed by more than the whole did.
        beyond_the_whole = sign * (each.difference.after - ratio * each.difference.before) > 0
        if each.verdict == verdict and (each is moved[0] or beyond_the_whole):
            causes.append(each)
    runs = [*comparison.before, *comparison.after]
    code = {name for names in common_names(runs) for f, name in names.items() if f.is_code}
    return sorted(causes, key=lambda each: each.name not in code)[:_MOST_CAUSES]


def shift(before: Sequence[Run], after: Sequence[Run], ratio: float) -> Shift:
    """`ratio` is the time after over the time before."""
    usual = statistics.median(run.elapsed for run in before)
    comparison = compare(
        [_scaled(run, usual) for run in before], [_scaled(run, usual * ratio) for run in after]
    )
    return Shift(comparison, _causes(comparison, ratio))
