"""Predictions, as text and as JSON."""

from dataclasses import asdict
from typing import Any

import numpy as np

from taucmd.analysis.confidence import LEVEL
from taucmd.analysis.forecast import Forecast
from taucmd.analysis.growth import Model, Term, nearest
from taucmd.analysis.prediction import WHOLE_RUN, Prediction, Size
from taucmd.analysis.sweep_commands import size_text
from taucmd.analysis.wording import counted, seconds, short_name
from taucmd.report.text import tables

SHARED = "* A share of one model for functions whose growth the trials cannot tell apart."
_DOMINATES = 0.4  # of the run
_LONGEST_VARIABLE, _LONGEST_NAME, _MOST_SIZES = 5, 60, 5


def _term_text(factor: float, term: Term, variable: str) -> str:
    power = abs(term.power)
    exponent = f"^{power}" if power.denominator == 1 else f"^({power})"
    raised = variable if power == 1 else variable + exponent
    if term.levels_off:
        return f"{factor:.3g} (1 - 1/{raised})"
    words = [f"{factor:.3g}"]
    if term.power > 0:
        words.append(raised)
    if term.logs:
        words.append(f"log2({variable})")
    return " ".join(words) + (f"/{raised}" if term.power < 0 else "")


def model_text(model: Model, variable: str) -> str:
    return " + ".join(_term_text(factor, term, variable) for factor, term in model.terms)


def _at(found: Prediction, size: float) -> str:
    return f"{found.series.over}={size_text(size)}"


def _subject(found: Prediction) -> str:
    fixed = "".join(f", {name}={value}" for name, value in found.series.fixed.items())
    return _at(found, found.target) + fixed


def _nearest(found: Prediction) -> int:
    return nearest(np.array([each.size for each in found.sizes]), found.target)


def conclusion(found: Prediction) -> str:
    if not found.forecast:
        return f"No prediction for {_subject(found)}: {found.problem}"
    estimate = found.forecast.estimate
    interval = f"{LEVEL:.0%} interval {seconds(estimate.low)} to {seconds(estimate.high)}"
    return (
        f"At {_subject(found)}, a run should take about {seconds(estimate.seconds)} ({interval})."
    )


def _dominance(found: Prediction, forecast: Forecast) -> str:
    if not (first := forecast.dominant):
        likeliest = sorted(forecast.functions, key=lambda function: -function.chance_of_most)
        names = " and ".join(short_name(each.name, _LONGEST_NAME) for each in likeliest[:2])
        return f"The trials cannot tell which function will take the most. The likeliest: {names}."
    if first.name == WHOLE_RUN:
        return ""
    share, index = first.estimate.seconds / forecast.estimate.seconds, _nearest(found)
    before = first.measured[index] / found.sizes[index].mean
    verb = "dominate" if share >= _DOMINATES else "take the most"
    return (
        f"{short_name(first.name, _LONGEST_NAME)} will {verb}, with {share:.0%} of the time. "
        f"It had {before:.0%} at {_at(found, found.sizes[index].size)}."
    )


def _was_run(found: Prediction, measured: Size) -> str:
    mean = f", as the mean of {len(measured.trials)} trials" if measured.trials[1:] else ""
    said = f"{_at(found, found.target)} was run, and took {seconds(measured.mean)}{mean}."
    if not found.forecast:
        return said
    estimate = found.forecast.estimate
    where = "inside" if estimate.low <= measured.mean <= estimate.high else "outside"
    return f"{said} That is {where} the interval, which comes from the other sizes alone."


def findings(found: Prediction) -> list[str]:
    """The sentences that follow the conclusion."""
    said = [_was_run(found, found.measured)] if found.measured else []
    if found.forecast:
        said.append(_dominance(found, found.forecast))
        if found.efficiency is not None:
            kind, base = "weak" if found.series.weak else "strong", _at(found, found.sizes[0].size)
            said.append(f"As {kind} scaling from {base}, its efficiency is {found.efficiency:.2f}.")
        if found.is_inside and not found.measured:
            said.append(f"{_at(found, found.target)} lies between sizes that were run.")
    return [*filter(None, (*said, found.series.note))]


def rehearsal_sentence(found: Prediction) -> str:
    if not (rehearsal := found.rehearsal):
        return ""
    miss = f"{abs(rehearsal.miss):.0%} too {'high' if rehearsal.miss > 0 else 'low'}"
    return (
        f"Predicted from the other sizes, {_at(found, rehearsal.estimate.size)} comes out "
        f"{'within 1%' if abs(rehearsal.miss) < 0.01 else miss}."
    )


def advice(found: Prediction) -> str:
    """What goes before the next command."""
    if found.forecast:
        return "Next" if found.measured else "Next, to check it"
    if found.has_shared_cores:
        return "With a free core for each rank and thread, run"
    return "Run"


