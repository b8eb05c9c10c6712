"""OpenMP under the default measurement."""

import os
import re
import sys

import pytest
from harness import PROGRAMS, need
from hypothesis import given
from hypothesis import strategies as st

from taucmd.finishing.openmp_loops import loops_in
from taucmd.finishing.symbols import functions_in

APART = {"OMP_PLACES": "threads", "OMP_PROC_BIND": "spread"}
two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


def seconds_in(shown, start, end="work"):
    paths = shown.paths()
    chosen = (key for key in paths if key.startswith(start) and key.endswith(f"> {end}"))
    return sum(paths[key]["inclusive"] for key in chosen)


@two_cores
@pytest.mark.quiet
@pytest.mark.parametrize("policy", ["active", "passive"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_uneven_loop_is_named_by_its_line(work, compiler, policy):
    work.build(compiler, "two_loops.c", "-fopenmp")
    shown = work.trial("./app", env=APART | {"OMP_WAIT_POLICY": policy})
    first = shown["findings"][0]
    assert (first["kind"], first["function"]) == ("thread_imbalance", "main [OpenMP line 6]")
    assert "the loop at two_loops.c:10 is uneven" in first["text"]
    assert first["try"] == "schedule(dynamic) on the loop at two_loops.c:10"
    assert first["saving"] == pytest.approx(0.24, rel=0.2)
    assert shown["efficiency"]["load_balance"] == pytest.approx(0.32 / 0.56, abs=0.05)
    assert shown["mpi_share"] is None
    assert shown.function("OpenMP barrier")["exclusive"] == pytest.approx(0.48, rel=0.2)
    assert not any(re.search(r"omp_fn|outlined|\[libg?omp", name) for name in shown.names())
    body = shown.function("main [OpenMP line 6]")
    assert body["calls"] == 8
    assert work.show("--filter", body["symbol"]).names() == ["main [OpenMP line 6]"]
    assert "thread_imbalance" not in work.trial("./app", "even", env=APART).kinds()


@two_cores
@pytest.mark.quiet
def test_a_loop_in_a_fortran_routine_that_the_region_calls(work):
    work.build("gfortran", "two_loops.f90", "-fopenmp", "-fno-inline")
    first = work.trial("./app", env=APART)["findings"][0]
    assert "the loop at two_loops.f90:13 is uneven" in first["text"]
    assert first["function"].endswith("[OpenMP line 22]")


@pytest.mark.quiet
@pytest.mark.parametrize("how", ["gcc", "clang", "instrumented", "static"])
def test_workers_join_the_path_that_opened_the_region(work, how):
    work.measure("--mpi", "F", "--compiler-inst", "always" if how == "instrumented" else "never")
    flags = ["-fopenmp", "-static"] if how == "static" else ["-fopenmp"]
    work.tau("clang" if how == "clang" else "gcc", "-O2", PROGRAMS / "teams.c", "-o", "app", *flags)
    shown = work.trial("./app")
    assert work.last.stdout == "25\n"
    worker = work.show("--thread", "1")
    for caller in ("first_caller", "second_caller"):
        path = f"main > {caller} > region > region [OpenMP line 16] > work"
        assert worker.paths()[path]["inclusive"] == pytest.approx(0.1, rel=0.25)
    for name in ("tasks", "critical", "nested"):
        assert seconds_in(shown, f"main > {name}") == pytest.approx(0.2, rel=0.3), name
    assert seconds_in(shown, "") == pytest.approx(seconds_in(shown, "main"))
    assert not any("OpenMP" in note for note in shown["notes"])
    if how != "clang":
        assert seconds_in(shown, "main > critical", "OpenMP critical wait") > 0.05


@two_cores
@pytest.mark.quiet
def test_efficiencies_cover_mpi_with_threads(work, mpi):
    work.build(mpi[0], "hybrid.c", "-fopenmp")
    env = APART | {"OMPI_MCA_hwloc_base_binding_policy": "none"}
    shown = work.trial(*mpi[1][:2], "1", "./app", "100", env=env)
    # Of 30 ms a step, each thread works for 20.
    found = shown["efficiency"]
    assert (found["parallel"], found["openmp_parallel"]) == pytest.approx((2 / 3, 2 / 3), abs=0.06)
    assert (found["load_balance"], found["mpi_parallel"]) == pytest.approx((1, 1), abs=0.06)
    kinds = {finding["kind"]: finding for finding in shown["findings"]}
    assert kinds["serial_time"]["function"] == "prepare"
    assert kinds["thread_imbalance"]["function"] == "main [OpenMP line 21]"


COUNTS_THREADS = """#include <omp.h>
int sum_of_numbers(void) {
  int sum = 0;
#pragma omp parallel num_threads(3)
#pragma omp critical
  sum += omp_get_thread_num();
  return sum;
}
"""


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_libraries_that_each_bring_a_copy_of_libgomp(work, scope):
    """As Python's wheels do. With a team from the wrong copy, every thread would be number 0."""
    need("gcc")
    (work / "sum.c").write_text(COUNTS_THREADS)
    with open(work.run("gcc", "-print-file-name=libgomp.so").stdout.strip(), "rb") as file:
        libgomp = file.read()
    for copy in "ab":
        renamed = libgomp.replace(b"libgomp.so.1\0", f"libgomp-{copy}.so\0".encode())
        (work / f"libgomp-{copy}.so").write_bytes(renamed)
        work.run("gcc", "-g", "-fopenmp", "-fPIC", "-c", "sum.c")
        work.run("gcc", "-shared", "sum.o", f"libgomp-{copy}.so", "-Wl,-rpath,$ORIGIN", "-o", copy)
    program = (
        f"import ctypes; a, b = ctypes.CDLL('./a'), ctypes.CDLL('./b', ctypes.{scope}); "
        "print(a.sum_of_numbers(), b.sum_of_numbers(), a.sum_of_numbers())"
    )
    shown = work.trial(sys.executable, "-c", program)
    assert work.last.stdout == "3 3 3\n"
    assert sum(f["calls"] for f in shown["functions"] if "[OpenMP line 4]" in f["name"]) == 9


def test_the_users_own_tool_keeps_the_runtime(work):
    (work / "tool.c").write_text(
        '#include <stdio.h>\nvoid *ompt_start_tool(void) { puts("mine"); return 0; }\n'
    )
    work.build("clang", "two_loops.c", "-fopenmp")
    work.run("gcc", "-shared", "-fPIC", "tool.c", "-o", "tool.so")
    shown = work.trial("./app", env={"OMP_TOOL_LIBRARIES": str(work / "tool.so")})
    assert work.last.stdout == "mine\n"
    assert any("workers could not be tied" in note for note in shown["notes"])


C_LOOPS = """// #pragma omp for
#pragma omp parallel for \\
    schedule(static) /* { */
for (int i = 0; i < n; i++)
  if (a[i]) puts("}");
  else { b(); }
after();
#  pragma omp for nowait
for (;;) {
#ifdef X
  c(';');
#endif
}
#pragma omp format
"""

FORTRAN_LOOPS = """!$OMP PARALLEL DO &
!$OMP PRIVATE(j)
outer: DO i = 1, n
  done = 1  ! end do
  do j = 1, n
  enddo
END DO outer
C$OMP DO
      do 10 i = 1, n
      do 10 j = 1, n
   10 continue
      x = 1
"""


def test_the_extent_of_loops():
    c_loops = loops_in(C_LOOPS, "a.c")
    assert [loop[:2] for loop in c_loops] == [(2, 6), (8, 13)]
    assert c_loops[0].directive == "#pragma omp parallel for schedule(static)"
    assert [loop[:2] for loop in loops_in(FORTRAN_LOOPS, "a.F90")] == [(1, 7), (8, 11)]


@given(st.lists(st.sampled_from((C_LOOPS + FORTRAN_LOOPS).split("\n"))), st.sampled_from("cf"))
def test_any_source_gives_loops_within_it(lines, suffix):
    for loop in loops_in("\n".join(lines), f"a.{suffix}"):
        assert 1 <= loop.line <= loop.last_line <= len(lines)
        assert "omp" in lines[loop.line - 1].lower()


TWO_REDUCTIONS = """double dot(double *x, double *y, int n) {
  double sum = 0;
  if (x == y) {
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++) sum += x[i] * x[i];
  } else {
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++) sum += x[i] * y[i];
  }
  return sum;
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang", "clang++"])
def test_a_body_is_not_named_after_the_combiner_of_its_reduction(work, compiler):
    need(compiler)
    (work / "dot.c").write_text(TWO_REDUCTIONS)
    language = "c++" if compiler.endswith("++") else "c"
    work.run(compiler, "-g", "-O2", "-fopenmp", "-shared", "-fPIC", "-x", language, "dot.c")
    names = (function.name for *_, function in functions_in(str(work / "a.out")))
    bodies = {re.sub(r"\(.*\)", "", name) for name in names if "[OpenMP" in name}
    assert bodies == {"dot [OpenMP line 4]", "dot [OpenMP line 7]"}
