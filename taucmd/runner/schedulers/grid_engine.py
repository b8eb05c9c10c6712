"""Grid Engine, through qsub, qstat, qacct, qconf and qdel. An id is JOB, or JOB.TASK."""

import re
import shutil
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from taucmd.errors import UsageError
from taucmd.runner.schedulers import commands, job_files, script
from taucmd.runner.schedulers.request import Request, array_refused, flag_with

_OWN_VARIABLES = (
    r"SGE_\w+|JOB_(ID|NAME|SCRIPT)|NSLOTS|NHOSTS|NQUEUES|PE|PE_HOSTFILE|QUEUE|REQUEST|REQNAME"
    r"|RESTARTED|ENVIRONMENT|ARC"
)
_LAST_LINE = "tau: the job's script ran to its end"
_ACCOUNTING_LAG = 30  # seconds; by default the accounting file is written every 15
_LIMIT_ENFORCED = "37"  # qacct's `failed` after h_rt, h_cpu or h_vmem


def _parallel_options(request: Request) -> list[str]:
    """The user's options, with slots for the tasks. Only a parallel environment gives several."""
    options = list(request.options)
    if "-pe" in options:
        after_name = options.index("-pe") + 2
        slots = "".join(options[after_name : after_name + 1])
        if not re.match(r"-?\d", slots):
            options.insert(after_name, str(request.task_count() or 1))
        elif request.tasks and request.tasks != slots:
            raise UsageError(
                f"--tasks asks for {request.tasks} slots and -pe for {slots}. Leave out -pe's "
                "number."
            )
        return options
    if (tasks := request.task_count() or 1) == 1:
        return options
    answer = commands.ask(["qconf", "-spl"])
    names = answer.stdout.split() if answer.returncode == 0 else []
    if len(names) != 1:
        known = f"This site has: {', '.join(names)}." if names else "`qconf -spl` lists none."
        raise UsageError(
            f"Grid Engine needs a parallel environment for {tasks} tasks. {known} Name one: tau "
            "target edit --submit-options='-pe NAME'"
        )
    return ["-pe", names[0], str(tasks), *options]


def _unlisted(ids: Collection[str]) -> list[str]:
    """Those that the master says it does not have. It forgets a job the moment that it ends."""
    numbers = {job_id: job_id.partition(".")[0] for job_id in ids}
    answer = commands.ask(["qstat", "-j", ",".join(sorted(set(numbers.values())))])
    listed = re.findall(r"(?m)^job_number:\s+(\d+)", answer.stdout)
    if not listed and "jobs do not exist" not in answer.stdout + answer.stderr:
        return []
    gone = [job_id for job_id, number in numbers.items() if number not in listed]
    if tasks := [job_id for job_id in ids if "." in job_id and job_id not in gone]:
        left = _tasks_left()
        # The user's defaults for qstat can hide an array, which then tells nothing about its tasks.
        arrays = {task.partition(".")[0] for task in left}
        gone += (task for task in tasks if numbers[task] in arrays and task not in left)
    return gone


def _tasks_left() -> set[str]:
    answer = commands.ask(["qstat", "-xml", "-g", "d", "-s", "prs", "-u", "*"])
    tasks = set()
    for entry in answer.stdout.split("<job_list "):
        if match := re.search(r"(?s)<JB_job_number>(\d+)<.*<tasks>(\d+)<", entry):
            tasks.add(f"{match[1]}.{match[2]}")
    return tasks


def _accounted(job_id: str) -> dict[str, str]:
    """The fields of its last record; none if there is no record yet."""
    number, _, task = job_id.partition(".")
    answer = commands.ask(["qacct", "-j", number, *flag_with("-t", task)])
    fields = dict(re.findall(r"(?m)^(\w+) +(.*)$", answer.stdout))
    return fields if "failed" in fields else {}


def _ending_of(fields: Mapping[str, str]) -> str | None:
    if "enforced h_rt limit" in fields["failed"]:
        return "time limit"
    if fields["failed"].split()[:1] != [_LIMIT_ENFORCED]:
        return None  # qdel leaves the same record as any other SIGKILL.
    limit = re.search(r"h_rt=(\d+)(?![\d:])", fields.get("category", ""))
    ran = re.match(r"\d+", fields.get("ru_wallclock", ""))
    # The time that it ran is counted in whole seconds, from a little after the limit's start.
    if limit and ran and int(ran[0]) + 1 >= int(limit[1]):
        return "time limit"
    return "resource limit"


def _accounting_may_follow(log: Path) -> bool:
    if job_files.age_of_note(log, "gone") is None:
        job_files.write_note(log, "gone")
    age = job_files.age_of_note(log, "gone")
    return age is not None and age < _ACCOUNTING_LAG


class GridEngine:
    name, title, program = "sge", "Grid Engine", "qsub"

    def is_here(self) -> bool:
        if not shutil.which(self.program):
            return False
        # Its forks go by many names, and only they have parallel environments.
        answer = commands.ask(["qstat", "-help"])
        return "-pe pe_list" in answer.stdout + answer.stderr

    def enclosing_job(self, environment: Mapping[str, str]) -> str | None:
        # Not from JOB_ID, which many scripts set for purposes of their own.
        match = re.search(r"active_jobs/(\d+)\.", environment.get("SGE_JOB_SPOOL_DIR", ""))
        if not match:
            return None
        task = environment.get("SGE_TASK_ID", "")
        return f"{match[1]}.{task}" if task.isdigit() else match[1]

    def submit(
        self, command: str, request: Request, logs: Path, environment: Mapping[str, str]
    ) -> str:
        if "-t" in request.options:
            raise array_refused("-t")
        if request.nodes:
            raise UsageError(
                "Grid Engine takes no --nodes: a parallel environment spreads the tasks. Give "
                "--tasks and --submit-options='-pe NAME'; --nodes '' sets aside the target's."
            )
        minutes = request.minutes()
        qsub = [
            *("qsub", "-terse", "-N", "tau", "-r", "n", "-b", "n", "-S", "/bin/sh"),
            *("-j", "y", "-o", "/dev/null"),
            *("-C", ""),  # Else a line of a variable's value could be read as an option.
            *flag_with("-l", minutes and f"h_rt={minutes * 60}"),
            *flag_with("-q", request.partition),
            *flag_with("-A", request.account),
            *_parallel_options(request),
        ]
        text = (
            script.FIRST_LINE
            + script.write_log(logs, self.name, "JOB_ID")
            + script.restore(environment, _OWN_VARIABLES)
            + script.enter_this_folder()
            # The status is not passed on: 99 would run the job again, and 100 would hold it.
            + f'{command}\necho "{_LAST_LINE}"\n'
        )
        said = commands.order(self.title, qsub, environment, text)
        if not (match := re.search(r"(?m)^(\d+)(\.\S+)?$", said)):
            raise commands.no_job(self.title, qsub)
        return match[1]

    def ended(self, ids: Collection[str], log_of: Callable[[str], Path]) -> dict[str, str | None]:
        endings: dict[str, str | None] = {}
        for job_id in _unlisted(ids):
            log = log_of(job_id)
            # qacct reads a site's whole history, so it is asked last.
            if job_files.was_cancelled(log) or _LAST_LINE in job_files.both_ends(log):
                endings[job_id] = None
            elif fields := _accounted(job_id):
                endings[job_id] = _ending_of(fields)
            elif not _accounting_may_follow(log):
                endings[job_id] = None
        return endings

    def cancel(self, job_id: str, log: Path | None) -> None:
        commands.order(self.title, ["qdel", job_id])
