from typing import TYPE_CHECKING, Annotated

import typer

from taucmd.cli.listing import AsJson, one_style, print_json
from taucmd.cli.trial.show import Html, write_page
from taucmd.errors import TauError, warn

if TYPE_CHECKING:
    from taucmd.analysis.history import History
    from taucmd.data.commits import Commit


def _gate(found: "History", head: "Commit", since: "Commit | None", allowed: float) -> None:
    """It does not pass what it could not judge."""
    fix = "Run: tau trial create --repeat 3 COMMAND"
    if found.points[-1].commit != head:
        raise TauError(f"HEAD has no trial in this history, so it cannot be judged. {fix}")
    if since == head:  # Its time was accepted.
        return
    if len(found.points) == 1:
        raise TauError("no earlier commit has a trial in this history, so HEAD cannot be judged.")
    than = f"slower than {found.points[found.course.fastest].commit.short}"
    if found.course.is_slower_by(allowed):
        raise TauError(
            f"HEAD is {found.course.percent:.1f}% {than}; the limit is {allowed:g}%. To accept "
            f"that, add: --since {head.short}"
        )
    if found.percent_measured > allowed:
        earlier = found.points[found.fastest_before].commit.short
        doubt = f"HEAD was measured {found.percent_measured:.1f}% above the level at {earlier}"
        if not found.is_judged:
            raise TauError(f"{doubt}, and the runs are too few to rule out a slowdown. {fix}")
        warn(f"{doubt}, but that may be noise, so it passes.")


def history(
    trial: Annotated[
        str | None,
        typer.Argument(
            metavar="[TRIAL]", help="Take the trials that ran as this one did. Default: the last."
        ),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="REVISION", help="Start at this commit.")
    ] = None,
    fail_if_slower: Annotated[
        str | None,
        typer.Option(
            metavar="PERCENT",
            help="Exit 1 if HEAD is slower by more than at its fastest, and beyond the noise.",
        ),
    ] = None,
    limit: Annotated[
        int, typer.Option(min=0, metavar="N", help="Commits in the table; 0 shows all.")
    ] = 10,
    as_json: AsJson = False,
    html: Html = None,
) -> None:
    """Show the time and the top functions by commit, with the steps and drifts in them."""
    from taucmd.report import history as report
    from taucmd.runner.project import Project
    from taucmd.runner.repository import Repository
    from taucmd.settings.declaration import number
    from taucmd.studies.history import gather

    one_style(json=as_json, html=html is not None)
    allowed = None
    if fail_if_slower is not None:
        allowed = number("", 0, float).read(fail_if_slower.removesuffix("%"), "--fail-if-slower")
    repository = Repository.around_here()
    found = gather(Project.open(), repository, trial, since, 0 if as_json or html else limit)
    if as_json:
        print_json(report.history_json(found))
    elif html:
        from taucmd.report.page.commit_pages import history_page

        write_page(html, history_page(found), report.verdict_sentence(found))
    else:
        print(report.history_text(found, limit), flush=True)
    if allowed is not None:
        _gate(
            found, repository.commit("HEAD"), repository.commit(since) if since else None, allowed
        )