def fitted(found: Prediction, forecast: Forecast) -> list[float]:
    """The sum of the models at each size that they rest on."""
    sizes = np.array([each.size for each in found.sizes])
    return [*map(float, np.sum([each.model.at(sizes) for each in forecast.functions], axis=0))]


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.{2 if value >= 0.1 else 3}f}"


def _sizes_table(found: Prediction, forecast: Forecast, limit: int) -> str:
    rows = [
        [size_text(each.size), str(len(each.trials)), f"{each.mean:.3f}", f"{model:.3f}"]
        for each, model in zip(found.sizes, fitted(found, forecast), strict=True)
    ]
    first = max(0, min(_nearest(found) - _MOST_SIZES // 2, len(rows) - _MOST_SIZES))
    shown = rows[first : first + _MOST_SIZES] if limit else rows
    headers = [tables.printable(found.series.over), "runs", "mean s", "model s"]
    return tables.table(headers, shown, "rrrr") + tables.rest_note(len(rows) - len(shown))


def functions_title(found: Prediction) -> str:
    whose = " of the mean rank" if found.has_ranks else ""
    return f"Wall time{whose} at {_at(found, found.target)}"


def _functions_table(found: Prediction, forecast: Forecast, limit: int) -> str:
    axis, shown = tables.printable(found.series.over), forecast.functions[: limit or None]
    variable = axis if len(axis) <= _LONGEST_VARIABLE else "x"
    rows = [
        [
            f"{100 * each.estimate.seconds / forecast.estimate.seconds:.0f}",
            _amount(each.estimate.seconds),
            f"{_amount(each.estimate.low)} to {_amount(each.estimate.high)}",
            model_text(each.model, variable) + ("*" if each.is_shared else " "),
        ]
        for each in shown
    ]
    table = tables.named_table(
        ["%", "self s", "interval", "model s", "function"],
        rows,
        [("", each.name) for each in shown],
        len(forecast.functions) - len(shown),
        spare=["%"],
        fair_name=16,
    )
    if any(each.is_shared for each in shown):
        table += f"\n{tables.paragraph(SHARED)}"
    legend = "" if variable == axis else f", where x is {axis}"
    return f"{tables.paragraph(f'{functions_title(found)}{legend}:')}\n{table}"


def refusal_text(found: Prediction) -> str:
    """With the command on a line of its own, so that it can be copied."""
    said = " ".join([conclusion(found), *findings(found), *found.notes])
    return f"{tables.paragraph(said)}\n{advice(found)}: {tables.printable(found.next)}"


def prediction_text(found: Prediction, limit: int) -> str:
    if not (forecast := found.forecast):
        return refusal_text(found)
    opening = [
        tables.bold(tables.paragraph(conclusion(found))),
        *map(tables.paragraph, findings(found)),
    ]
    rehearsed = tables.paragraph(rehearsal_sentence(found))
    closing = [
        *(tables.paragraph(note, "Note: ") for note in found.notes),
        f"{advice(found)}: {tables.printable(found.next)}",
    ]
    return "\n\n".join(
        [
            "\n".join(opening),
            _functions_table(found, forecast, limit),
            f"{_sizes_table(found, forecast, limit)}\n{rehearsed}",
            "\n".join(closing),
        ]
    )


def basis(found: Prediction) -> str:
    trials = counted(sum(len(each.trials) for each in found.sizes), "trial")
    return f"From {trials} at {counted(len(found.sizes), 'size')}."


def _size_json(size: Size) -> dict[str, Any]:
    return {"size": size.size, "trials": size.trials, "seconds": size.mean}


def _figures_json(found: Prediction, forecast: Forecast) -> dict[str, Any]:
    return {
        **asdict(forecast.estimate),
        "dominant": forecast.dominant and forecast.dominant.name,
        "functions": [
            {
                "name": each.name,
                "model": model_text(each.model, found.series.over),
                "is_shared": each.is_shared,
                "seconds": each.estimate.seconds,
                "low": each.estimate.low,
                "high": each.estimate.high,
                "chance_of_most": each.chance_of_most,
                "measured": each.measured,
            }
            for each in forecast.functions
        ],
        "curve": [asdict(each) for each in forecast.curve],
    }


def prediction_json(found: Prediction) -> dict[str, Any]:
    """A series as `scaling --json` has it, and the key `prediction`."""
    none = {"seconds": None, "low": None, "high": None, "dominant": None}
    figures: dict[str, Any] = {"size": found.target, **none, "functions": [], "curve": []}
    problem, rehearsal = found.problem, found.rehearsal
    return {
        **asdict(found.series),
        "prediction": {
            **(_figures_json(found, found.forecast) if found.forecast else figures),
            "efficiency": found.efficiency,
            "sizes": [_size_json(each) for each in found.sizes],
            "measured": found.measured and _size_json(found.measured),
            "rehearsal": rehearsal
            and {**asdict(rehearsal.estimate), "measured": rehearsal.measured},
            "problem": problem and {"kind": problem.kind, "text": str(problem)},
            "notes": found.notes,
            "next": found.next,
        },
    }
