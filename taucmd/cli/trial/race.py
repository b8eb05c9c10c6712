from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from taucmd.cli.listing import AsJson, one_style, print_json
from taucmd.cli.parsing import with_settings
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
from taucmd.errors import say
from taucmd.invocation import user_environment
from taucmd.settings.target import JOB_KEYS, Target

if TYPE_CHECKING:
    from pathlib import Path

    from taucmd.analysis.races import Race

_MOST_ROUNDS = 1000


def _report(found: "Race", limit: int, as_json: bool, html: "Path | None") -> None:
    from taucmd.report import races

    if as_json:
        print_json(races.race_json(found))
    elif html:
        from taucmd.report.page.comparison_page import comparison_page

        title = races.verdict_sentence(found.standing)
        write_page(html, comparison_page(found.comparison, "s", limit, title), title)
    else:
        print(races.race_text(found, limit))


@with_settings(Target, only=JOB_KEYS)
def race(
    a: Annotated[str, typer.Argument(metavar="'COMMAND A'", help="What you have, in quotes.")],
    b: Annotated[str, typer.Argument(metavar="'COMMAND B'", help="What may be better.")],
    margin: Margin = USUAL_MARGIN,
    budget: Budget = None,
    rounds: Annotated[
        int, typer.Option(min=1, max=_MOST_ROUNDS, metavar="N", help="Run each at most N times.")
    ] = 50,
    fresh: Fresh = False,
    submit: Submit = False,
    limit: Limit = 10,
    as_json: AsJson = False,
    html: Html = None,
    **texts: str | None,
) -> None:
    """Run two commands in turn until it is clear whether B is faster, slower or the same."""
    from taucmd.report import races
    from taucmd.runner import trial as running
    from taucmd.studies import commands
    from taucmd.studies import race as racing
    from taucmd.studies.study import Study, Terms

    one_style(json=as_json, html=html is not None)
    share, allowed, asked = (
        share_of(margin),
        seconds_of("--budget", budget),
        Target.parse_flags(texts),
    )
    require_submit(submit, asked)
    require_room_for(html)
    sides = [commands.parse(a), commands.parse(b)]
    project = open_project()
    with project.store.read() as catalog:
        experiment = catalog.selected()
    plans = []
    for name, side in zip(racing.SIDES, sides, strict=True):
        plan = running.prepare(experiment, side.words, user_environment(), side.variables, submit)
        plans.append(replace(plan, record=replace(plan.record, description=f"race, {name}")))
    running.announce(plans)

    job = job_request(experiment, asked, []) if submit else None
    study = Study(project, "race", plans, Terms(allowed, job, fresh))
    with resumable("race"):
        found = racing.run(
            project, study, plans, share, rounds, lambda standing: say(races.round_line(standing))
        )
    _report(found, limit, as_json, html)
    if found.standing.decision == "inconclusive":
        more = f", with --rounds {2 * rounds}," if found.standing.rounds >= rounds else ""
        say(f"Next: the same command{more} goes on with this race.")
