import contextlib
import math
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from taucmd.cli.listing import AsJson, one_style, print_json
from taucmd.cli.parsing import with_settings
from taucmd.cli.trial.create import job_request, require_submit, with_passed_options
from taucmd.cli.trial.show import Html, write_page
from taucmd.cli.trial.studies import USUAL_MARGIN, Margin, share_of
from taucmd.cli.trial.studying import (
    Budget,
    Fresh,
    Submit,
    open_project,
    require_room_for,
    resumable,
    seconds_of,
)
from taucmd.errors import UsageError, say, warn
from taucmd.invocation import user_environment
from taucmd.settings.target import JOB_KEYS, Target
from taucmd.studies import sweeps

if TYPE_CHECKING:
    from taucmd.analysis.tuning import Tuning
    from taucmd.analysis.variants import Space
    from taucmd.report.tuning import Setup
    from taucmd.runner.project import Project
    from taucmd.studies.builds import Builds
    from taucmd.studies.checks import Check
    from taucmd.studies.study import Study, Terms
    from taucmd.studies.trying import Subject
    from taucmd.studies.tune import Limits

USUAL_ROUNDS = 20
_USUAL_TOLERANCE = "1e-9"
_MOST_VARIANTS, _MOST_VALUES, _MOST_RUNS, _MOST_ROUNDS = 10_000, 100, 400, 1000
_KIND = "search"

Sweeps = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=V1,V2",
        help="Values to choose from, the present one first: {NAME} in the command and $NAME take "
        "them. Can be repeated.",
    ),
]
Build = Annotated[
    str | None,
    typer.Option(metavar="COMMAND", help="Builds a variant from clean; {NAME} and $NAME work too."),
]
CheckText = Annotated[
    str | None,
    typer.Option(
        metavar="output|COMMAND",
        help="Reject a variant whose output differs from the start's, or for which this command "
        "fails. The command's input is the run's output.",
    ),
]
CheckLines = Annotated[
    str | None,
    typer.Option(
        metavar="PATTERN", help="Check only the lines of output that match this regular expression."
    ),
]
Tolerance = Annotated[
    str | None,
    typer.Option(
        metavar="SHARE",
        help=f"How far decimal numbers in the output may differ. Default: {_USUAL_TOLERANCE}.",
    ),
]
Timeout = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", help="End a run after this. Default: three times the start's, plus 5s."
    ),
]
Runs = Annotated[
    int | None,
    typer.Option(
        min=3,
        max=_MOST_RUNS,
        metavar="N",
        help="Stop searching after N runs that worked. Default: 35 for 48 variants, at most 200.",
    ),
]
Rounds = Annotated[
    int, typer.Option(min=1, max=_MOST_ROUNDS, metavar="N", help="Race for at most N rounds.")
]


def _space(texts: list[str]) -> "Space":
    from taucmd.analysis.variants import Space

    space = Space(sweeps.parse(texts))
    for name, values in space.axes.items():
        if len(values) > _MOST_VALUES:
            raise UsageError(
                f"the sweep of {name} has more than {_MOST_VALUES} values. List fewer."
            )
        if twice := [value for value in values if values.count(value) > 1]:
            raise UsageError(f"the sweep of {name} has {twice[0]} twice. List each value once.")
    if space.size < 2:
        raise UsageError("there is nothing to choose from. Give values like: --sweep np=1,2,4")
    if space.size > _MOST_VARIANTS:
        raise UsageError(
            f"that makes {space.size:,} variants; a search takes up to {_MOST_VARIANTS:,}. Leave "
            "out some values, or tune some sweeps first."
        )
    return space


def _tolerance(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (share := float(text)) < 1:
            return share
    raise UsageError(f"--tolerance: '{text}' is not a share below 1. Write it like 1e-6.")


def _check(text: str | None, lines: str | None, tolerance: str | None) -> "Check | None":
    from taucmd.studies import checks

    if text == "output" or (text is None and lines is not None):
        try:
            pattern = None if lines is None else re.compile(lines)
        except re.error as error:
            raise UsageError(
                f"--check-lines: '{lines}' is not a regular expression: {error}. Put \\ before a "
                "character such as ( to match it."
            ) from None
        return checks.ByOutput(pattern, _tolerance(tolerance or _USUAL_TOLERANCE))
    for flag, given in (("--check-lines", lines), ("--tolerance", tolerance)):
        if given is not None:
            raise UsageError(f"{flag} is for comparing output. Give it with --check output.")
    return None if text is None else checks.ByCommand(text)


def _timeout(text: str | None) -> float | None:
    if (seconds := seconds_of("--timeout", text)) == 0:
        raise UsageError("--timeout: no program can run in no time. Write it like 90s, 10m or 2h.")
    return None if math.isinf(seconds) else seconds


def _require_usable(build: str | None, check: str | None, html: Path | None) -> None:
    """Now, and not after hours of runs."""
    for flag, text in (("--build", build), ("--check", check)):
        if text is not None and not text.strip():
            raise UsageError(f"{flag} is empty. Give it a command, in quotes.")
    require_room_for(html)


def _warn_of_slips(space: "Space", texts: list[str]) -> None:
    for name in sorted({name for text in texts for name in re.findall(r"(?<!\$)\{(\w+)\}", text)}):
        if name not in space.axes and name.isidentifier():
            warn(f"no sweep is named {name}, so {{{name}}} stays as it is.")
    for name in space.axes:
        if name.islower() and not sweeps.is_named(name, texts):
            warn(f"no command has {{{name}}}, so {name} is only set as a variable.")


def _study(project: "Project", subject: "Subject", build: str | None, terms: "Terms") -> "Study":
    from taucmd.analysis.variants import START
    from taucmd.runner import trial as running
    from taucmd.studies import builds
    from taucmd.studies.study import Study

    if build:  # There may be no program yet, but a shell meets the same conditions.
        plan = running.prepare(
            subject.experiment, ["sh"], user_environment(), {}, subject.submitted
        )
    else:
        plan = subject.plan(START)
    running.announce([plan])
    axes = list(subject.space.axes.items())
    question = [subject.command, axes, build, repr(subject.check), subject.timeout, terms.job]
    inputs = builds.inputs(build, subject.command_of(START)) if build else None
    return Study(project, _KIND, [plan], terms, question, inputs)


@contextlib.contextmanager
def _building(text: str | None, names: list[str], study: "Study") -> Iterator["Builds | None"]:
    """If the search is cut short, says which build it leaves."""
    from taucmd.report.tuning import build_sentence
    from taucmd.studies.builds import Builds

    if not text:
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="tau-builds-") as folder:
        builds = Builds(text, names, Path(folder), study.save)
        try:
            yield builds
        except BaseException:
            if builds.is_begun:
                say(build_sentence(builds.values_in_place))
            raise


