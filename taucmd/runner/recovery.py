"""Bringing open trials up to date: those of batch jobs, and those whose `tau` was killed."""

import os
import socket
from dataclasses import replace
from pathlib import Path

from taucmd.data import record
from taucmd.errors import TauError, say, warn
from taucmd.model import trials
from taucmd.model.store import Store, open_store
from taucmd.model.trials import Trial
from taucmd.runner import schedulers
from taucmd.runner.finish import close_trial, finish_trial, put_off

_TRIES = "tries"  # in a trial's folder: a byte for each command that set out to finish it
_MOST_TRIES = 2


def _identity(pid: int) -> str | None:
    """Host, process id and start time: ids alone get reused. None if there is no such process."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None
    return None if fields[0] == b"Z" else f"{socket.gethostname()} {pid} {int(fields[19])}"


def own_identity() -> str | None:
    return _identity(os.getpid())


def local_owner(trial: Trial) -> int | None:
    """The process on this host that is running it."""
    pid = int(trial.owner.split()[1]) if trial.owner else 0
    return pid if pid and _identity(pid) == trial.owner else None


def _is_hidden(pid: int) -> bool:
    """Login nodes often hide other users' processes from /proc."""
    try:
        os.kill(pid, 0)
    except PermissionError:
        return not os.path.exists(f"/proc/{pid}/stat")
    except ProcessLookupError:
        pass
    return False


def _is_abandoned(store: Store, trial: Trial) -> bool:
    """Only this host's processes can be looked at. The program may outlive its `tau`."""
    host = socket.gethostname()
    if not trial.owner or trial.owner.split()[0] != host or local_owner(trial):
        return False
    files = (store.trial_folder(trial) / record.RAW).glob(f"{host}.*.tauraw")
    pids = [int(file.name.split(".")[-3]) for file in files]
    if any(map(_is_hidden, [int(trial.owner.split()[1]), *pids])):
        return False
    return not any(map(_identity, pids))


def _take_over(store: Store, trial: Trial) -> bool:
    """False if another command was first."""
    with store.write() as catalog:
        if unchanged := trials.as_it_is_now(catalog, trial) == trial:
            trials.change(catalog, trial, owner=own_identity())
    return unchanged


def _count_try(folder: Path) -> int:
    """What killed one command, such as a login node's limits, would kill every later one."""
    with (folder / _TRIES).open("ab") as tries:
        tries.write(b".")
        return tries.tell()


def _settle(store: Store, trial: Trial, ending: str | None) -> None:
    """For a trial that nothing works on any more."""
    if not _take_over(store, trial):
        return
    about = record.read(store.trial_folder(trial))
    if about.status == "queued":
        log = f" See {store.job_log(trial.job)}" if trial.job and not ending else ""
        about = replace(about, problem=about.problem or f"its job ended before it started.{log}")
    # srun can exit with 0 as its node fails. Then the job is stopped before it finishes the trial.
    was_cut = about.status == "failed" or (store.trial_folder(trial) / record.RAW).exists()
    if about.status in ("queued", "running") or (ending and was_cut):
        about = replace(about, status="failed" if ending in schedulers.FAULTS else "interrupted")
    ending = (ending or about.ending) if about.status != "completed" else None
    about, folder = replace(about, job=trial.job, ending=ending), store.trial_folder(trial)
    if (folder / record.RAW).exists() and _count_try(folder) > _MOST_TRIES:
        close_trial(store, trial, put_off(folder, about, "each command that tried was stopped"))
    else:
        finish_trial(store, trial, about)
    (folder / _TRIES).unlink(missing_ok=True)
    if problem := record.read(folder).problem if (folder / record.RAW).exists() else None:
        warn(f"trial {trial.number}: {problem}")
    elif not trial.job:
        say(f"Finished trial {trial.number}, which an earlier tau command had left open.")


def _follow(store: Store, trial: Trial) -> None:
    """For one whose job goes on. A job leaves its news in the trial's folder."""
    folder = store.trial_folder(trial)
    about = record.read(folder)
    if about.status == "completed" and not (folder / record.RAW).exists():
        close_trial(store, trial, record.read(folder))  # The job may have written it once more.
    elif about.status != "queued" and trial.status == "queued":
        with store.write() as catalog:
            if trials.as_it_is_now(catalog, trial) == trial:
                trials.change(catalog, trial, status="running", started=about.started)


def is_at_work(store: Store, trial: Trial) -> bool:
    """Whether anything may still write into its folder. Nothing is finished to find that out."""
    if not trial.is_open or _is_abandoned(store, trial):
        return False
    if trial.job and not local_owner(trial):
        return trial.job not in schedulers.ended([trial.job], store.job_log)
    return True


def recover(store: Store) -> None:
    with store.read() as catalog:
        unfinished = [trial for trial in trials.unfinished(catalog) if not local_owner(trial)]
    if not os.access(store.folder, os.W_OK):
        return
    jobs = {trial.job for trial in unfinished if trial.job} - {schedulers.enclosing_job(os.environ)}
    endings = schedulers.ended(jobs, store.job_log)
    for trial in unfinished:
        try:
            if trial.job in endings or _is_abandoned(store, trial):
                _settle(store, trial, endings.get(trial.job or ""))
            elif not trial.owner:
                _follow(store, trial)
        except (TauError, OSError) as error:
            say(f"Trial {trial.number} was left open, and cannot be finished yet: {error}")


def open_recovered(start: str = ".") -> Store:
    recover(store := open_store(start))
    return store
