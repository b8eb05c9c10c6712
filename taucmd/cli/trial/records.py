"""Listing, editing, renumbering and deleting trials."""

import shlex
import time
from dataclasses import asdict
from typing import Annotated

import typer

from taucmd.cli.listing import AsJson, Entry, Long, Short, as_details, one_style, print_json
from taucmd.cli.projects import Force, confirm_deleting
from taucmd.data import record
from taucmd.errors import TauError, UsageError, say
from taucmd.model import trials
from taucmd.model.catalog import Catalog
from taucmd.model.store import open_store
from taucmd.model.trials import Trial
from taucmd.report.text import tables
from taucmd.runner.recovery import is_at_work, open_recovered

Trials = Annotated[
    list[str], typer.Argument(metavar="TRIAL...", help="Such as 3, 0-4 or EXPERIMENT:3.")
]


def _named(catalog: Catalog, references: list[str]) -> list[Trial]:
    found = (trial for each in references for trial in trials.find(catalog, each)[1])
    return list({trial.id: trial for trial in found}.values())


def _entry(trial: Trial) -> Entry:
    job, _, place = (trial.job or "").partition("@")
    return {
        "number": trial.number,
        "status": trial.status,
        "return_code": trial.return_code,
        "elapsed": trial.elapsed,
        "command": shlex.join(trial.command),
        "description": trial.description,
        "sweep": trial.sweep,
        "job": job or None,
        "job_place": place or None,
        "ending": trial.ending,
        "started": time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(trial.started)),
    }


def command_of(trial: Trial) -> str:
    point = "".join(f"{name}={value} " for name, value in trial.sweep.items())
    return point + shlex.join(trial.command)


def _row(trial: Trial) -> list[str]:
    return [
        str(trial.number),
        trial.status + "".join(f" ({why})" for why in [trial.ending or trial.return_code] if why),
        "-" if trial.elapsed is None else f"{trial.elapsed:.2f}",
        time.strftime("%m-%d %H:%M", time.localtime(trial.started)),
        command_of(trial) + f"  # {trial.description}" * bool(trial.description),
    ]


def list_trials(
    references: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TRIAL]...", help="Default: all of the selected experiment."),
    ] = None,
    short: Short = False,
    long: Long = False,
    as_json: AsJson = False,
) -> None:
    """List trials."""
    one_style(short=short, long=long, json=as_json)
    store = open_recovered()
    with store.read() as catalog:
        found = (
            _named(catalog, references)
            if references
            else trials.of_experiment(catalog, catalog.selected())
        )
    if as_json:
        print_json([_entry(trial) for trial in found])
    elif short:
        print("".join(f"{trial.number}\n" for trial in found), end="")
    elif not found:
        say("No trials yet. Run: tau trial create COMMAND")
    elif long:
        folders = map(store.trial_folder, found)
        details = ({**asdict(record.read(folder)), "folder": str(folder)} for folder in folders)
        print(as_details([_entry(t) | d | _entry(t) for t, d in zip(found, details, strict=True)]))
    else:
        headers = ["trial", "status", "seconds", "started", "command"]
        print(tables.wrapped_table(headers, [_row(trial) for trial in found], "rlr"))


def edit(
    reference: Annotated[
        str | None, typer.Argument(metavar="[TRIAL]", help="Default: the last one.")
    ] = None,
    description: Annotated[str | None, typer.Option(metavar="TEXT", help="Its new note.")] = None,
    new_number: Annotated[
        int | None, typer.Option(min=0, max=trials.MAX_NUMBER, metavar="N", help="Its new number.")
    ] = None,
) -> None:
    """Change a trial's description or number. What it recorded never changes."""
    if description is None and new_number is None:
        raise UsageError("nothing to change. See: tau trial edit --help")
    with open_recovered().write() as catalog:
        _, trial = trials.find_one(catalog, reference)
        if description is not None:
            trials.change(catalog, trial, description=tables.printable(description))
        if new_number is not None:
            trials.renumber(catalog, [(trial, new_number)])


def cancel(
    references: Annotated[
        list[str] | None, typer.Argument(metavar="[TRIAL]...", help="Default: the last one.")
    ] = None,
) -> None:
    """Stop trials that are queued or running. A job's other trials stop with it."""
    from taucmd.runner import submission

    store = open_recovered()
    with store.read() as catalog:
        named = _named(catalog, references) if references else trials.find(catalog, None)[1]
    if not any(trial.is_open for trial in named):
        raise TauError(f"trial {named[0].number} has ended already. See: tau trial list")
    for trial in {each.owner or each.job: each for each in named if each.is_open}.values():
        submission.cancel(store, trial)
    say("Cancelled. What was recorded so far is kept.")


def delete(references: Trials, force: Force = False) -> None:
    """Delete trials."""
    store = open_store()
    with store.read() as catalog:
        doomed = _named(catalog, references)
    if not force and (busy := [trial for trial in doomed if is_at_work(store, trial)]):
        raise TauError(
            f"trial {busy[0].number} is still {busy[0].status}. Run `tau trial cancel "
            f"{busy[0].number}`, or add --force."
        )
    confirm_deleting(len(doomed), "", force)
    with store.write() as catalog:
        for trial in doomed:
            trials.remove(catalog, trial)
    store.discard_folders(doomed)


def renumber(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TRIAL... --to NUMBER...]", help="Default: close all gaps."),
    ] = None,
) -> None:
    """Give trials other numbers. Two can swap: tau trial renumber 0 1 --to 1 0"""
    words = words or []
    split = words.index("--to") if "--to" in words else len(words)
    numbers = [int(word) for word in words[split + 1 :] if word.isdecimal() and len(word) < 10]
    with open_recovered().write() as catalog:
        if words:
            chosen = _named(catalog, words[:split])
        else:
            chosen = trials.of_experiment(catalog, catalog.selected())
            numbers = list(range(len(chosen)))
        if len(chosen) != len(numbers) or (words and len(numbers) != len(words) - split - 1):
            raise UsageError(
                "give a new number for each trial, as in: tau trial renumber 4 7 --to 0 1"
            )
        trials.renumber(catalog, list(zip(chosen, numbers, strict=True)))
