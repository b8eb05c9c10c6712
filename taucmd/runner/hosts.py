"""Has each host of a run reduce its own raw files, as a task of the run's launcher or scheduler.

This only saves time. What a host leaves undone, for whatever reason, is done here afterwards.
"""

import contextlib
import json
import os
import select
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from taucmd import launchers
from taucmd.errors import TauError, say
from taucmd.finishing import raw
from taucmd.invocation import python_command
from taucmd.progress import tracked
from taucmd.runner import host_task

_FEWEST_FILES = 2000  # For fewer, starting the tasks takes longer than reading the files here.
_FEWEST_VARIABLE = "TAUCMD_FINISH_ON_HOSTS"
_PATIENCE, _GRACE = 120, 10  # seconds: with no host done; for the launcher to end
_FILES_ASKED = 16


def _launcher_of(files: list[Path]) -> str:
    for path in files[:: len(files) // _FILES_ASKED + 1]:
        with contextlib.suppress(TauError):
            if name := raw.read(path).process.facts.get("launcher"):
                return name
    return ""


def _reports(output: int) -> Iterator[None]:
    """Once for each host that is done, until the launcher ends or falls silent."""
    unfinished = b""
    while select.select([output], [], [], _PATIENCE)[0] and (data := os.read(output, 1 << 16)):
        lines, _, unfinished = (unfinished + data).rpartition(b"\n")
        yield from [None] * lines.count(host_task.DONE)


def _run(command: list[str], environment: Mapping[str, str], hosts: int) -> int:
    """Says how many were done."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, env=environment, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet
    ) as launcher:
        assert launcher.stdout
        try:
            return len(list(tracked(_reports(launcher.stdout.fileno()), hosts, "Reading on hosts")))
        finally:
            for stop in (launcher.terminate, launcher.kill):
                try:
                    launcher.wait(_GRACE)
                except subprocess.TimeoutExpired:
                    stop()


def reduce_there(
    files: list[Path], parts_folder: Path, command: list[str], environment: Mapping[str, str]
) -> None:
    """Only for a command that has just ended: later, its hosts may be someone else's."""
    fewest = environment.get(_FEWEST_VARIABLE, "")
    if len(files) < (int(fewest) if fewest.isdecimal() else _FEWEST_FILES):
        return
    by_host = defaultdict(list)
    for path in files:
        by_host[raw.host_of(path)].append(path.name)
    by_host.pop(os.uname().nodename, None)  # This host need not be one of the launcher's.
    launch = launchers.on_each_host(_launcher_of(files), command, list(by_host), environment)
    if not by_host or not launch:
        return
    for host, names in by_host.items():
        (parts_folder / host).mkdir(exist_ok=True)
        (parts_folder / host / host_task.FILES).write_text(json.dumps(names))
    task = [*python_command(host_task.__name__), str(files[0].parent), str(parts_folder)]
    done = 0
    with contextlib.suppress(OSError):  # The launcher is not here.
        done = _run([*launch, *task], environment, len(by_host))
    if done < len(by_host):
        say(
            f"{len(by_host) - done} of {len(by_host)} hosts did not reduce their own data through "
            f"{os.path.basename(launch[0])}, so that is done here. It only takes longer."
        )
