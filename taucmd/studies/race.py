"""Runs two commands in rounds until it can say which is faster."""

from collections.abc import Callable

from taucmd.analysis import comparison
from taucmd.analysis.races import Race, Standing
from taucmd.analysis.runs import as_run
from taucmd.errors import TauError
from taucmd.model.trials import Trial
from taucmd.runner.project import Project
from taucmd.runner.trial import Prepared
from taucmd.studies.study import Study

SIDES = "AB"


def _run_round(study: Study, plans: list[Prepared], done: list[list[Trial]]) -> None:
    for side in study.random.sample(range(2), 2):
        trial = study.run(plans[side])
        if trial.status != "completed":
            raise TauError(
                f"{SIDES[side]} failed with exit status {trial.return_code}, so its time means "
                f"nothing. See: tau trial show {trial.number} --output"
            )
        done[side].append(trial)


def run(
    project: Project,
    study: Study,
    plans: list[Prepared],
    margin: float,
    most_rounds: int,
    show: Callable[[Standing], None],
) -> Race:
    """`show` is called after each new round."""
    done: list[list[Trial]] = [[], []]
    while True:
        is_new, started = not study.is_replaying, study.seconds
        _run_round(study, plans, done)
        a_seconds, b_seconds = ([trial.elapsed or 0 for trial in side] for side in done)
        standing = Standing(a_seconds, b_seconds, margin)
        if is_new:
            show(standing)
        if standing.decision != "inconclusive":
            study.finish()
            break
        next_round = max(study.seconds - started, a_seconds[-1] + b_seconds[-1])
        if standing.rounds >= most_rounds or not study.has_time_for(next_round):
            break
    experiment = plans[0].experiment
    before, after = ([as_run(project.result(experiment, t)) for t in side] for side in done)
    return Race(standing, comparison.compare(before, after))
