import itertools
import math
import shlex
import signal
import uuid
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from taucmd import interrupts
from taucmd.cli import projects
from taucmd.cli.parsing import with_settings
from taucmd.errors import TauError, UsageError, say, warn
from taucmd.invocation import user_environment
from taucmd.location import find_project
from taucmd.model.catalog import Experiment
from taucmd.model.trials import Trial
from taucmd.settings.target import DETECTED, JOB_KEYS, Target
from taucmd.studies import sweeps

if TYPE_CHECKING:
    from taucmd.runner.project import Project
    from taucmd.runner.trial import Prepared

MAX_TRIALS = 10_000


def _sweep_points(texts: list[str], repeat: int) -> list[dict[str, str]]:
    axes = sweeps.parse(texts)
    if (count := repeat * math.prod(map(len, axes.values()))) > MAX_TRIALS:
        raise UsageError(f"that makes {count:,} trials; one command runs up to {MAX_TRIALS:,}.")
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]


def with_passed_options(words: list[str], submit: bool, verb: str) -> tuple[list[str], list[str]]:
    """Options that are not ours are the scheduler's."""
    count = next(
        (index for index, word in enumerate(words) if not word.startswith("-")), len(words)
    )
    if count and not submit:
        raise UsageError(f"no such option: {words[0]}. See: tau trial {verb} --help")
    if count == len(words):
        raise UsageError(f"name a command to run. See: tau trial {verb} --help")
    return words[:count], words[count:]


def require_submit(submit: bool, given: Iterable[str]) -> None:
    """`given` has the keys of the options for a batch job that the user gave."""
    if not submit and (key := next(iter(given), None)):
        raise UsageError(f"--{key.replace('_', '-')} is for a batch job. Add --submit.")


def job_request(experiment: Experiment, asked: dict[str, str], passed: list[str]) -> dict[str, str]:
    request = {key: getattr(experiment.target.settings, key) for key in JOB_KEYS}
    options = [request["submit_options"], asked.get("submit_options", ""), shlex.join(passed)]
    return request | {**asked, "submit_options": " ".join(options)}


def _sum_up(project: "Project", plan: "Prepared", trial: Trial, brief: bool) -> None:
    """The program's exit status stands, whatever happens here."""
    from taucmd.report.text import overview

    try:
        say(overview.after_run(project.stored_result(plan.experiment, trial), brief))
    except (TauError, OSError, MemoryError) as error:
        warn(f"trial {trial.number} cannot be shown here: {str(error) or 'out of memory'}")


def _run_here(project: "Project", plans: list["Prepared"], repeat: int, quiet: bool) -> list[Trial]:
    """Repeats go round the sweep, so that a slow spell of the machine hits all points alike."""
    from taucmd.runner import trial as running

    done = []
    for plan in plans * repeat:
        trial, outcome = running.run(project.store, plan)
        done.append(trial)
        if not quiet:
            _sum_up(project, plan, trial, brief=len(plans) * repeat > 1)
        if outcome.return_code or outcome.asked_to_stop:
            if left := len(plans) * repeat - len(done):
                say(f"Stopped with {left} still to run.")
            if outcome.ended_by_ctrl_c:
                interrupts.die()
            raise typer.Exit(outcome.return_code)
    return done


def _submit(
    project: "Project", plans: list["Prepared"], repeat: int, request: dict[str, str]
) -> list[Trial]:
    from taucmd.runner import submission

    queued = []
    for plan in plans:
        filled = sweeps.filled_request(request, plan.record.sweep)
        queued += (added := submission.submit(project.store, plan, repeat, filled))
        numbers = (
            f"trial {added[0].number}"
            if repeat == 1
            else f"trials {added[0].number}-{added[-1].number}"
        )
        say(f"Submitted {numbers} as job {str(added[0].job).partition(':')[2]}.")
    return queued


def _wait_for(
    project: "Project", plan: "Prepared", queued: list[Trial], quiet: bool
) -> list[Trial]:
    from taucmd.runner import submission

    say("Waiting. Ctrl-C leaves the jobs running; `tau trial cancel` stops them.")
    done = []
    for trial in queued:
        done.append(submission.wait(project.store, trial))
        if not quiet:
            _sum_up(project, plan, done[-1], brief=len(queued) > 1)
    for trial in done:
        if trial.status != "completed":
            raise typer.Exit(trial.return_code or 1)
    return done


def _next_step(done: list[Trial], sweep_points: int) -> str | None:
    if sweep_points > 1:
        return "Next: tau trial scaling"
    if len(done) > 1:
        repeats = f"{done[0].number}-{done[-1].number}"
        return f"Next, after a change and more trials: tau trial compare {repeats} B"
    return None


@with_settings(Target, only=JOB_KEYS)
def create(
    command: Annotated[list[str], typer.Argument(metavar="COMMAND...", help="What to run.")],
    description: Annotated[str, typer.Option(metavar="TEXT", help="A note to keep with it.")] = "",
    repeat: Annotated[int, typer.Option(min=1, metavar="N", help="Run it N times.")] = 1,
    sweep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=V1,V2",
            help="Run it for each value: {NAME} in the command and $NAME take it. Can be repeated.",
        ),
    ] = None,
    submit: Annotated[
        bool,
        typer.Option(
            "--submit",
            help="Hand it to the scheduler, with any other options, written --qos=debug.",
        ),
    ] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for what was submitted.")] = False,
    quiet: Annotated[
        bool, typer.Option("--quiet", help="Print no summary after the run. Warnings remain.")
    ] = False,
    **texts: str | None,
) -> None:
    """Run a command, and record where its time goes. Our options end at its first word."""
    from taucmd.runner import launch, program, schedulers
    from taucmd.runner import trial as running
    from taucmd.runner.project import Project

    signal.signal(signal.SIGPIPE, signal.SIG_IGN)  # Our messages must not end us.
    points, asked = _sweep_points(sweep or [], repeat), Target.parse_flags(texts)
    passed, command = with_passed_options(command, submit, "create")
    require_submit(submit, [*asked, "wait"] if wait else asked)
    if find_project() is None:
        if submit:
            schedulers.available(asked.get("scheduler", DETECTED))
        first = sweeps.filled(command, points[0])
        launch.find_executable(program.with_interpreter(first, Target())[0])
        projects.change_project(lambda catalog: None)
    project = Project.open()
    with project.store.read() as catalog:
        experiment = catalog.selected()
    user, batch = user_environment(), uuid.uuid4().hex
    plans = [
        running.prepare(experiment, sweeps.filled(command, p), user, p, submit) for p in points
    ]
    plans = [
        replace(p, record=replace(p.record, description=description, batch=batch)) for p in plans
    ]
    running.announce(plans)

    request = job_request(experiment, asked, passed)
    if not submit:
        done = _run_here(project, plans, repeat, quiet)
        advice = _next_step(done, len(plans))
    elif wait:
        done = _wait_for(project, plans[0], _submit(project, plans, repeat, request), quiet)
        advice = _next_step(done, len(plans))
    else:
        _submit(project, plans, repeat, request)
        advice = "Next: tau trial list"
    if advice and not quiet:
        say(advice)
