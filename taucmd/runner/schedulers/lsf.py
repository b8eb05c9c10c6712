"""IBM Spectrum LSF, through bsub, bjobs and bkill. An id is JOB, or JOB[TASK]."""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from taucmd.runner.schedulers import commands, job_files, script
from taucmd.runner.schedulers.request import Request, array_refused, flag_with

_OVER = ("DONE", "EXIT")  # In UNKWN and ZOMBI, LSF has lost touch and the job may still run.
_ENDINGS = {
    **dict.fromkeys(("RUNLIMIT", "DEADLINE", "WINDOW"), "time limit"),
    **dict.fromkeys(("OWNER", "ADMIN", "FORCE_OWNER", "FORCE_ADMIN", "BUCKET_KILL"), "cancelled"),
    **dict.fromkeys(("MEMLIMIT", "SWAP"), "out of memory"),
    **dict.fromkeys(("CPULIMIT", "PROCESSLIMIT", "THREADLIMIT"), "resource limit"),
    "PREEMPT": "preempted",
    "ZOMBIE": "node failure",
}
_FIELDS = "jobid jobindex stat exit_reason delimiter='|'"


def _ending_in(text: str) -> str | None:
    match = re.search(r"(?m)^TERM_([A-Z_]+)(:|$)", text)
    return _ENDINGS.get(match[1]) if match else None


def _size(request: Request) -> list[str]:
    if request.is_sized_by("bsub's -n or -nnodes", r"-n(nodes|\d.*)?$"):
        return []
    if nodes := request.node_count():
        each = request.tasks_per_node()
        return ["-n", str(nodes * each), "-R", f"span[ptile={each}]"]
    return flag_with("-n", request.task_count())


def _asks_for_array(request: Request) -> bool:
    """LSF makes an array of a job whose name has indices, as in -J 'run[1-5]'."""
    words = request.options
    names = [" ".join(words[at : at + 2]) for at, word in enumerate(words) if word == "-J"]
    return any("[" in name for name in names) or request.has_option(r"-J.*\[")


class Lsf:
    name, title, program = "lsf", "LSF", "bsub"

    def is_here(self) -> bool:
        return bool(shutil.which(self.program))

    def enclosing_job(self, environment: Mapping[str, str]) -> str | None:
        job, task = environment.get("LSB_JOBID"), environment.get("LSB_JOBINDEX", "0")
        return f"{job}[{task}]" if job and task != "0" else job

    def submit(
        self, command: str, request: Request, logs: Path, environment: Mapping[str, str]
    ) -> str:
        if _asks_for_array(request):
            raise array_refused("-J with indices")
        bsub = [
            *("bsub", "-J", "tau", "-rn"),
            *("-o", job_files.log_pattern(self.title, logs, "lsf-%J.log", special="%")),
            *flag_with("-W", request.minutes()),
            *flag_with("-q", request.partition),
            *flag_with("-P", request.account),
            *_size(request),
            *request.options,
        ]
        # LSF would start the job in /tmp if its node lacked the folder.
        text = f"{script.FIRST_LINE}{script.enter_this_folder()}exec {command}\n"
        # BSUB_QUIET would keep the id from being printed.
        said = commands.order(self.title, bsub, commands.without(environment, "BSUB_QUIET"), text)
        if not (match := re.search(r"Job <(\d+)> is submitted", said)):
            raise commands.no_job(self.title, bsub)
        return match[1]

    def ended(self, ids: Collection[str], log_of: Callable[[str], Path]) -> dict[str, str | None]:
        answer = commands.ask(["bjobs", "-a", "-noheader", "-o", _FIELDS, *ids])
        forgotten = re.findall(r"Job <(\S+)> is not found", answer.stdout + answer.stderr)
        rows = defaultdict(list)
        pattern = r"(?m)^(\d+)(?:\[\d+\])?\|([\d-]*)\|(\w+)\|(.*)$"
        for job, task, state, reason in re.findall(pattern, answer.stdout):
            rows[job].append((state, reason))
            rows[f"{job}[{task}]"].append((state, reason))
        endings = {}
        for job_id in ids:
            is_over = rows[job_id] and all(state in _OVER for state, _ in rows[job_id])
            if is_over or job_id in forgotten:
                reasons = "\n".join(reason for _, reason in rows[job_id])
                report = job_files.both_ends(log_of(job_id))
                endings[job_id] = _ending_in(reasons) or _ending_in(report)
        return endings

    def cancel(self, job_id: str, log: Path | None) -> None:
        commands.order(self.title, ["bkill", job_id])
