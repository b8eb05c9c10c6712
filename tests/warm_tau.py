"""Runs `tau` in a fork of a process that has done its imports, which take most of a short trial.

The fork has the environment that its parent was started with, so it serves only for that one.
"""

import importlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

PRELOADED = ("cli.app", "cli.trial", "runner.trial", "finishing.finish", "report.text.overview")
SECONDS_ALLOWED = 300


def _environment():
    return {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}


class WarmTau:
    def __init__(self):
        self.environment = _environment()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.parent = subprocess.Popen(
            [sys.executable, __file__], env=self.environment, text=True, **pipes
        )

    @property
    def has_this_environment(self):
        return self.environment == _environment()

    def run(self, command, folder):
        with tempfile.TemporaryDirectory() as scratch:
            outputs = [Path(scratch, "stdout"), Path(scratch, "stderr")]
            request = [command, folder, outputs]
            print(json.dumps(request, default=str), file=self.parent.stdin, flush=True)
            status = int(self.parent.stdout.readline())
            return subprocess.CompletedProcess(command, status, *(p.read_text() for p in outputs))

    def close(self):
        self.parent.communicate()


def _become_tau(command, folder, outputs):
    from taucmd.__main__ import main

    os.chdir(folder)
    for number, path in enumerate([os.devnull, *outputs]):
        with open(path, "w" if number else "r") as file:
            os.dup2(file.fileno(), number)
    sys.argv = command
    main()


def _wait_for(child):
    signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
    signal.alarm(SECONDS_ALLOWED)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    signal.alarm(0)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    return status


def _serve():
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as `tau` has it before its imports
    for name in PRELOADED:
        importlib.import_module(f"taucmd.{name}")
    for request in sys.stdin:
        if not (child := os.fork()):
            _become_tau(*json.loads(request))
        print(_wait_for(child), flush=True)


if __name__ == "__main__":
    _serve()
