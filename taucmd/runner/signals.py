"""Hands the program each signal that is sent to `tau` alone, and no other.

One that is sent to the process group, or to every process of a job, has reached the program by
itself. Nothing in a signal says how it was addressed, so a witness tells: an idle process of our
group with every signal blocked. What is pending there was not sent to us alone.
"""

import math
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

STOP_REQUESTS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL, signal.SIGXCPU}
_SUSPENDING = {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
_ALL = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}
_PATIENCE = 0.05  # seconds, for a scheduler that signals a job's processes one by one
_LONGEST_WAIT = 86400  # seconds; far more would overflow


class _Witness:
    """It is `cat`, so that `pkill tau` passes it by. It ends with its input, and so with us."""

    def __init__(self) -> None:
        cat = shutil.which("cat", path=os.defpath) or "cat"
        quiet = subprocess.DEVNULL
        self._process = subprocess.Popen(
            [cat], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env={}
        )

    def pending(self) -> set[int]:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        found = re.search(r"ShdPnd:\s*(\w+)", status)
        bits = int(found[1], 16) if found else 0
        return {number for number in _ALL if bits >> (number - 1) & 1}

    def saw(self, numbers: set[int]) -> set[int]:
        deadline = time.monotonic() + _PATIENCE
        while not numbers <= (pending := self.pending()) and time.monotonic() < deadline:
            time.sleep(0.002)
        return numbers & pending

    def dismiss(self) -> None:
        self._process.kill()
        self._process.communicate()


class Forwarder:
    """While this is entered, `tau` itself is deaf to signals."""

    def __init__(self) -> None:
        self.received: set[int] = set()  # but for those that the user has set to be ignored
        self.ignored = {n for n in _ALL if signal.getsignal(n) is signal.SIG_IGN}

    def __enter__(self) -> "Forwarder":
        self._users_mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ALL)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it is ignored, the exit status is lost.
        self._witness = _Witness()
        return self

    def __exit__(self, *_: object) -> None:
        self._witness.dismiss()
        self.take_pending()  # What came with the program's end was meant for the program.
        self._restore()

    def prepare_program(self) -> None:
        """In the new process, before it becomes the program. It takes the signals that its group
        got before it was there."""
        if signal.SIGINT not in self.ignored:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        for number in self._witness.pending() - _SUSPENDING:
            os.kill(os.getpid(), number)
        self._restore()

    def _restore(self) -> None:
        if signal.SIGCHLD in self.ignored:
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, self._users_mask)

    def take_pending(self) -> list[int]:
        numbers = []
        while info := signal.sigtimedwait(_ALL - {signal.SIGCHLD}, 0):
            numbers.append(info.si_signo)
        self.received |= set(numbers) - self.ignored
        return numbers

    def wait_for_signal(self, program: int, seconds: float = math.inf) -> None:
        """Returns at the latest when the program has ended, or after so many seconds."""
        if math.isinf(seconds):
            info: signal.struct_siginfo | None = signal.sigwaitinfo(_ALL)
        else:
            info = signal.sigtimedwait(_ALL, min(seconds, _LONGEST_WAIT))
        if info is None or (first := info.si_signo) == signal.SIGCHLD:
            return
        self.received |= {first} - self.ignored
        former, self._witness = self._witness, _Witness()  # A witness cannot forget.
        numbers = [first, *self.take_pending()]
        to_group = former.saw(set(numbers))
        former.dismiss()
        # In our place the program would have led the group, and so could not have left it.
        has_left = os.getpgid(program) != os.getpgrp() == os.getpid()
        for number in numbers:
            if number not in to_group or has_left:
                os.kill(program, number)
        for number in _SUSPENDING.intersection(numbers):
            self._suspend(number)

    def _suspend(self, number: int) -> None:
        """So that the shell sees its job stop."""
        if signal.SIGCONT not in signal.sigpending():
            signal.raise_signal(number)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
            signal.pthread_sigmask(signal.SIG_BLOCK, [number])
