"""Slurm, through sbatch, squeue, sacct, scontrol and scancel. An id is JOB or JOB@CLUSTER."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from taucmd.errors import TauError
from taucmd.runner.schedulers import commands, job_files, script
from taucmd.runner.schedulers.request import Request, array_refused

_ENDINGS = {
    **dict.fromkeys(("COMPLETED", "FAILED")),
    **dict.fromkeys(("TIMEOUT", "DEADLINE"), "time limit"),
    **dict.fromkeys(("NODE_FAIL", "BOOT_FAIL"), "node failure"),
    "CANCELLED": "cancelled",
    "OUT_OF_MEMORY": "out of memory",
    "PREEMPTED": "preempted",
}
# What slurmstepd writes into a job's output. It is all there is once Slurm has forgotten the job.
_IN_LOG = {
    "DUE TO TIME LIMIT": "time limit",
    "DUE TO NODE FAILURE": "node failure",
    "DUE TO PREEMPTION": "preempted",
}
# sbatch takes a long option cut short, and -a after other letters that need no value.
_ARRAY_OPTION = r"--ar(r|ra|ray)?(=|$)|-[HOQsvW]*a"


@dataclass(frozen=True)
class _Row:
    name: str  # 123, or 120_3 for a task of array 120
    state: str
    number: str  # the job's own, which a task has too


class _Cluster:
    """The commands of one cluster."""

    def __init__(self, name: str | None) -> None:
        """An empty name is this host's cluster. None leaves the choice to SLURM_CLUSTERS."""
        # The user's own defaults for these commands could hide jobs.
        self.environment = commands.without(os.environ, "SQUEUE_", "SACCT_", "SCANCEL_")
        if name is not None:
            self.environment.pop("SLURM_CLUSTERS", None)
        # --clusters needs Slurm's accounting database, which a lone cluster may not have.
        self.options = [f"--clusters={name}"] if name and name != _own_cluster() else []

    def queued(self, jobs: Collection[str]) -> list[_Row] | None:
        options = ["--noheader", "--all", "--array", "--states=all", "--format=%i|%T|%A"]
        return self._rows(["squeue", *options], jobs)

    def accounted(self, jobs: Collection[str]) -> list[_Row]:
        return self._rows(["sacct", "-nPX", "--format=JobID,State,JobIDRaw"], jobs) or []

    def _rows(self, command: list[str], jobs: Collection[str]) -> list[_Row] | None:
        """None if there is no answer."""
        command = [*command, *self.options, f"--jobs={','.join(jobs)}"]
        answer = commands.ask(command, self.environment)
        if answer.returncode and "Invalid job id" not in answer.stderr:
            return None
        rows = re.findall(r"(?m)^(\d[^|\n]*)\|([A-Z_]+)[^|\n]*\|?(\d*)", answer.stdout)
        return [_Row(*row) for row in rows]


def _own_cluster() -> str:
    environment = commands.without(os.environ, "SLURM_CLUSTERS")
    answer = commands.ask(["scontrol", "show", "config"], environment)
    match = re.search(r"(?m)^ClusterName\s*=\s*(\S+)", answer.stdout)
    return match[1] if match else ""


def _located(job_id: str, log: Path | None) -> tuple[str, str | None]:
    """The job, and its cluster if that is known."""
    job, _, cluster = job_id.partition("@")
    if cluster:
        return job, cluster
    return job, job_files.read_note(log, "cluster") if log else None


def _state_of(job: str, rows: list[_Row]) -> str | None:
    """A number that names a whole array, or all parts of a job, has ended when they all have."""
    own = [row.state for row in rows if job in (row.name, row.number)]
    parts = [row.state for row in rows if row.name.startswith((f"{job}_", f"{job}+"))]
    states = own + parts
    unfinished = [state for state in states if state not in _ENDINGS]
    return next(iter(unfinished or states), None)


def _ending_in(log: Path) -> str | None:
    said = re.search(r"\*\*\* JOB \d+ ON \S+ CANCELLED AT .*", job_files.both_ends(log))
    if not said:
        return None  # The same about a STEP comes when one of its ranks aborts.
    return next((ending for words, ending in _IN_LOG.items() if words in said[0]), "cancelled")


