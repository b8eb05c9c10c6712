import shlex
from typing import Annotated

import typer

from taucmd.cli.listing import AsJson, one_style, print_json
from taucmd.cli.parsing import with_settings
from taucmd.cli.trial import late_options
from taucmd.cli.trial.create import job_request, require_submit
from taucmd.cli.trial.show import Html, write_page
from taucmd.cli.trial.studies import USUAL_MARGIN, Limit, Margin, share_of
from taucmd.cli.trial.studying import (
    Budget,
    Fresh,
    Submit,
    open_project,
    require_room_for,
    resumable,
    seconds_of,
)
from taucmd.errors import UsageError, say
from taucmd.invocation import user_environment
from taucmd.settings.target import JOB_KEYS, Target


@with_settings(Target, only=JOB_KEYS)
def bisect(
    context: typer.Context,
    good: Annotated[str, typer.Argument(metavar="GOOD", help="A git revision that is fast.")],
    bad: Annotated[str, typer.Argument(metavar="BAD", help="A later one that is slow.")],
    command: Annotated[
        list[str], typer.Argument(metavar="COMMAND...", help="What to run at each commit.")
    ],
    build: Annotated[
        str | None,
        typer.Option(metavar="'COMMAND'", help="What builds a fresh checkout, from this folder."),
    ] = None,
    copy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH", help="Give every commit this file or folder of yours. Can be repeated."
        ),
    ] = None,
    skip: Annotated[
        list[str] | None,
        typer.Option(metavar="REVISION", help="Do not test this commit. Can be repeated."),
    ] = None,
    margin: Margin = USUAL_MARGIN,
    budget: Budget = None,
    fresh: Fresh = False,
    submit: Submit = False,
    limit: Limit = 5,
    as_json: AsJson = False,
    html: Html = None,
    **texts: str | None,
) -> None:
    """Find the commit that made a command slow, and the function that grew. Your files stay as
    they are. Our options end at the command's first word."""
    if late_options.are_among([good, bad, *command], 2):
        late_options.run_again(context, [good, bad, *command], 2)
        return

    from taucmd.report import bisection as report
    from taucmd.runner.repository import Repository, apart_from_checkout
    from taucmd.studies import bisect as bisecting
    from taucmd.studies import commands
    from taucmd.studies.bisect_files import Files
    from taucmd.studies.commit_builds import Recipe
    from taucmd.studies.study import Terms

    one_style(json=as_json, html=html is not None)
    share, allowed = share_of(margin), seconds_of("--budget", budget)
    asked, to_run = Target.parse_flags(texts), commands.of_words(command)
    require_submit(submit, asked)
    require_room_for(html)
    repository, environment = Repository.around_here(), apart_from_checkout(user_environment())
    first, last = bisecting.ends(repository, good, bad)
    skipped = [repository.commit(revision) for revision in skip or ()]
    if first in skipped or last in skipped:
        raise UsageError("--skip names GOOD or BAD. Name another commit as that end.")
    assigned = [f"{name}={value}" for name, value in to_run.variables.items()]
    files = Files(repository, [*assigned, *to_run.words], build, copy or [])
    files.warn_of_traps(environment)

    project = open_project()
    with project.store.read() as catalog:
        experiment = catalog.selected()
    # For a `tau` in the build, and whatever is selected meanwhile.
    environment["TAUCMD_PROJECT"] = str(project.store.folder.parent)
    environment["TAUCMD_EXPERIMENT"] = experiment.name
    question = bisecting.Question(repository, first, last, skipped, files, share)
    recipe = Recipe(experiment, build, to_run, environment, submit)
    terms = Terms(allowed, job_request(experiment, asked, []) if submit else None, fresh)
    with resumable("bisect"):
        found = bisecting.run(
            project, question, recipe, terms, lambda *news: say(report.round_line(*news))
        )

    options = late_options.given(context, but=("as_json", "html", "fresh"))
    again = shlex.join([*options, *command])
    if as_json:
        print_json(report.bisection_json(found))
    elif html:
        from taucmd.report.page.commit_pages import bisection_page

        write_page(
            html, bisection_page(found, limit, again), report.verdict_sentence(found.findings)
        )
    else:
        print(report.bisection_text(found, limit, again))
