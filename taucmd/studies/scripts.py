"""Runs the shell text that the user gave for a study's builds or checks."""

import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from taucmd.invocation import user_environment
from taucmd.runner import launch
from taucmd.studies import sweeps
from taucmd.studies.study import StoppedError


@dataclass(frozen=True)
class Ran:
    return_code: int
    lines: list[str]  # of its output

    @property
    def complaint(self) -> str:
        """A compiler's first error, or else the last line."""
        errors = (
            line for line in self.lines if re.search(r"\berror( #\d+)?:", line, re.IGNORECASE)
        )
        last = self.lines[-1] if self.lines else f"exit status {self.return_code}"
        return " ".join(next(errors, last).split())


def run(text: str, values: Mapping[str, str], source: Path = Path(os.devnull)) -> Ran:
    """{NAME} and $NAME take the values, and `source` is the input."""
    command = ["sh", "-c", sweeps.fill(text, values)]
    with tempfile.NamedTemporaryFile() as log:
        environment = {**user_environment(), **values}
        outcome = launch.run_unattended(command, environment, Path(log.name), source=source)
        lines = log.read().decode(errors="replace").splitlines()
    if outcome.asked_to_stop:
        raise StoppedError(outcome.return_code or 1)
    return Ran(outcome.return_code, [line for line in lines if line.strip()])
