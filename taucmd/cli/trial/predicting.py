"""What `trial scaling` does with --predict."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from taucmd.cli.listing import print_json
from taucmd.cli.trial import sources
from taucmd.cli.trial.show import write_page
from taucmd.errors import TauError, UsageError

if TYPE_CHECKING:
    from taucmd.analysis.narrowing import Narrowing
    from taucmd.analysis.prediction import Prediction
    from taucmd.data.result import Result

Predict = Annotated[
    str | None,
    typer.Option(metavar="NAME=VALUE", help="Predict the time at this value of a sweep, or ranks."),
]


def target_of(text: str, over: str | None) -> tuple[str, float]:
    from taucmd.analysis.prediction import is_a_size

    name, equals, value = (part.strip() for part in text.partition("="))
    if not name or not equals:
        raise UsageError(f"--predict takes NAME=VALUE, such as np=64, and not '{text}'.")
    try:
        size = float(value)
    except ValueError:
        size = 0
    if not is_a_size(size):
        raise UsageError(
            f"--predict needs one number above 0, such as {name}=64, and not '{value}'."
        )
    if over not in (None, name):
        raise UsageError(f"--predict makes {name} the size, and --over {over}. Leave out --over.")
    return name, size


def last_sweep(name: str, size: float) -> Iterable["Result"]:
    """With the later trials at that size, which check the prediction."""
    from taucmd.analysis.sweep_commands import size_text

    return sources.last_sweep(lambda values: values.get(name) == size_text(size))


def predictions(
    results: Iterable["Result"], part: "Narrowing", target: tuple[str, float], weak: bool
) -> list["Prediction"]:
    from taucmd.analysis.prediction import predict
    from taucmd.analysis.wall_time import wall_time

    return predict([wall_time(each, part) for each in sources.completed(results)], *target, weak)


def with_earlier_trials_noted(found: "Prediction") -> "Prediction":
    """For the last sweep, which is all that is read unless trials are named."""
    from taucmd.analysis.soundness import FEWEST_SIZES

    labels = [label for point in found.series.points for label in point.trials]
    if len(found.series.points) >= FEWEST_SIZES or "0" in labels:
        return found
    note = "Unless trials are named, as in 0-14, only the last sweep is used."
    return replace(found, notes=[*found.notes, note])


def report(study: list["Prediction"], limit: int, as_json: bool, html: Path | None) -> None:
    """Fails if there is no figure at all."""
    from taucmd.report import predictions as wording

    has_figure = any(found.forecast for found in study)
    if as_json:
        print_json([wording.prediction_json(found) for found in study])
    elif html:
        from taucmd.report.page.prediction_page import prediction_page

        write_page(html, prediction_page(study, limit))
    elif has_figure:
        print("\n\n".join(wording.prediction_text(found, limit) for found in study))
    if not has_figure:
        text = "\n".join(map(wording.refusal_text, study))
        raise TauError(text[0].lower() + text[1:])
