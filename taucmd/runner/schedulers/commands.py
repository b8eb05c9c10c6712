"""Running a scheduler's commands. No shell is involved, so users' words stay words."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence

from taucmd.errors import TauError

_PATIENCE = 20  # seconds to wait for the answer to a question


def without(environment: Mapping[str, str], *prefixes: str) -> dict[str, str]:
    return {name: value for name, value in environment.items() if not name.startswith(prefixes)}


def ask(
    command: Sequence[str], environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """A command that is missing or hangs counts as one that failed and printed nothing."""
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_PATIENCE,
            env=environment,
        )
    except (OSError, subprocess.TimeoutExpired):
        return subprocess.CompletedProcess(command, 1, "", "")


def order(
    title: str,
    command: Sequence[str],
    environment: Mapping[str, str] | None = None,
    script: str = "",
) -> str:
    """Submits or cancels. There is no time limit: giving up would leave the outcome unknown."""
    try:
        answer = subprocess.run(
            command, input=os.fsencode(script), capture_output=True, env=environment
        )
    except FileNotFoundError:
        raise not_on_path(title, command[0]) from None
    if answer.returncode:
        said = (answer.stderr or answer.stdout).decode(errors="replace")
        reason = " ".join(said.split()).replace("error: ", "").removesuffix(".")
        raise TauError(f"{title} refused: {reason}. The command was: {shlex.join(command)}")
    return answer.stdout.decode(errors="replace")


def not_on_path(title: str, program: str) -> TauError:
    return TauError(f"{title}'s {program} is not on PATH. Load its module, or use a login node.")


def no_job(title: str, command: Sequence[str]) -> TauError:
    return TauError(f"{title} made no job. Check the options in: {shlex.join(command)}")
