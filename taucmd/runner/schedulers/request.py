"""What a job asks for. Users write it as Slurm takes it; this reads it for the other schedulers."""

import math
import re
from dataclasses import dataclass

from taucmd.errors import UsageError

# Slurm's spellings of a time limit.
_TIMES = (
    r"(?P<minutes>\d{1,9})(:(?P<seconds>\d{1,9}))?",
    r"(?P<hours>\d{1,9}):(?P<minutes>\d{1,9}):(?P<seconds>\d{1,9})",
    r"(?P<days>\d{1,9})-(?P<hours>\d{1,9})(:(?P<minutes>\d{1,9})(:(?P<seconds>\d{1,9}))?)?",
)
_SECONDS_IN = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


@dataclass(frozen=True)
class Request:
    """Text that is empty was not asked for."""

    nodes: str = ""
    tasks: str = ""
    launched: str = ""  # the launcher's -n, which stands in for `tasks`
    time: str = ""
    partition: str = ""
    account: str = ""
    options: tuple[str, ...] = ()

    def node_count(self) -> int | None:
        return _count("--nodes", self.nodes)

    def task_count(self) -> int | None:
        return _count("--tasks", self.tasks or self.launched)

    def tasks_per_node(self) -> int:
        """Rounded up: these schedulers give every node the same number."""
        return math.ceil((self.task_count() or 1) / (self.node_count() or 1))

    def minutes(self) -> int | None:
        """Rounded up, as Slurm does."""
        if not self.time:
            return None
        seconds = 0
        for spelling in _TIMES:
            if match := re.fullmatch(spelling, self.time):
                parts = match.groupdict(default="0")
                seconds = sum(int(number) * _SECONDS_IN[unit] for unit, number in parts.items())
        if not seconds:
            raise UsageError(
                f"'{self.time}' is not a time limit for this scheduler. Write minutes (90), "
                "hours:minutes:seconds (1:30:00) or days-hours (2-12), or --time '' for the "
                "queue's own limit."
            )
        return math.ceil(seconds / 60)

    def has_option(self, pattern: str) -> bool:
        return any(re.match(pattern, word) for word in self.options)

    def is_sized_by(self, option: str, pattern: str) -> bool:
        """Whether the user gave the job's size in the scheduler's own words."""
        if not self.has_option(pattern):
            return False
        if self.nodes or self.tasks:
            flag = "--nodes" if self.nodes else "--tasks"
            raise UsageError(
                f"both {flag} and {option} give the job's size. Leave one out; {flag} '' sets "
                "aside the target's."
            )
        return True


def _count(flag: str, text: str) -> int | None:
    if not text:
        return None
    if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) == 0:
        raise UsageError(f"'{text}' is not a value for {flag}: use a whole number from 1.")
    return int(text)


def flag_with(flag: str, value: str | int | None) -> list[str]:
    """Nothing, if there is no value."""
    return [flag, str(value)] if value else []


def array_refused(source: str) -> UsageError:
    return UsageError(
        f"{source} asks for a job array, whose tasks would all run in one trial's folder. Use "
        "--repeat N or --sweep NAME=1,2,3, or call `tau trial create` in your own array script."
    )
