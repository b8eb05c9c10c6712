"""The runtime and the program, both built with a sanitizer. Any report fails the run."""

import pytest
from harness import need

PLUGIN = ("plugin.c", "-DNAME=work", "-shared", "-fPIC")
OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=0",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": "halt_on_error=1:die_after_fork=0",
}


@pytest.mark.parametrize("sanitizer", ["address,undefined", "thread"])
def test_threads_samples_traces_and_files(work, monkeypatch, sanitizer):
    flag = f"-fsanitize={sanitizer}"
    monkeypatch.setenv("TAUCMD_CFLAGS", f"-Wall -Wextra -Werror -O1 {flag}")
    work.measure(
        *["--compiler-inst", "--trace", "--io", "--callsite", "--track-memory-footprint"],
        *["--sampling-period", "200", "--throttle-num-calls", "5000", "--mpi", "F"],
        *["--metrics", "CPU_TIME", "--throttle-per-call", "500"],
    )
    work.build("gcc", *PLUGIN, name="plugin.so")
    work.instrument("g++", "busy.cc", flag, "-pthread")
    shown = work.trial("./app", env=OPTIONS)
    assert "Sanitizer" not in work.last.stderr
    assert (shown.calls("step"), shown["threads"]) == (4 * 300, 5)
    assert shown.event("Bytes Written <file=/dev/null>")["count"] == 4 * 300
    assert shown.function("tiny")["throttled"]


def test_the_heap_and_mpi(work, monkeypatch):
    """AddressSanitizer has its own malloc, and ours must come first."""
    need("mpicc.openmpi")  # for --mpit
    monkeypatch.setenv("TAUCMD_CFLAGS", "-fsanitize=undefined")
    work.measure("--memory-alloc", "--heap-usage", "--io", "--comm-matrix", "--trace", "--mpit")
    work.build("mpicc", "resources.c", "-pthread")
    shown = work.trial("mpirun", "-np", "2", "./app", env=OPTIONS)
    assert shown["memory"]["leaks"][0]["count"] == 12


def test_a_program_with_thread_sanitizer_gets_no_report_of_ours(work):
    work.measure("--sampling-period", "200", "--mpi", "F")
    work.build("gcc", *PLUGIN, name="plugin.so")
    work.build("g++", "busy.cc", "-fsanitize=thread", "-pthread")
    assert work.trial("./app", env=OPTIONS)["threads"] == 5
