"""Flux, through flux batch, jobs and cancel.

Instances nest, and each numbers its own jobs. An id is JOB, in decimal, in the system's instance,
and JOB@URI in any other.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from taucmd.runner.schedulers import commands, job_files, script
from taucmd.runner.schedulers.request import Request

_BASE_58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_BY_RESULT = {"TIMEOUT": "time limit", "CANCELED": "cancelled"}
_FIELDS = "{id.dec}|{state}|{result}|{exception.type}"


def _decimal(text: str) -> str | None:
    """Flux prints an id in base 58, after a letter f that depends on the locale."""
    if not (match := re.search(rf"(?m)^[fƒ]([{_BASE_58}]+)$", text)):
        return None
    number = 0
    for digit in match[1]:
        number = number * 58 + _BASE_58.index(digit)
    return str(number)


def _with_instance(job: str, uri: str | None) -> str:
    return f"{job}@{uri}" if uri else job


def _reaching(uri: str) -> dict[str, str]:
    """The instance that this process happens to be in knows nothing of another's jobs."""
    environment = commands.without(os.environ, "FLUX_URI", "FLUX_KVS_NAMESPACE")
    return {**environment, "FLUX_URI": uri} if uri else environment


def _ended_in(uri: str, jobs: list[str]) -> dict[str, str | None]:
    command = ["flux", "jobs", "--no-header", f"--format={_FIELDS}", *jobs]
    answer = commands.ask(command, _reaching(uri))
    endings = dict.fromkeys(re.findall(r"JobID (\d+) unknown", answer.stderr))
    for job, result, exception in re.findall(r"(?m)^(\d+)\|INACTIVE\|(\w*)\|(.*)$", answer.stdout):
        if result == "FAILED" and exception == "node-failure":
            endings[job] = "node failure"
        else:
            endings[job] = _BY_RESULT.get(result)
    return {job: endings[job] for job in jobs if job in endings}


class Flux:
    name, title, program = "flux", "Flux", "flux"

    def is_here(self) -> bool:
        """Many sites install Flux without running it, and other programs have its name."""
        return commands.ask(["flux", "getattr", "instance-level"]).stdout.strip().isdigit()

    def enclosing_job(self, environment: Mapping[str, str]) -> str | None:
        if job := _decimal(environment.get("FLUX_JOB_ID", "")):
            return _with_instance(job, environment.get("FLUX_URI"))
        # A batch script runs in an instance of its own, which is a job of the instance above.
        if job := _decimal(environment.get("FLUX_ENCLOSING_ID", "")):
            answer = commands.ask(["flux", "getattr", "parent-uri"], environment)
            if answer.returncode == 0:
                return _with_instance(job, answer.stdout.strip())
        return None

    def submit(
        self, command: str, request: Request, logs: Path, environment: Mapping[str, str]
    ) -> str:
        nodes, slots, minutes = request.node_count(), request.task_count(), request.minutes()
        if nodes and slots:
            slots = nodes * request.tasks_per_node()
        elif not nodes and not slots and not request.has_option(r"-N|--nodes"):
            slots = 1  # Flux has no default size.
        values = {
            "output": job_files.log_pattern(self.title, logs, "flux-{{id.dec}}.log", special="{"),
            "nodes": nodes,
            "nslots": slots,
            "time-limit": minutes and f"{minutes}m",
            "queue": request.partition,
            "bank": request.account,
        }
        batch = [
            *("flux", "batch", "--job-name=tau"),
            *(f"--{flag}={value}" for flag, value in values.items() if value),
            *request.options,
        ]
        text = f"{script.FIRST_LINE}{script.enter_this_folder()}exec {command}\n"
        if not (job := _decimal(commands.order(self.title, batch, environment, text))):
            raise commands.no_job(self.title, batch)
        return _with_instance(job, environment.get("FLUX_URI"))

    def ended(self, ids: Collection[str], log_of: Callable[[str], Path]) -> dict[str, str | None]:
        by_instance = defaultdict(list)
        for job_id in ids:
            job, _, uri = job_id.partition("@")
            by_instance[uri].append(job)
        return {
            _with_instance(job, uri): ending
            for uri, jobs in by_instance.items()
            for job, ending in _ended_in(uri, jobs).items()
        }

    def cancel(self, job_id: str, log: Path | None) -> None:
        job, _, uri = job_id.partition("@")
        commands.order(self.title, ["flux", "cancel", job], _reaching(uri))