def _ended_on(cluster: _Cluster, logs: Mapping[str, Path]) -> dict[str, str | None]:
    if (rows := cluster.queued(logs)) is None:
        return {}
    endings: dict[str, str | None] = {}
    forgotten = []
    for job, log in logs.items():
        state = _state_of(job, rows)
        if state is None:
            forgotten.append(job)
        elif state in _ENDINGS:
            endings[job] = _ENDINGS[state]
        elif state == "COMPLETING" and _ending_in(log) == "node failure":
            endings[job] = "node failure"  # It stays COMPLETING for as long as its node is down.
    rows = cluster.accounted(forgotten) if forgotten else []
    for job in forgotten:
        state = _state_of(job, rows)
        endings[job] = _ENDINGS[state] if state in _ENDINGS else _ending_in(logs[job])
    return endings


class Slurm:
    name, title, program = "slurm", "Slurm", "sbatch"

    def is_here(self) -> bool:
        return bool(shutil.which(self.program))

    def enclosing_job(self, environment: Mapping[str, str]) -> str | None:
        if not (job := environment.get("SLURM_JOB_ID")):
            return None
        # One task's number is also its array's, so it needs its index. The others keep their own
        # number: the array's variables may be inherited from a task that submitted this job.
        task = environment.get("SLURM_ARRAY_TASK_ID")
        if task and environment.get("SLURM_ARRAY_JOB_ID") == job:
            job = f"{job}_{task}"
        cluster = environment.get("SLURM_CLUSTER_NAME")
        return f"{job}@{cluster}" if cluster else job

    def submit(
        self, command: str, request: Request, logs: Path, environment: Mapping[str, str]
    ) -> str:
        if request.has_option(_ARRAY_OPTION):
            raise array_refused("--array")
        if environment.get("SBATCH_ARRAY_INX"):
            raise array_refused("The variable SBATCH_ARRAY_INX")
        values = {
            "nodes": request.nodes,
            "ntasks": request.tasks or request.launched,
            "time": request.time,
            "partition": request.partition,
            "account": request.account,
        }
        sbatch = [
            *("sbatch", "--parsable", "--job-name=tau", "--export=ALL", "--no-requeue"),
            f"--output={str(logs).replace('%', '%%')}/slurm-%j.log",
            *(f"--{flag}={value}" for flag, value in values.items() if value),
            *request.options,
        ]
        text = f"{script.FIRST_LINE}exec {command}\n"
        said = commands.order(self.title, sbatch, environment, text)
        # sbatch names the cluster whenever an option or a variable chose one.
        if not (match := re.search(r"(?m)^(\d+)(?:;(\S*))?$", said)):
            raise commands.no_job(self.title, sbatch)
        job, cluster = match.groups()
        if cluster:
            return f"{job}@{cluster}"
        # Another cluster's login node may see this project too.
        job_files.write_note(logs / f"slurm-{job}.log", "cluster", _own_cluster())
        return job

    def ended(self, ids: Collection[str], log_of: Callable[[str], Path]) -> dict[str, str | None]:
        places = {job_id: _located(job_id, log_of(job_id)) for job_id in ids}
        logs: dict[str | None, dict[str, Path]] = defaultdict(dict)
        for job_id, (job, cluster) in places.items():
            logs[cluster][job] = log_of(job_id)
        endings = {cluster: _ended_on(_Cluster(cluster), logs[cluster]) for cluster in logs}
        return {
            job_id: endings[cluster][job]
            for job_id, (job, cluster) in places.items()
            if job in endings[cluster]
        }

    def cancel(self, job_id: str, log: Path | None) -> None:
        job, name = _located(job_id, log)
        cluster = _Cluster(name)
        if job.isdigit():
            job = self._one_task(cluster, job)
        commands.order(self.title, ["scancel", *cluster.options, job], cluster.environment)

    def _one_task(self, cluster: _Cluster, number: str) -> str:
        """scancel takes a bare number for a whole array's. It passes over a task of that number
        in silence, or stops all the tasks if the number is their array's too."""
        if (rows := cluster.queued([number])) is None:
            raise TauError(
                f"Slurm's squeue did not answer, so job {number} was not cancelled. Try again, on "
                "a login node."
            )
        return next((row.name for row in rows if row.number == number and "_" in row.name), number)
