"""Running a command as the shell would have, with the same input, signals and exit status."""

import contextlib
import errno
import math
import os
import secrets
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from taucmd.errors import TauError
from taucmd.runner import output, relay, stopping
from taucmd.runner.signals import STOP_REQUESTS, Forwarder

_PATIENCE = 0.5  # seconds that a stalled reader can hold up a `tau` that was asked to stop
_TIMED_OUT = 124  # the exit status that `timeout` gives


@dataclass(frozen=True)
class Outcome:
    return_code: int  # 128 + N after signal N
    elapsed: float
    signals: frozenset[int]  # that `tau` itself got
    killed_by: int = 0  # the signal that ended the command, or 0 if it exited
    timed_out: bool = False  # We ended it, at its time limit.

    @property
    def asked_to_stop(self) -> bool:
        return not self.signals.isdisjoint(STOP_REQUESTS)

    @property
    def ended_by_ctrl_c(self) -> bool:
        return signal.SIGINT in self.signals and self.return_code == 128 + signal.SIGINT

    @property
    def interrupted(self) -> bool:
        """Launchers pass on a rank's signal as 128 + N too."""
        stopped = self.asked_to_stop or self.return_code - 128 in STOP_REQUESTS
        return self.timed_out or (stopped and self.return_code != 0)


def find_executable(word: str) -> str:
    if found := shutil.which(word):
        return found
    if os.path.isdir(word):
        raise TauError(f"'{word}' is a folder, not a program.")
    if os.path.exists(word):
        fix = f"Run: chmod +x {word}" if "/" in word else f"To run the file here, write ./{word}"
        raise TauError(f"'{word}' is not an executable{'' if '/' in word else ' on PATH'}. {fix}")
    raise TauError(f"no executable '{word}'. Check the path, or build it first.")


def _spawn(
    command: list[str], environment: Mapping[str, str], streams: dict[int, int], signals: Forwarder
) -> subprocess.Popen[bytes]:
    def start(path: str, arguments: list[str]) -> subprocess.Popen[bytes]:
        # Not by posix_spawn, which would leave glibc's two internal signals ignored.
        return subprocess.Popen(
            arguments,
            executable=path,
            env=environment,
            stdin=streams.get(0),
            stdout=streams.get(1),
            stderr=streams.get(2),
            close_fds=False,
            preexec_fn=signals.prepare_program,
        )

    path = find_executable(command[0])
    try:
        return start(path, command)
    except OSError as error:
        with open(path, "rb") as file:
            is_text = b"\0" not in (first_line := file.readline(256))
        if error.errno == errno.ENOEXEC and is_text:  # a script without a #! line
            return start("/bin/sh", ["sh", path, *command[1:]])
        hint = "Check that it was built for this machine."
        if is_text:
            hint = "Check the interpreter on its first line."
            hint = "It has Windows line ends; run dos2unix on it." if b"\r" in first_line else hint
        raise TauError(f"cannot run {path}: {error.strerror}. {hint}") from None


def _run_to_its_end(
    command: list[str],
    environment: Mapping[str, str],
    streams: dict[int, int],
    signals: Forwarder,
    time_limit: float = math.inf,
) -> Outcome:
    started = time.perf_counter()
    child = _spawn(command, environment, streams, signals)
    while (code := child.poll()) is None:
        if (left := started + time_limit - time.perf_counter()) <= 0:
            stopping.end_all(child.pid, environment[stopping.MARK])
            child.poll()
            return Outcome(_TIMED_OUT, time_limit, frozenset(), timed_out=True)
        signals.wait_for_signal(child.pid, left)
    elapsed = time.perf_counter() - started
    if code < 0:
        return Outcome(128 - code, elapsed, frozenset(), killed_by=-code)
    return Outcome(code, elapsed, frozenset())


def run(command: list[str], environment: Mapping[str, str], log: Path | None) -> Outcome:
    """`log` gets a copy of the output."""
    with Forwarder() as signals:
        if log is None:
            outcome = _run_to_its_end(command, environment, {}, signals)
        else:
            with contextlib.closing(output.Copy(log)) as copy:
                outcome = _run_to_its_end(command, environment, copy.stand_ins, signals)
                copy.program_has_ended()
                while not copy.has_gone_out(_PATIENCE) and not signals.received & STOP_REQUESTS:
                    signals.take_pending()
    return replace(outcome, signals=frozenset(signals.received))


def run_unattended(
    command: list[str],
    environment: Mapping[str, str],
    log: Path,
    time_limit: float = math.inf,
    source: Path = Path(os.devnull),
) -> Outcome:
    """With `source` as its input, and its output only in `log`. If it fails, is stopped or runs
    past its limit, nothing that it started is left to disturb the next run."""
    mark = secrets.token_hex(8)
    with Forwarder() as signals, source.open("rb") as given, log.open("wb") as file:
        streams = {0: given.fileno(), 1: file.fileno(), 2: file.fileno()}
        marked = {**environment, stopping.MARK: mark}
        outcome = _run_to_its_end(command, marked, streams, signals, time_limit)
        if outcome.return_code:
            stopping.end_all(None, mark)
    os.truncate(log, min(log.stat().st_size, relay.LOG_LIMIT))
    return replace(outcome, signals=frozenset(signals.received))
