"""Running `tau` as a user does, in a folder of the test's own."""

import contextlib
import functools
import io
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import strategies as st

from taucmd.cli import app
from taucmd.errors import TauError, report

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
PROGRAMS = ROOT / "tests" / "programs"
TAU = str(Path(sys.executable).with_name("tau"))

# An MPI's compiler, and its launcher for two ranks.
MPIS = {
    "openmpi": ("mpicc.openmpi", ["mpirun.openmpi", "-np", "2"]),
    "mpich": ("mpicc.mpich", ["mpiexec.mpich", "-n", "2"]),
}


# Programs that a bare machine may lack. A test that names one in a command needs it.
OPTIONAL_TOOL = re.compile(
    r"(mpi(cc|cxx|f90|fort|run|exec)|oshcc|oshrun|gfortran|flang-new|clang(\+\+)?|g\+\+|javac?|llvm-[a-z]+"
    r"|otf2-print|perf|dwz)(\.mpich|\.openmpi|-\d+)?"
)
# What a command needs if it has one of these words.
NEEDED_FOR = {
    "tau_cxx.sh": "g++",
    "tau_f90.sh": "gfortran",
    "-ompt": "libomp-dev",
    "-lOpenCL": "pocl-opencl-icd",
    "-ljemalloc": "libjemalloc-dev",
    "-ltcmalloc": "libgoogle-perftools-dev",
    "-ltcmalloc_minimal": "libgoogle-perftools-dev",
    "-lsde": "libpapi-dev",
}


@functools.cache
def _is_installed_package(name):
    query = ["dpkg-query", "-W", "-f", "${Status}", name]
    return (
        shutil.which(query[0])
        and b"ok installed" in subprocess.run(query, capture_output=True).stdout
    )


def lacking(what):
    """Skips by name. In CI that is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def need(*tools):
    """Programs, or Debian's packages of libraries."""
    for tool in tools:
        if not shutil.which(tool) and not _is_installed_package(tool):
            lacking(f"{tool} is missing; scripts/system-packages installs it")


def need_those_named(words):
    for word in map(str, words):
        if OPTIONAL_TOOL.fullmatch(word):
            need(word)
        elif word in NEEDED_FOR:
            need(NEEDED_FOR[word])


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


class Shown(dict):
    """The JSON of `trial show`."""

    def function(self, name):
        [found] = [f for f in self["functions"] if f["name"].partition("(")[0] == name]
        return found

    def calls(self, name):
        return self.function(name)["calls"]

    def names(self):
        return [function["name"] for function in self["functions"]]

    def paths(self):
        """By the names on each path below the root, joined with ' > '."""
        keys = []
        for node in self["tree"]:
            above = keys[node["parent"]] if node["parent"] is not None else node["callers"]
            keys.append([*above, node["name"].partition("(")[0]])
        return {
            " > ".join(key).removeprefix(".TAU application > "): node
            for key, node in zip(keys, self["tree"], strict=True)
        }

    def event(self, name):
        [found] = [event for event in self["events"] if event["name"] == name]
        return found

    def kinds(self):
        return [finding["kind"] for finding in self["findings"]]


def checked(result, status):
    assert "Traceback" not in result.stderr, result.stderr
    assert status is None or result.returncode == status, result.stderr
    return result


class Workspace:
    warm_tau = None  # a WarmTau, while tests run

    def __init__(self, folder):
        self.folder = folder

    def __truediv__(self, name):
        return self.folder / name

    def run(self, *command, status=0, env=None, **options):
        """Any command, in a process of its own."""
        need_those_named(command)
        result = subprocess.run(
            [str(word) for word in command],
            **{"cwd": self.folder, "stdin": None if "input" in options else subprocess.DEVNULL}
            | options,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=300,
        )
        return checked(result, status)

    def tau(self, *words, **options):
        return self.run(TAU, *words, **options)

    def start(self, *words, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([TAU, *words], cwd=self.folder, text=True, **pipes | options)

    def ask(self, *words, status=0):
        """A `tau` command that starts no program, in this process: half a second faster."""
        need_those_named(words)
        out, err, before = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO(), os.getcwd()
        os.chdir(self.folder)
        with (
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            mock.patch.dict(os.environ),
            mock.patch("signal.signal"),
        ):
            try:
                code = app.run([str(word) for word in words])
            except (TauError, OSError) as error:
                code = report(error)
            finally:
                os.chdir(before)
        assert status is None or code == status, err.getvalue()
        out.seek(0)
        return subprocess.CompletedProcess(words, code, out.read(), err.getvalue())

    def refuse(self, *words, status=1):
        """The one message of a command that must fail."""
        message = self.ask(*words, status=status).stderr
        assert message.count("error:") == 1
        return message

    def json(self, *words):
        return json.loads(self.ask(*words, "--json").stdout)

    def show(self, *words):
        return Shown(self.json("trial", "show", *words))

    def measure(self, *flags):
        self.ask("measurement", "create", f"m{time.monotonic_ns()}", *flags)

    def build(self, compiler, source, *flags, name="app"):
        """Without `tau`."""
        need(compiler)
        self.run(compiler, "-g", "-O2", source_path(source), "-o", name, *flags)

    def instrument(self, compiler, source, *flags, name="app"):
        need(compiler)
        result = self.tau(compiler, "-O2", source_path(source), "-o", name, *flags)
        assert (result.stdout, result.stderr) == ("", "")

    def trial(self, *command, status=0, **options):
        words = ("trial", "create", *map(str, command))
        if self.warm_tau and self.warm_tau.has_this_environment and not options:
            need_those_named(words)
            self.last = checked(self.warm_tau.run([TAU, *words], self.folder), status)
        else:
            self.last = self.tau(*words, status=status, **options)
        return self.show()


def source_path(name):
    return next(folder / name for folder in (PROGRAMS, EXAMPLES) if (folder / name).exists())


def damaged(data, draw):
    start = draw(st.integers(0, len(data)))
    end = start + draw(st.sampled_from([0, 1, 4, 50, len(data)]))
    junk = st.one_of(
        st.binary(max_size=8), st.sampled_from([b"nan", b"-1", b'"', b"\n", b"9" * 30])
    )
    return data[:start] + draw(junk) + data[end:]


def write_profile(folder, rank, rows, events=()):
    """A TAU profile from rows of: name, calls, exclusive and inclusive microseconds, group."""
    folder.mkdir(exist_ok=True)
    lines = [f"{len(rows)} templated_functions_MULTI_TIME", "# Name Calls Subrs Excl Incl # "]
    lines += (f'"{n}" {c} 0 {e} {i} 0 GROUP="{g}" ' for n, c, e, i, g in rows)
    lines += ["0 aggregates", *[f"{len(events)} userevents", "# eventname"] * bool(events)]
    lines += (f'"{name}" {n} {size} {size} {size} {n * size**2}' for name, n, size in events)
    (folder / f"profile.{rank}.0.0").write_text("\n".join(lines) + "\n")


def write_run(folder, ranks, events=()):
    """Profiles of main and its callees, from a dict of microseconds by name for each rank."""
    for rank, times in enumerate(ranks):
        rows = [("main", 1, 0, sum(times.values()), "TAU_DEFAULT")]
        for name, time_taken in times.items():
            timer, group = (f"{name}()  ", "MPI") if name.startswith("MPI_") else (name, "TAU_USER")
            rows.append((timer, 1, time_taken, time_taken, group))
            rows.append((f"main => {timer}", 1, time_taken, time_taken, f"TAU_CALLPATH|{group}"))
        write_profile(folder, rank, rows, events)
    return folder
