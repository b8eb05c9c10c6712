"""The page of a prediction."""

from collections.abc import Iterator

import numpy as np

from taucmd.analysis.confidence import LEVEL
from taucmd.analysis.forecast import Estimate, Forecast
from taucmd.analysis.prediction import Prediction
from taucmd.analysis.short_names import short_names
from taucmd.analysis.wording import seconds
from taucmd.report import predictions
from taucmd.report.page.blocks import (
    Axis,
    Block,
    Chart,
    Point,
    Series,
    Table,
    Text,
    heading,
    points,
    study_page,
)

_MOST_PLOTTED, _NAME_ROOM = 5, 60
_SECONDS = Axis("seconds", from_zero=True)


def _with_interval(estimate: Estimate) -> Point:
    note = f"{seconds(estimate.seconds)}, from {seconds(estimate.low)} to {seconds(estimate.high)}"
    return Point(estimate.size, estimate.seconds, estimate.low, estimate.high, note)


def _whole_run(found: Prediction) -> Iterator[Series]:
    trials = [
        Point(each.size, time, note=f"trial {label}: {seconds(time)}")
        for each in filter(None, (*found.sizes, found.measured))
        for label, time in zip(each.trials, each.seconds, strict=True)
    ]
    yield Series("trials", trials, "dots", "ink")
    if forecast := found.forecast:
        curve = forecast.curve
        yield Series("model", [Point(each.size, each.seconds) for each in curve], "line", "cool0")
        around = [Point(each.size, each.low) for each in curve]
        around += [Point(each.size, each.high) for each in reversed(curve)]
        yield Series(f"{LEVEL:.0%} interval", around, "dashed", "idle")
        yield Series("predicted", [_with_interval(forecast.estimate)], "dots", "warm1")


def _functions(found: Prediction, forecast: Forecast, limit: int) -> Iterator[Block]:
    shown, over = forecast.functions, found.series.over
    names = short_names([each.name for each in shown], _NAME_ROOM)
    rows = [
        [
            name,
            *map(seconds, (each.estimate.seconds, each.estimate.low, each.estimate.high)),
            f"{each.estimate.seconds / forecast.estimate.seconds:.0%}",
            predictions.model_text(each.model, over) + ("*" if each.is_shared else ""),
        ]
        for name, each in zip(names, shown, strict=True)
    ]
    yield heading(predictions.functions_title(found))
    yield Table(
        ["function", "time", "from", "to", "share", "model, in seconds"], rows, [1, 2, 3, 4], limit
    )
    yield Text(predictions.SHARED if any(each.is_shared for each in shown) else "")
    along = [each.size for each in forecast.curve]
    models = [
        Series(name, points(along, each.model.at(np.array(along)).tolist()), "line")
        for name, each in zip(names[:_MOST_PLOTTED], shown, strict=False)
    ]
    yield Chart(Axis(over, log=True), _SECONDS, models)


def _blocks(found: Prediction, limit: int, is_alone: bool) -> Iterator[Block]:
    yield heading("The whole run" if is_alone else predictions.conclusion(found))
    yield from map(Text, (*predictions.findings(found), *found.notes))
    if found.sizes:
        yield Chart(Axis(found.series.over, log=True), _SECONDS, list(_whole_run(found)))
    yield Text(predictions.rehearsal_sentence(found))
    yield Text(f"{predictions.advice(found)}:")
    yield Text(found.next, "code")
    if found.forecast:
        yield from _functions(found, found.forecast, limit)


def prediction_page(study: list[Prediction], limit: int) -> str:
    more = f" {len(study) - 1} more series below." if study[1:] else ""
    blocks = (block for found in study for block in _blocks(found, limit, len(study) == 1))
    return study_page(predictions.conclusion(study[0]), predictions.basis(study[0]) + more, blocks)