def _report(found: "Tuning", setup: "Setup", as_json: bool, html: Path | None) -> None:
    from taucmd.report import tuning

    if as_json:
        print_json(tuning.tuning_json(found, setup))
    elif html:
        from taucmd.report.page.tuning_page import tuning_page

        write_page(html, tuning_page(found, setup), tuning.conclusion(found))
    else:
        print(tuning.tuning_text(found, setup))


def _say_how_to_go_on(found: "Tuning", limits: "Limits") -> None:
    runs = sum(len(each.seconds) for each in found.tried)
    rounds = found.race.standing.rounds if found.race else 0
    is_undecided, flags = found.verdict == "inconclusive", []
    if found.search_end == "runs" and limits.search_runs < _MOST_RUNS:
        flags.append(f"--runs {min(2 * max(runs, limits.search_runs), _MOST_RUNS)}")
    if is_undecided and limits.rounds <= rounds < _MOST_ROUNDS:
        flags.append(f"--rounds {min(max(2 * rounds, USUAL_ROUNDS), _MOST_ROUNDS)}")
    if flags:
        say(f"The same command, with {' '.join(flags)}, goes on with this {_KIND}.")
    elif found.search_end == "budget" or (is_undecided and rounds < limits.rounds):
        say(f"The same command goes on with this {_KIND}.")


@with_settings(Target, only=JOB_KEYS)
def tune(
    command: Annotated[list[str], typer.Argument(metavar="COMMAND...", help="What to run.")],
    sweep: Sweeps = None,
    build: Build = None,
    check: CheckText = None,
    check_lines: CheckLines = None,
    tolerance: Tolerance = None,
    timeout: Timeout = None,
    budget: Budget = None,
    runs: Runs = None,
    rounds: Rounds = USUAL_ROUNDS,
    margin: Margin = USUAL_MARGIN,
    fresh: Fresh = False,
    submit: Submit = False,
    as_json: AsJson = False,
    html: Html = None,
    **texts: str | None,
) -> None:
    """Find the fastest values of some sweeps, and race them against the first ones. Our options end
    at the command's first word."""
    from taucmd.analysis.search import usual_most_runs
    from taucmd.report.tuning import Setup
    from taucmd.report.tuning_progress import opening
    from taucmd.studies import builds, checks, commands, recipes
    from taucmd.studies.study import Terms
    from taucmd.studies.trying import Subject
    from taucmd.studies.tune import Limits, Tuner

    one_style(json=as_json, html=html is not None)
    passed, command = with_passed_options(command, submit, "tune")
    quoted = commands.of_words(command)
    assignments = [f"{name}={value}" for name, value in quoted.variables.items()]
    command = ["env", *assignments, *quoted.words] if assignments else quoted.words
    space, asked = _space(sweep or []), Target.parse_flags(texts)
    require_submit(submit, asked)
    _require_usable(build, check, html)
    judge, longest = _check(check, check_lines, tolerance), _timeout(timeout)
    allowed = seconds_of("--budget", budget)
    limits = Limits(allowed, runs or usual_most_runs(space), rounds, share_of(margin))

    project = open_project()
    with project.store.read() as catalog:
        experiment = catalog.selected()
    job = job_request(experiment, asked, passed) if submit else None
    of_runs = [*command, *(job or {}).values()]
    _warn_of_slips(space, [*of_runs, build or ""])
    subject = Subject(experiment, space, command, judge, longest, submit)
    study = _study(project, subject, build, Terms(allowed, job, fresh))
    names = builds.names_for(build or "", list(space.axes), of_runs)
    say(opening(space, names if build else None))
    with resumable(_KIND), _building(build, names, study) as building:
        found = Tuner(project, study, subject, building, limits).run()
        best = space.values(found.best)
        if building:
            building.leave(best, subject.command_of(found.best))

    words = [*recipes.submitting(asked, passed), *command] if submit else command
    setup = Setup(
        command=recipes.to_run(words, best, build or ""),
        is_checked=judge is not None,
        compares_all_output=isinstance(judge, checks.ByOutput) and not judge.lines,
        build=build and recipes.to_build(build, {name: best[name] for name in names}),
        in_place=building.values_in_place if building else None,
    )
    _say_how_to_go_on(found, limits)
    _report(found, setup, as_json, html)
    if found.is_final:
        study.finish()
