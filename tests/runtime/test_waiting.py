"""Time off the CPU: blocked in a call, or waiting for a core."""

import os
import signal
import sys
import time

import pytest
from harness import PROGRAMS, need

pytestmark = pytest.mark.quiet

BLOCKERS = ("sleeps", "polls", "reads", "reads_line", "locks", "awaits", "joins")


def blocked_below(shown, path):
    paths = shown.paths()
    below = (key for key in paths if key.startswith(f"{path} > ") and key.endswith("[off CPU]"))
    return sum(paths[key]["exclusive"] for key in below)


@pytest.mark.parametrize("how", ["plain", "generic", "instrumented", "io", "static"])
def test_time_blocked_is_below_the_call_that_blocked(work, how):
    if how == "generic":
        work.ask("target", "edit", "--arch", "generic")
    flags = {"instrumented": ["--compiler-inst"], "io": ["--io"]}.get(how, [])
    work.measure("--mpi", "F", *flags)
    work.instrument("gcc", "blocked.c", "-pthread", *(["-static"] if how == "static" else []))
    work.trial("./app")  # It exits with 1 if a call is interrupted.
    shown = work.show("--thread", "0")
    for name in BLOCKERS:
        assert blocked_below(shown, f"main > {name}") == pytest.approx(0.1, rel=0.25), name
    assert shown.paths()["main > computes"]["inclusive"] == pytest.approx(0.2, rel=0.15)
    assert "main > sleeps > usleep > [off CPU]" in shown.paths()
    assert not any("unknown caller" in note for note in shown["notes"])
    asleep = [line for line in shown["lines"] if line["function"] == "[off CPU]"]
    assert {line["line"] for line in asleep[:7]} == set(range(44, 51))


def test_a_program_that_is_killed_while_it_hangs_shows_where(work):
    work.build("gcc", "blocked.c", "-pthread")
    running = work.start("trial", "create", "./app", "hang")
    assert running.stdout.readline() == "ready\n"
    time.sleep(0.5)
    running.send_signal(signal.SIGTERM)
    running.communicate()
    assert blocked_below(work.show(), "main > hangs > sleep") > 0.4


def test_an_unknown_caller_is_not_guessed(work):
    work.build("gcc", "blocked.c", "-pthread")
    shown = work.trial("./app", "raw")
    assert shown.paths()["[off CPU]"]["exclusive"] == pytest.approx(0.3, rel=0.1)
    assert any("unknown caller" in note for note in shown["notes"])


def test_native_code_and_sleep_belong_to_the_python_line(work):
    script = PROGRAMS / "stencil.py"
    lines = work.trial(sys.executable, script, env={"OPENBLAS_NUM_THREADS": "1"})["lines"]
    assert {(line["file"], line["line"]) for line in lines[:3]} == {
        (str(script), number) for number in (9, 11, 12)
    }
    assert not any(line["file"].endswith((".c", ".S")) for line in lines)


@pytest.mark.parametrize("yields", ["0", "1"])
def test_the_wait_for_a_core_is_a_row_of_its_own(work, yields):
    need("taskset")
    work.ask("target", "edit", "--mpi-cc", "mpicc.openmpi")
    work.ask("select", "compiler-inst")
    work.instrument("mpicc.openmpi", "balanced.c")
    cpu, env = min(os.sched_getaffinity(0)), {"OMPI_MCA_mpi_yield_when_idle": yields}
    shown = work.trial("mpirun.openmpi", "-np", "3", "taskset", "-c", cpu, "./app", env=env)
    paths = shown.paths()
    assert paths["main > work"]["inclusive"] == pytest.approx(3 * 0.2, rel=0.2)
    assert paths["[waiting for a core]"]["exclusive"] > 3 * 2 * 0.2 * 0.9
    assert not any(key.endswith("> [waiting for a core]") for key in paths)
    assert shown.calls("MPI_Comm_rank") == 3 * 50_000
    assert shown.function("MPI_Comm_rank")["exclusive"] < 3 * 50_000 * 150e-9


DODGES_SAMPLES = """#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "spin.h"
int main(void) {
  unsigned long all = -1;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, 0, sizeof all);
  SPIN(0.3);
}
"""


def test_computing_without_samples_gets_a_note(work):
    (work / "dodges.c").write_text(DODGES_SAMPLES)
    work.run("gcc", "-g", f"-I{PROGRAMS}", "dodges.c", "-o", "app")
    assert any("few samples or none" in note for note in work.trial("./app")["notes"])


def test_a_sample_inside_a_call_that_blocked_leaves_it_its_time(work):
    """The sample finds the absence first. By chance, one also lands just as such a call returns."""
    (work / "a.c").write_text(
        '#include <signal.h>\n#include <unistd.h>\n#include "spin.h"\nint ends[2];\n'
        'void wakes(int number) { SPIN(0.05); write(ends[1], "x", 1); }\n'
        "KEEP int reads(void) { char c; return read(ends[0], &c, 1) != 1; }\n"
        "int main(void) { pipe(ends); signal(SIGALRM, wakes); ualarm(300000, 0);\n"
        "return 2 * reads(); }\n"
    )
    work.build("gcc", work / "a.c", "-w", f"-I{PROGRAMS}")
    assert blocked_below(work.trial("./app"), "main > reads") == pytest.approx(0.3, rel=0.25)
