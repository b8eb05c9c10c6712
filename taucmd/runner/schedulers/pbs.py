"""PBS Professional, OpenPBS and Torque, through qsub, qstat and qdel.

An id is JOB.SERVER, or JOB[TASK].SERVER. The commands find the server from it.
"""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from taucmd.runner.schedulers import commands, job_files, script
from taucmd.runner.schedulers.request import Request, array_refused, flag_with

_OVER = ("F", "X", "C")  # finished; a finished task of an array; Torque's completed
_DELETED = "91"  # the substate of a finished job after qdel
# The two count their own exit statuses differently, and spell the attribute differently too.
_BY_STATUS = {
    "Exit_status": {
        **dict.fromkeys(("-14", "-20"), "node failure"),
        **dict.fromkeys(("-26", "-27"), "out of memory"),
        "-29": "time limit",
    },
    "exit_status": {"-10": "out of memory", "-11": "time limit"},
}
_BY_LIMIT = {"walltime": "time limit", "mem": "out of memory", "vmem": "out of memory"}


def _number(job_id: str) -> str:
    """qstat may print the server's name longer or shorter than qsub did."""
    return job_id.partition(".")[0]


def _attributes(listing: str) -> dict[str, dict[str, str]]:
    """By job number, from `qstat -f`."""
    jobs = {}
    for entry in re.split(r"(?m)^Job Id: *", listing)[1:]:
        job_id, _, lines = entry.partition("\n")
        jobs[_number(job_id.strip())] = dict(re.findall(r"(?m)^ +(\w+) = (.*)$", lines))
    return jobs


def _ending_in_output(job_id: str, logs: Path) -> str | None:
    """The report of a killed job is in the output that PBS keeps, apart from our log."""
    for name in (f"{job_id}.OU", f"tau.o{_number(job_id)}"):
        if match := re.search(r"PBS: job killed: (\w+)", job_files.both_ends(logs / name)):
            return _BY_LIMIT.get(match[1], "resource limit")
    return None


def _ending_of(attributes: Mapping[str, str]) -> str | None:
    for name, endings in _BY_STATUS.items():
        if ending := endings.get(attributes.get(name, "")):
            return ending
    return "cancelled" if attributes.get("substate") == _DELETED else None


def _over_on_one_server(ids: list[str]) -> dict[str, Mapping[str, str]]:
    """Each job that is over, with whatever attributes the server still has."""
    # qstat fails if any one job is over, so its words count and its exit status does not.
    answer = commands.ask(["qstat", "-f", *ids])
    jobs = _attributes(answer.stdout)
    unknown = re.findall(r"Unknown Job Id (?:Error )?(\d[^.\s]*)", answer.stderr)
    finished = re.findall(r"qstat: (\d[^.\s]*)\S* Job has finished", answer.stderr)
    # Only PBS says that. To Torque, -x would mean XML.
    if in_history := [job_id for job_id in ids if _number(job_id) in finished]:
        jobs |= _attributes(commands.ask(["qstat", "-x", "-f", *in_history]).stdout)
    over: dict[str, Mapping[str, str]] = {}
    for job_id in ids:
        attributes = jobs.get(_number(job_id), {})
        if attributes.get("job_state") in _OVER or _number(job_id) in (*unknown, *finished):
            over[job_id] = attributes
    return over


class Pbs:
    name, title, program = "pbs", "PBS", "qsub"
    version_starts = "pbs_version"
    array_option = "-J"

    def is_here(self) -> bool:
        if not shutil.which(self.program):
            return False
        answer = commands.ask(["qstat", "--version"])
        return (answer.stdout + answer.stderr).startswith(self.version_starts)

    def enclosing_job(self, environment: Mapping[str, str]) -> str | None:
        return environment.get("PBS_JOBID")

    def size(self, request: Request) -> list[str]:
        if request.is_sized_by("-l select", r"(-l|.*,)?(select|nodes|ncpus)="):
            return []
        if nodes := request.node_count():
            each = request.tasks_per_node()
            chunks = ["-l", f"select={nodes}:ncpus={each}:mpiprocs={each}"]
            # Without it, PBS may put several chunks on one node.
            is_placed = request.has_option(r"(-l|.*,)?place=")
            return chunks if is_placed else [*chunks, "-l", "place=scatter"]
        tasks = request.task_count()
        return flag_with("-l", tasks and f"select={tasks}:ncpus=1:mpiprocs=1")

    def submit(
        self, command: str, request: Request, logs: Path, environment: Mapping[str, str]
    ) -> str:
        if request.has_option(self.array_option):
            raise array_refused(self.array_option)
        minutes = request.minutes()
        qsub = [
            *("qsub", "-N", "tau", "-r", "n", "-S", "/bin/sh", "-j", "oe"),
            *("-o", job_files.log_pattern(self.title, logs, "", special=":")),
            *flag_with("-l", minutes and f"walltime={minutes // 60:02}:{minutes % 60:02}:00"),
            *flag_with("-q", request.partition),
            *flag_with("-A", request.account),
            *self.size(request),
            *request.options,
        ]
        text = (
            script.FIRST_LINE
            # -o cannot put the id into a name, and its file arrives only when the job has ended.
            + script.write_log(logs, self.name, "PBS_JOBID")
            + script.restore(environment, r"PBS_\w+|NCPUS|ENVIRONMENT")
            + script.enter_this_folder()
            + f"exec {command}\n"
        )
        said = commands.order(self.title, qsub, environment, text)
        if not (match := re.search(r"(?m)^\d+(\[\])?(\.[\w.-]+)?$", said)):
            raise commands.no_job(self.title, qsub)
        return match[0]

    def ended(self, ids: Collection[str], log_of: Callable[[str], Path]) -> dict[str, str | None]:
        by_server = defaultdict(list)
        for job_id in ids:
            by_server[job_id.partition(".")[2]].append(job_id)
        return {
            job_id: _ending_of(attributes) or _ending_in_output(job_id, log_of(job_id).parent)
            for jobs in by_server.values()
            for job_id, attributes in _over_on_one_server(jobs).items()
        }

    def cancel(self, job_id: str, log: Path | None) -> None:
        commands.order(self.title, ["qdel", job_id])


class Torque(Pbs):
    name, title = "torque", "Torque"
    version_starts = "Version:"
    array_option = "-t"

    def enclosing_job(self, environment: Mapping[str, str]) -> str | None:
        is_torque = environment.get("PBS_VERSION", "").startswith("TORQUE")
        return environment.get("PBS_JOBID") if is_torque else None

    def size(self, request: Request) -> list[str]:
        if request.is_sized_by("-l nodes", r"(-l|.*,)?(nodes|procs)=|-L"):
            return []
        if nodes := request.node_count():
            return ["-l", f"nodes={nodes}:ppn={request.tasks_per_node()}"]
        tasks = request.task_count()
        return flag_with("-l", tasks and f"procs={tasks}")
