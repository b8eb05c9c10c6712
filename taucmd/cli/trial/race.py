import math
import re
import signal
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from taucmd import interrupts
from taucmd.cli import projects
from taucmd.cli.listing import AsJson, one_style, print_json
from taucmd.cli.parsing import with_settings
from taucmd.cli.trial.create import job_request, require_submit
from taucmd.cli.trial.show import Html, write_page
from taucmd.cli.trial.studies import Limit, Margin, share_of
from taucmd.errors import UsageError, say
from taucmd.invocation import user_environment
from taucmd.location import find_project
from taucmd.settings.target import JOB_KEYS, Target

if TYPE_CHECKING:
    from pathlib import Path

    from taucmd.analysis.races import Race

_SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600}
_MOST_ROUNDS = 1000


def _seconds(budget: str | None) -> float:
    if budget is None:
        return math.inf
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) *([smh]?)", budget.strip().lower())):
        raise UsageError(f"--budget: '{budget}' is not a time. Write it like 90s, 10m or 2h.")
    return float(match[1]) * _SECONDS_IN[match[2]]


def _report(found: "Race", limit: int, as_json: bool, html: "Path | None") -> None:
    from taucmd.report import races

    if as_json:
        print_json(races.race_json(found))
    elif html:
        from taucmd.report.page.html import comparison_page

        title = races.verdict_sentence(found.standing)
        write_page(html, comparison_page(found.comparison, "s", limit, title))
    else:
        print(races.race_text(found, limit))


@with_settings(Target, only=JOB_KEYS)
def race(
    a: Annotated[str, typer.Argument(metavar="'COMMAND A'", help="What you have, in quotes.")],
    b: Annotated[str, typer.Argument(metavar="'COMMAND B'", help="What may be better.")],
    margin: Margin = "2",
    budget: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Start no round that would end after 90s, 10m or 2h."),
    ] = None,
    rounds: Annotated[
        int, typer.Option(min=1, max=_MOST_ROUNDS, metavar="N", help="Run each at most N times.")
    ] = 50,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Do not go on with an undecided race of these two.")
    ] = False,
    submit: Annotated[
        bool, typer.Option("--submit", help="Hand each run to the scheduler, and wait for it.")
    ] = False,
    limit: Limit = 10,
    as_json: AsJson = False,
    html: Html = None,
    **texts: str | None,
) -> None:
    """Run two commands in turn until it is clear whether B is faster, slower or the same."""
    from taucmd.report import races
    from taucmd.runner import trial as running
    from taucmd.runner.project import Project
    from taucmd.studies import commands
    from taucmd.studies import race as racing
    from taucmd.studies.study import StoppedError, Study, Terms

    signal.signal(signal.SIGPIPE, signal.SIG_IGN)  # Our messages must not end us.
    one_style(json=as_json, html=html is not None)
    share, allowed, asked = share_of(margin), _seconds(budget), Target.parse_flags(texts)
    require_submit(submit, asked)
    sides = [commands.parse(a), commands.parse(b)]
    if find_project() is None:
        projects.change_project(lambda catalog: None)
    project = Project.open()
    with project.store.read() as catalog:
        experiment = catalog.selected()
    plans = []
    for name, side in zip(racing.SIDES, sides, strict=True):
        plan = running.prepare(experiment, side.words, user_environment(), side.variables, submit)
        plans.append(replace(plan, record=replace(plan.record, description=f"race, {name}")))
    running.announce(plans)

    job = job_request(experiment, asked, []) if submit else None
    study = Study(project, "race", plans, Terms(allowed, job, fresh))
    try:
        found = racing.run(
            project, study, plans, share, rounds, lambda standing: say(races.round_line(standing))
        )
    except (KeyboardInterrupt, StoppedError) as stop:
        say("Stopped. The same command goes on with this race.")
        if isinstance(stop, StoppedError) and stop.return_code != 128 + signal.SIGINT:
            raise typer.Exit(stop.return_code) from None
        interrupts.die()
        raise
    _report(found, limit, as_json, html)
    if found.standing.decision == "inconclusive":
        more = f", with --rounds {2 * rounds}," if found.standing.rounds >= rounds else ""
        say(f"Next: the same command{more} goes on with this race.")
