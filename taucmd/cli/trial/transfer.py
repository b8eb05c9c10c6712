"""Getting trials out of a project, and into one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from taucmd.cli import projects
from taucmd.cli.trial.sources import Source, load_one
from taucmd.errors import say, warn
from taucmd.formats import exports
from taucmd.location import find_project

if TYPE_CHECKING:
    FormatName = str
else:
    FormatName = Literal[tuple(exports.names())]


def export(
    source: Source = None,
    form: Annotated[
        FormatName | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="Default: the measurement's --profile and --trace.",
        ),
    ] = None,
    destination: Annotated[Path, typer.Option(metavar="DIR", help="Made if need be.")] = Path(),
) -> None:
    """Write a trial's profile or trace for other tools, or the whole trial as an archive."""
    from taucmd.formats.export import export as write

    result, _ = load_one(source)
    written = write(result, form, destination)
    if result.trace_problem and result.record:
        warn(result.trace_problem)
    more = f" and {len(written) - 1:,} more" if written[1:] else ""
    say(f"Wrote {written[0]}{more}.")


def import_trial(
    path: Annotated[
        Path, typer.Argument(help="TAU profiles or traces, a ParaProf .ppk, or our archive.")
    ],
    description: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A note to keep with it.")
    ] = None,
) -> None:
    """Add a profile from elsewhere to the selected experiment, as a trial."""
    from taucmd.report.text import overview
    from taucmd.runner.loading import load
    from taucmd.runner.project import Project

    result = load(path)
    if find_project() is None:
        projects.change_project(lambda catalog: None)
    trial = Project.open().adopt(result, description)
    for note in overview.caveats(result):
        warn(note)
    if result.trace_problem:
        warn(result.trace_problem)
    say(f"Imported as trial {trial.number}: {overview.facts(result)}.\nNext: tau trial show")
