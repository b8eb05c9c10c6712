"""A trial's life: prepared, numbered, run, finished. Ranks never open the database."""

import math
import os
import socket
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from taucmd import launchers
from taucmd.data import record
from taucmd.data.record import TrialRecord
from taucmd.errors import TauError, say, warn
from taucmd.model import trials
from taucmd.model.catalog import Experiment
from taucmd.model.configuration import KINDS, Configuration, combine
from taucmd.model.overrides import is_on, not_honoured, overridden
from taucmd.model.store import Store
from taucmd.model.trials import Trial
from taucmd.runner import (
    environment,
    exclusions,
    launch,
    program,
    revisions,
    schedulers,
    site_run,
    tau_files,
)
from taucmd.runner.execution import execute
from taucmd.runner.finish import finish_trial
from taucmd.runner.recovery import own_identity
from taucmd.toolchain import compilers


@dataclass(frozen=True)
class Prepared:
    """Everything that can be refused has been checked, and nothing is recorded yet."""

    experiment: Experiment
    configuration: Configuration
    injection: environment.Injection | None
    environment: dict[str, str]
    record: TrialRecord
    # Seconds, for a run that is unattended. A job with a limit is unattended, even if it is inf.
    time_limit: float | None = None


def _injection(
    configuration: Configuration, command: list[str], submitted: bool
) -> environment.Injection | None:
    if configuration.measurement.baseline:
        return None
    if configuration.target.tau:
        return environment.Injection(
            [],
            [],
            site_run.variables_for(configuration),
            site_run.command_for(configuration, command),
        )
    return environment.injection(
        configuration, command, not (submitted or launchers.may_run_elsewhere(command))
    )


def prepare(
    experiment: Experiment,
    command: list[str],
    user: Mapping[str, str],
    sweep: Mapping[str, str],
    submitted: bool = False,
) -> Prepared:
    command, user = program.without_separator(command), {**user, **sweep}
    target = compilers.as_loaded(experiment.target.settings)
    command = program.with_interpreter(command, target)
    launch.find_executable(command[0])
    measurement, overrides = overridden(experiment.measurement.settings, user)
    overrides += (
        f"PATH now gives {getattr(target, key)}, which overrides --{key.replace('_', '-')} {was}"
        for key in ("cc", "mpi_cc")
        if (was := getattr(experiment.target.settings, key)) != getattr(target, key)
    )
    configuration = combine(target, experiment.application.settings, measurement)
    program.check_built_for(command, measurement)
    selection = exclusions.selection_for(measurement, command)
    names = {kind.noun: experiment.part(kind.noun).name for kind in KINDS}
    given = _injection(configuration, command, submitted)
    return Prepared(
        experiment,
        configuration,
        given,
        user,
        TrialRecord(
            command=command,
            directory=os.getcwd(),
            host=socket.gethostname(),
            status="queued" if submitted else "running",
            job=None if submitted else schedulers.enclosing_job(user),
            sweep=dict(sweep),
            names={"experiment": experiment.name, **names},
            settings=configuration.as_json(),
            selection=selection,
            overrides=overrides,
            environment=environment.worth_recording(user),
            toolchain=compilers.describe(configuration.target),
            git_commit=revisions.current(),
            unmeasured=given.unmeasured if given else [],
        ),
    )


def announce(plans: list[Prepared]) -> None:
    for change in dict.fromkeys(change for plan in plans for change in plan.record.overrides):
        say(f"{change}.")
    for sentence in (
        not_honoured(plans[0].environment) if not plans[0].configuration.target.tau else ()
    ):
        warn(sentence)
    if is_on(plans[0].environment, "TAU_VERBOSE") and (given := plans[0].injection):
        say(" ".join(["tau:", *given.preloaded, *(f"{k}={v}" for k, v in given.variables.items())]))


def register(store: Store, experiment: Experiment, about: TrialRecord) -> Trial:
    """Gives a trial its number and its folder. It is open until close_trial."""
    with store.write() as catalog:
        trial = trials.add(
            catalog,
            experiment,
            id=store.next_trial_id(catalog),
            status="queued" if about.status == "queued" else "running",
            job=about.job,
            description=about.description,
            command=about.command,
            sweep=about.sweep,
            started=about.started,
            owner=own_identity(),
        )
        store.trial_folder(trial).mkdir(parents=True)
        record.write(about, store.trial_folder(trial))
    return trial


def withdraw(store: Store, trial: Trial) -> None:
    with store.write() as catalog:
        trials.remove(catalog, trial)
    store.discard_folders([trial])


def run(store: Store, prepared: Prepared, unattended: bool = False) -> tuple[Trial, launch.Outcome]:
    about = replace(prepared.record, started=time.time())
    trial = register(store, prepared.experiment, about)
    try:
        ended, outcome = execute(
            store.trial_folder(trial),
            about,
            prepared.injection,
            prepared.environment,
            unattended,
            prepared.time_limit or math.inf,
        )
    except (TauError, OSError):
        withdraw(store, trial)
        raise
    try:
        trial = finish_trial(store, trial, ended, prepared.environment)
        tau_files.copy_trial(store.trial_folder(trial), ended, prepared.environment)
    except (TauError, OSError, MemoryError) as error:
        reason = (str(error) or "out of memory").rstrip(".")
        warn(
            f"trial {trial.number} is not finished yet: {reason}. The next tau command tries again."
        )
    return trial, outcome
