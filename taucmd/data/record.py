"""A trial's own account of itself, kept beside its profile as trial.json."""

import json
import os
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from taucmd.errors import TauError

NAME = "trial.json"
OUTPUT = "output.log"
RAW = "raw"
VERSION = 2


@dataclass(frozen=True)
class TrialRecord:
    command: list[str] = field(default_factory=list)
    directory: str = ""
    host: str = ""
    started: float = 0  # seconds since the epoch
    elapsed: float | None = None
    return_code: int | None = None
    status: str = "completed"
    description: str = ""
    sweep: dict[str, str] = field(default_factory=dict)
    batch: str = ""  # shared by the trials of one --repeat or --sweep
    names: dict[str, str] = field(default_factory=dict)  # of the experiment and its three parts
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # as they were in force
    selection: str = ""  # the text of the selection file
    overrides: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    toolchain: dict[str, str] = field(default_factory=dict)
    git_commit: str | None = None
    executables: dict[str, str | None] = field(default_factory=dict)  # path: SHA-256
    job: str | None = None  # the batch job that it ran in, as SCHEDULER:ID
    ending: str | None = None  # what stopped that job, such as its time limit
    problem: str | None = None  # why there is no profile
    left_running: list[str] = field(default_factory=list)  # what outlived the command
    version: int = VERSION
    killed_by: int | None = None  # the signal, 0 if the command exited, None if that is unknown
    unmeasured: list[str] = field(default_factory=list)  # sentences on what the runtime lacked

    def setting(self, key: str, default: Any = None) -> Any:
        return self.settings.get("measurement", {}).get(key, default)

    def samples_faster_than_default(self) -> bool:
        return bool(self.setting("sample") and self.setting("sampling_period") < 5000)

    def is_repeat_of(self, other: "TrialRecord") -> bool:
        same_build = all(other.executables.get(p, h) == h for p, h in self.executables.items())
        return same_build and self.conditions() == other.conditions()

    def conditions(self) -> dict[str, object]:
        """What repeats have in common, even if each is in a job of its own."""
        kept = {k: v for k, v in self.comparable().items() if "environment SLURM_" not in k}
        return {"command": self.command, "directory": self.directory, **kept}

    def comparable(self) -> dict[str, str]:
        """The settings, sweep, toolchain and environment, each under a name that says which."""
        settings = {
            f"{noun} --{key.replace('_', '-')}": ",".join(value)
            if isinstance(value, list)
            else str(value)
            for noun, values in self.settings.items()
            for key, value in values.items()
            if value is not None
        }
        parts = {"sweep": self.sweep, "toolchain": self.toolchain, "environment": self.environment}
        return settings | {f"{part} {k}": v for part in parts for k, v in parts[part].items()}


def as_text(record: TrialRecord) -> str:
    """It has today's version, as the profile that is stored with it does."""
    return json.dumps(asdict(replace(record, version=VERSION)), indent=1)


def write(record: TrialRecord, folder: Path) -> None:
    draft = folder / f"{NAME}.{os.getpid()}"
    draft.write_text(as_text(record))
    draft.replace(folder / NAME)


def parse(data: bytes, source: str) -> TrialRecord:
    try:
        values = json.loads(data)
        if values["version"] > VERSION:
            raise TauError(f"{source} is a trial from a newer taucmd. Upgrade taucmd to open it.")
        known = {each.name for each in fields(TrialRecord)}
        return TrialRecord(**{key: value for key, value in values.items() if key in known})
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise TauError(f"{source} is damaged ({error}). Restore it from a copy.") from None


def read(folder: Path) -> TrialRecord:
    return parse((folder / NAME).read_bytes(), str(folder / NAME))
