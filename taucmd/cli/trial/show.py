import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from taucmd.cli.listing import AsJson, one_style, print_json
from taucmd.cli.parsing import with_optional_value
from taucmd.cli.trial import narrowing, sources
from taucmd.cli.trial.sources import Source
from taucmd.errors import UsageError, say, warn
from taucmd.report import views
from taucmd.settings.declaration import Values

if TYPE_CHECKING:
    from taucmd.analysis.findings import Overhead
    from taucmd.analysis.narrowing import Narrowing
    from taucmd.data.result import Result
    from taucmd.report.query import Query

    ViewName = str
else:
    ViewName = Literal[tuple(views.names())]

Statistic = Literal["mean", "total", "min", "max", "stddev"]
SortKey = Literal["exclusive", "inclusive", "calls", "imbalance", "name"]

Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page that opens offline.")]
Metric = Annotated[str | None, typer.Option(metavar="NAME", help="Default: time.")]


def write_page(path: Path, page: str, conclusion: str = "") -> None:
    if conclusion:
        say(conclusion)
    path.write_text(page, encoding="utf-8", errors="replace")
    say(f"Wrote {path}. It needs no network: copy it anywhere and open it in a browser.")


def _suggest(result: "Result", destination: str) -> None:
    from taucmd.analysis.suggestion import suggested_selection

    text = suggested_selection(result)
    if destination == "-":
        print(text, end="")
    else:
        Path(destination).write_text(text, errors="replace")
        say(f"Wrote {destination}. Next: tau measurement edit --select-file {destination}")


def _options_of(style: str, view: str | None) -> tuple[str, ...]:
    from taucmd.report.view import THREADS, VALUES

    if view:
        return views.named(view).options
    return {
        "the overview": (*VALUES, "sort"),
        "--json": (*VALUES, "sort"),
        "--html": (*THREADS, "metric"),
        "--suggest-select-file": THREADS,
        "--output": (),
    }[style]


def _view_text(name: str, result: "Result", query: "Query") -> str:
    from taucmd.report.text import overview

    view = views.named(name)
    if view.needs_profile and not result.profile:
        return overview.heading(result)
    text = view.text(result, query)
    return f"{overview.heading(result)}\n\n{text}" if view.has_heading else text


def _warn_of_ignored(
    result: "Result", style: str, view: str | None, given: dict[str, bool], statistic: str
) -> None:
    from taucmd.report.view import ignored

    named = [option for option in given if given[option]]
    for sentence in ignored(style, _options_of(style, view), named):
        warn(sentence)
    is_summary = result.profile and result.profile.summarized
    if is_summary and statistic not in ("mean", "total") and view != "flat":
        warn(f"a summary profile has the {statistic} of functions only. See --view flat.")


def _load(source: str | None, part: "Narrowing") -> tuple["Result", "Overhead | None"]:
    from taucmd.analysis.narrowing import narrowed

    if source and sources.names_several(source):
        from taucmd.analysis.repeats import mean_of

        repeats = sources.completed(sources.load_group(source))
        return mean_of(source, (narrowed(each, part) for each in repeats)), None
    result, overhead = sources.load_one(source)
    is_whole = not (part.window or part.steps or part.within)
    return narrowed(result, part), overhead if is_whole else None


def _file_name(text: str) -> str:
    """A trial or a folder after the flag is what to show."""
    if re.fullmatch(r"(.*:)?\d+", text) or os.path.isdir(text):
        raise ValueError("name a file.")
    return text


@with_optional_value("--suggest-select-file", Values("FILE", _file_name, "-"))
def show(
    source: Source = None,
    view: Annotated[
        ViewName | None,
        typer.Option(case_sensitive=False, help="One table, in place of the overview."),
    ] = None,
    rank: Annotated[int | None, typer.Option(metavar="N", help="Only this rank.")] = None,
    thread: Annotated[int | None, typer.Option(metavar="N", help="Only this thread.")] = None,
    statistic: Annotated[
        Statistic, typer.Option(case_sensitive=False, help="How ranks are combined.")
    ] = "mean",
    metric: Metric = None,
    sort: Annotated[
        SortKey, typer.Option(case_sensitive=False, help="The order of the flat table.")
    ] = "exclusive",
    pattern: Annotated[
        str, typer.Option("--filter", metavar="TEXT", help="Only names that contain this.")
    ] = "",
    limit: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Rows to show; 0 shows all.")
    ] = None,
    output: Annotated[
        bool, typer.Option("--output", help="Print what the program printed.")
    ] = False,
    suggest_select_file: Annotated[
        str | None,
        typer.Option(
            metavar="[FILE]",
            help="Write or print a selection file that leaves out the cheap, frequent functions.",
        ),
    ] = None,
    as_json: AsJson = False,
    html: Html = None,
    window: narrowing.Window = None,
    steps: narrowing.Steps = None,
    step_at: narrowing.StepAt = None,
    within: narrowing.Within = None,
) -> None:
    """Show where the time went, and what to fix first. Repeats such as 2-5 show their mean."""
    from taucmd.analysis import summary
    from taucmd.analysis.narrowing import Narrowing
    from taucmd.report import as_json as json_report
    from taucmd.report.query import Query
    from taucmd.report.text import overview

    styles = {
        "view": view is not None,
        "output": output,
        "json": as_json,
        "html": html is not None,
        "suggest_select_file": suggest_select_file is not None,
    }
    one_style(**styles)
    if sort != "exclusive" and (view not in (None, "flat") or html or output):
        raise UsageError("--sort orders the flat table only. Leave it out, or use --view flat.")
    if html and (pattern or limit is not None or statistic != "mean"):
        raise UsageError("the page has its own controls for --filter, --limit and --statistic.")
    part = narrowing.asked(window, steps, step_at, within)
    if output and part != Narrowing():
        raise UsageError(
            "--output prints all that the program printed. Leave out the other options."
        )
    result, overhead = _load(source, part)
    if output and result.runs > 1:
        raise UsageError(f"--output prints what one trial printed, and '{source}' names several.")
    flags = (f"--{style.replace('_', '-')}" for style in styles if styles[style])
    given = {
        "rank": rank is not None,
        "thread": thread is not None,
        "statistic": statistic != "mean",
        "metric": metric is not None,
        "sort": sort != "exclusive",
        "filter": bool(pattern),
        "limit": limit is not None,
    }
    style = f"--view {view}" if view else next(flags, "the overview")
    _warn_of_ignored(result, style, view, given, statistic)
    rows = limit if limit is not None else 0 if as_json else 20
    query = Query(0, statistic, sort, pattern, rows, rank, thread)
    if whole := result.profile:
        query = replace(query, metric=summary.find_metric(whole, metric))
        if (of_threads := summary.restricted(whole, rank, thread)) is not whole:
            result = replace(result, profile=of_threads, whole=whole)

    if output:
        if not sys.stdout.buffer.write(result.read_output()):
            say("No output was kept: the program printed none, or it went to a device.")
    elif suggest_select_file is not None:
        _suggest(result, suggest_select_file)
    elif as_json:
        print_json(json_report.document(result, query, overhead))
    elif html:
        from taucmd.report.page.trial_page import trial_page

        write_page(html, trial_page(result, query, overhead))
    elif view:
        print(_view_text(view, result, query))
    else:
        print(overview.overview(result, query, overhead, limited=limit is None))
