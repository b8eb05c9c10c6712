"""Handing trials to a batch system, waiting for them, and cancelling them."""

import json
import os
import shlex
import signal
import time
from collections.abc import Mapping
from dataclasses import asdict, replace

from taucmd.errors import TauError, UsageError
from taucmd.invocation import python_command
from taucmd.model import trials
from taucmd.model.store import Store
from taucmd.model.trials import Trial
from taucmd.runner import job, program, recovery, schedulers
from taucmd.runner.schedulers.request import Request
from taucmd.runner.trial import Prepared, register, withdraw

_LONGEST_PAUSE = 30


def _request(settings: Mapping[str, str], command: list[str]) -> Request:
    try:
        options = shlex.split(settings["submit_options"])
    except ValueError:  # A sweep's value can bring in a lone quote.
        raise UsageError(
            f"the options for the scheduler have an unclosed quote: {settings['submit_options']}"
        ) from None
    return Request(
        nodes=settings["nodes"],
        tasks=settings["tasks"],
        launched=program.task_count(command),
        time=settings["time"],
        partition=settings["partition"],
        account=settings["account"],
        options=tuple(options),
    )


def submit(
    store: Store, prepared: Prepared, repeat: int, settings: Mapping[str, str]
) -> list[Trial]:
    """One job, which runs the trial `repeat` times. `settings` has the target's JOB_KEYS."""
    scheduler = schedulers.available(settings["scheduler"])
    about = replace(prepared.record, started=time.time())
    request = _request(settings, about.command)
    added = [register(store, prepared.experiment, about) for _ in range(repeat)]
    try:
        folders = [store.trial_folder(trial) for trial in added]
        for folder in folders:
            (folder / job.NAME).write_text(
                json.dumps(prepared.injection and asdict(prepared.injection))
            )
            if prepared.time_limit:
                (folder / job.LIMIT).write_text(str(prepared.time_limit))
        command = shlex.join([*python_command(job.__name__), *map(str, folders)])
        name = schedulers.submit(scheduler, command, request, store.job_log, prepared.environment)
    except (TauError, OSError):
        for trial in added:
            withdraw(store, trial)
        raise
    added = [replace(trial, owner=None, job=name) for trial in added]
    with store.write() as catalog:
        for trial in added:
            trials.change(catalog, trial, owner=None, job=trial.job)
    return added


def wait(store: Store, trial: Trial) -> Trial:
    """Asks less and less often: a scheduler serves everybody."""
    pause = 0.2
    while True:
        recovery.recover(store)
        with store.read() as catalog:
            found = trials.as_it_is_now(catalog, trial)
        if not found:
            raise TauError(f"trial {trial.number} was deleted while it was waited for.")
        if not found.is_open:
            return found
        time.sleep(pause := min(pause * 1.2, _LONGEST_PAUSE))


def cancel(store: Store, trial: Trial) -> None:
    if pid := recovery.local_owner(trial):
        os.kill(pid, signal.SIGTERM)
    elif trial.job:
        schedulers.cancel(trial.job, store.job_log(trial.job))
    else:
        host = (trial.owner or "another host").split()[0]
        raise TauError(
            f"trial {trial.number} has no tau command on this host to stop. Stop its program, on "
            f"{host}."
        )
