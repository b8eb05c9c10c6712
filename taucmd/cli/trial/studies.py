"""Looking at several trials together."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from taucmd.cli.listing import AsJson, one_style, print_json
from taucmd.cli.trial import narrowing, predicting, sources
from taucmd.cli.trial.show import Html, Metric, write_page
from taucmd.errors import TauError

if TYPE_CHECKING:
    from taucmd.analysis.narrowing import Narrowing
    from taucmd.analysis.runs import Run
    from taucmd.data.result import Result

_GROUP = "A trial, repeats such as 0-4 or 1,3, an experiment, a git revision, or a path."
Limit = Annotated[int, typer.Option(min=0, metavar="N", help="Functions to show; 0 shows all.")]
Margin = Annotated[
    str, typer.Option(metavar="PERCENT", help="A smaller difference counts as the same.")
]
USUAL_MARGIN = "2"


def _percent(text: str, flag: str) -> float:
    from taucmd.settings.declaration import number

    return float(number("", 0, float).read(text.removesuffix("%"), flag))


def share_of(margin: str) -> float:
    return _percent(margin, "--margin") / 100


def _completed(
    results: Iterable["Result"], part: "Narrowing", metric: str | None = None
) -> list["Run"]:
    from taucmd.analysis.narrowing import narrowed
    from taucmd.analysis.runs import as_run

    return [as_run(narrowed(result, part), metric) for result in sources.completed(results)]


def compare(
    before: Annotated[str, typer.Argument(metavar="A", help=_GROUP)],
    after: Annotated[str, typer.Argument(metavar="B", help="The same, after the change.")],
    fail_if_slower: Annotated[
        str | None,
        typer.Option(
            metavar="PERCENT", help="Exit 1 if B is slower by more, and beyond the noise."
        ),
    ] = None,
    margin: Margin = USUAL_MARGIN,
    metric: Metric = None,
    limit: Limit = 10,
    as_json: AsJson = False,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, for a pull request.")
    ] = False,
    html: Html = None,
    window: narrowing.Window = None,
    steps: narrowing.Steps = None,
    step_at: narrowing.StepAt = None,
    within: narrowing.Within = None,
) -> None:
    """Say whether a change helped, in which functions, and what else was different."""
    from taucmd.analysis import comparison
    from taucmd.formats.spelling.metrics import metric_named
    from taucmd.report import studies

    one_style(json=as_json, markdown=markdown, html=html is not None)
    part = narrowing.asked(window, steps, step_at, within)
    share = share_of(margin)
    allowed = None if fail_if_slower is None else _percent(fail_if_slower, "--fail-if-slower")
    a, b = (_completed(each, part, metric) for each in sources.load_pair(before, after))
    found = comparison.compare(a, b, share)
    unit = "s" if metric is None or metric_named(metric).is_time else metric
    if as_json:
        print_json(studies.comparison_json(found))
    elif markdown:
        from taucmd.report.markdown import comparison_markdown

        print(comparison_markdown(found, unit, limit))
    elif html:
        from taucmd.report.page.comparison_page import comparison_page

        write_page(html, comparison_page(found, unit, limit))
    else:
        print(studies.comparison_text(found, unit, limit))
    if allowed is not None and found.is_slower_by(allowed):
        raise TauError(f"B is {found.percent:.1f}% slower than A; the limit is {allowed:g}%.")


def scaling(
    references: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TRIAL or PATH]...", help="Default: the last sweep, else all."),
    ] = None,
    over: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sweep that is the size, or 'ranks'.")
    ] = None,
    weak: Annotated[bool, typer.Option("--weak", help="The problem grows with the size.")] = False,
    predict: predicting.Predict = None,
    limit: Limit = 5,
    as_json: AsJson = False,
    html: Html = None,
    window: narrowing.Window = None,
    steps: narrowing.Steps = None,
    step_at: narrowing.StepAt = None,
    within: narrowing.Within = None,
) -> None:
    """Show speedup and efficiency over a sweep, and the functions that stop scaling."""
    from taucmd.analysis import scaling as analysis
    from taucmd.report import studies

    one_style(json=as_json, html=html is not None)
    part = narrowing.asked(window, steps, step_at, within)
    named = (result for reference in references or () for result in sources.load_group(reference))
    if predict is not None:
        target = predicting.target_of(predict, over)
        results = named if references else predicting.last_sweep(*target)
        found = predicting.predictions(results, part, target, weak)
        if not references:
            found = [predicting.with_earlier_trials_noted(each) for each in found]
        predicting.report(found, limit, as_json, html)
        return
    study = analysis.scaling(
        _completed(named if references else sources.last_sweep(), part), over, weak
    )
    if as_json:
        print_json([asdict(series) for series in study])
    elif html:
        from taucmd.report.page.scaling_page import scaling_page

        write_page(html, scaling_page(study, limit))
    else:
        print(studies.scaling_text(study, limit))
