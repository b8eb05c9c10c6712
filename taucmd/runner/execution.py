"""Running a trial in its folder. This never opens the database, so a batch job can do it."""

import math
import os
import socket
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from taucmd import launchers
from taucmd.data import record
from taucmd.data.record import TrialRecord
from taucmd.errors import TauError
from taucmd.finishing import binaries
from taucmd.runner import environment, exclusions, launch, program, site_run, survivors
from taucmd.runner.environment import Injection
from taucmd.toolchain import executables, perf_events

TIME_LIMIT = "time limit"  # as the schedulers name this ending


def execute(
    folder: Path,
    about: TrialRecord,
    given: Injection | None,
    user: Mapping[str, str],
    unattended: bool = False,
    time_limit: float = math.inf,
) -> tuple[TrialRecord, launch.Outcome]:
    """Only a run that is unattended can have a time limit."""
    raw_folder, command = folder / record.RAW, about.command
    raw_folder.mkdir(exist_ok=True)
    if given and given.command:
        command = given.command
        variables = site_run.measured(user, given.variables, raw_folder, [*about.sweep])
    else:
        for path in given.preloaded if given else ():
            if not os.path.exists(path):
                raise TauError(program.unseen(path))
        variables = environment.measured(user, given, raw_folder, [*about.sweep])
        if about.selection and about.setting("compiler_inst") != "never":
            exclusions.write(about, raw_folder)
        found = (
            word
            for word in executables.named_in(command)
            if given and not launchers.is_launcher(word)
        )
        binaries.keep(map(executables.path_of, found), raw_folder)
        if given and about.setting("sample"):
            perf_events.allowed()
    about = replace(about, status="running", host=socket.gethostname(), started=time.time())
    record.write(about, folder)
    if unattended:
        outcome = launch.run_unattended(command, variables, folder / record.OUTPUT, time_limit)
    else:
        outcome = launch.run(command, variables, folder / record.OUTPUT)
    status = (
        "interrupted" if outcome.interrupted else "failed" if outcome.return_code else "completed"
    )
    about = replace(
        about,
        elapsed=outcome.elapsed,
        return_code=outcome.return_code,
        killed_by=outcome.killed_by,
        status=status,
        ending=TIME_LIMIT if outcome.timed_out else None,
    )
    return replace(about, left_running=survivors.left_running(raw_folder)), outcome
