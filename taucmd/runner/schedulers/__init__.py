"""Batch systems. Each is a class, listed in ALL. A job is named SCHEDULER:ID.

Where an id alone could mean several jobs, @PLACE follows it. A log's name leaves that out.
"""

import shutil
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Protocol

from taucmd.errors import TauError
from taucmd.runner.schedulers import commands, job_files
from taucmd.runner.schedulers.flux import Flux
from taucmd.runner.schedulers.grid_engine import GridEngine
from taucmd.runner.schedulers.lsf import Lsf
from taucmd.runner.schedulers.pbs import Pbs, Torque
from taucmd.runner.schedulers.request import Request
from taucmd.runner.schedulers.slurm import Slurm
from taucmd.settings.target import DETECTED

FAULTS = ("node failure", "out of memory")  # The other endings interrupt a trial.


class Scheduler(Protocol):
    name: str  # as --scheduler takes it
    title: str  # for messages
    program: str  # that submits

    def is_here(self) -> bool: ...

    def enclosing_job(self, environment: Mapping[str, str]) -> str | None:
        """The id of the job, or of the array's one task, that has this environment."""

    def submit(
        self, command: str, request: Request, logs: Path, environment: Mapping[str, str]
    ) -> str:
        """Has a shell command run in this folder, and returns the id. The log is logs/NAME-ID.log.

        Every part of the request is passed on or refused.
        """

    def ended(self, ids: Collection[str], log_of: Callable[[str], Path]) -> dict[str, str | None]:
        """The jobs that are known to be over, each with what stopped it, if anything did.

        Silence is not knowledge: the raw files of a job that is listed here get deleted.
        """

    def cancel(self, job_id: str, log: Path | None) -> None: ...


# The first that fits is taken. Flux runs inside the others' jobs, Slurm imitates the commands and
# variables of those after it, and Torque's variables are those of PBS and one more.
_IN_ORDER: tuple[Scheduler, ...] = (Flux(), Slurm(), Lsf(), Torque(), Pbs(), GridEngine())
ALL = {each.name: each for each in _IN_ORDER}


def available(name: str = DETECTED) -> Scheduler:
    """The one that a target's --scheduler stands for."""
    if name != DETECTED:
        if not shutil.which(ALL[name].program):
            raise commands.not_on_path(ALL[name].title, ALL[name].program)
        return ALL[name]
    for scheduler in ALL.values():
        if scheduler.is_here():
            return scheduler
    if shutil.which("qsub"):
        raise TauError(
            "cannot tell which scheduler this qsub belongs to. Name it: tau target edit "
            "--scheduler pbs, torque or sge"
        )
    raise TauError(
        "--submit needs sbatch, qsub or bsub on PATH, or a running Flux. Load your scheduler's "
        "module, or use a login node."
    )


def enclosing_job(environment: Mapping[str, str]) -> str | None:
    for scheduler in ALL.values():
        if job_id := scheduler.enclosing_job(environment):
            return f"{scheduler.name}:{job_id}"
    return None


def submit(
    scheduler: Scheduler,
    command: str,
    request: Request,
    log_of: Callable[[str], Path],
    environment: Mapping[str, str],
) -> str:
    (logs := log_of("").parent).mkdir(exist_ok=True)
    job = f"{scheduler.name}:{scheduler.submit(command, request, logs, environment)}"
    # A Flux instance inside another scheduler's job dies with it, and then never answers again.
    if isinstance(scheduler, Flux) and "FLUX_URI" in environment:
        outer = enclosing_job(commands.without(environment, "FLUX_"))
        if outer:
            job_files.write_note(log_of(job), "within", outer)
    return job


def _asked(jobs: Collection[str], log_of: Callable[[str], Path]) -> dict[str, str | None]:
    def of(name: str) -> dict[str, str | None]:
        ids = sorted(job.partition(":")[2] for job in jobs if job.startswith(f"{name}:"))
        return ALL[name].ended(ids, lambda job_id: log_of(f"{name}:{job_id}")) if ids else {}

    return {f"{name}:{job_id}": ending for name in ALL for job_id, ending in of(name).items()}


def ended(jobs: Collection[str], log_of: Callable[[str], Path]) -> dict[str, str | None]:
    endings = _asked(jobs, log_of)
    within = {
        job: outer
        for job in jobs
        if job not in endings and (outer := job_files.read_note(log_of(job), "within"))
    }
    outer_endings = _asked(set(within.values()), log_of)
    endings |= {job: outer_endings[out] for job, out in within.items() if out in outer_endings}
    for job, ending in endings.items():
        if ending is None and job_files.was_cancelled(log_of(job)):
            endings[job] = "cancelled"
    return endings


def cancel(job: str, log: Path | None = None) -> None:
    """Beside `log` it is noted that we did it, since some schedulers do not remember."""
    name, _, job_id = job.partition(":")
    ALL[name].cancel(job_id, log)
    if log:
        job_files.write_note(log, "cancelled")
