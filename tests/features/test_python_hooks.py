"""Exact counts in a program that uses Python's hooks itself. TEST_PYTHON names another Python."""

import os
import sys
import sysconfig

import pytest
from harness import PROGRAMS, lacking

PYTHON = (os.environ.get("TEST_PYTHON", sys.executable), "-I", "-S")
UNCOUNTED = "[Python calls not counted]"


def run(work, case):
    """The program must print what it prints without us."""
    work.measure("--compiler-inst", "--mpi", "F")
    command = (*PYTHON, PROGRAMS / "own_hooks.py", case)
    shown = work.trial(*command)
    assert (work.last.stdout, shown.calls("before")) == (work.run(*command).stdout, 10)
    return shown


@pytest.mark.parametrize(
    "case",
    ["cprofile", "one_then_the_other", "cprofile_in_a_thread", "new_threads", "running_threads"],
)
def test_every_call_is_counted_beside_the_programs_profiler(work, case):
    shown = run(work, case)
    assert (shown.calls("during"), shown["notes"]) == (20, [])
    assert shown.paths()["<module own_hooks.py> > main > call > after"]["calls"] == 30


def test_counting_pauses_while_the_program_holds_both_hooks(work):
    shown = run(work, "both")
    [note] = shown["notes"]
    assert UNCOUNTED in note
    assert [shown.calls(name) for name in (UNCOUNTED, "main", "both")] == [1, 1, 1]
    assert shown.paths()["<module own_hooks.py> > main > call > after"]["calls"] == 30


def test_an_audit_hook_does_not_hear_us_and_no_timer_is_left_open(work):
    shown = run(work, "audited")
    assert UNCOUNTED in shown["notes"][0]
    assert shown.paths()[UNCOUNTED]["calls"] == 1  # It is at the root: all others had ended.


def test_a_thread_that_threading_did_not_start_gets_a_note(work):
    assert "`_thread`" in run(work, "raw_thread")["notes"][0]


@pytest.mark.skipif(not sysconfig.get_config_var("Py_ENABLE_SHARED"), reason="no libpython")
def test_an_embedded_interpreter_gets_a_note(work):
    (work / "a.c").write_text(
        "void Py_Initialize(void); int PyRun_SimpleString(const char *);\n"
        'int main(void) { Py_Initialize(); return PyRun_SimpleString("sum(range(10**6))"); }'
    )
    folder, name = sysconfig.get_config_vars("LIBDIR", "INSTSONAME")
    if not os.path.exists(f"{folder}/{name}"):
        lacking(f"{name} is missing")
    work.build("gcc", work / "a.c", f"{folder}/{name}", f"-Wl,-rpath,{folder}")
    work.measure("--mpi", "F")
    assert "embedded in another program" in work.trial("./app")["notes"][0]
