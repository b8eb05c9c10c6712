"""The names that programs give themselves. All libraries are the real ones, but for ROCTx and
PerfStubs: Debian has neither, so a stand-in takes their calls."""

import importlib.metadata
import re
import sys
from collections import Counter

import pytest
from harness import PROGRAMS, lacking, need

KOKKOS = ("-I/usr/include/trilinos", "-ltrilinos_kokkoscore")
OWN_TOOL = '#include <stdio.h>\nvoid kokkosp_finalize_library(void) { puts("own tool"); }\n'


def installed(package):
    try:
        return importlib.metadata.distribution(package)
    except importlib.metadata.PackageNotFoundError:
        return lacking(f"{package} is missing; the extra `test` installs it")


def counts(shown):
    return {each["name"]: each["calls"] for each in shown["functions"] if each["role"] == "range"}


def warnings(work):
    return " ".join(work.last.stderr.split())


@pytest.fixture
def nvtx(work):
    include = installed("nvidia-nvtx-cu12").locate_file("nvidia/nvtx/include")
    work.build("gcc", "ranges_nvtx.c", f"-I{include}", "-pthread", "-ldl")
    return work


def test_nvtx_ranges_join_the_call_tree_and_tell_the_steps(nvtx):
    shown = nvtx.trial("./app")
    assert nvtx.last.stdout == nvtx.run("./app").stdout
    assert "range" not in warnings(nvtx)
    once = dict.fromkeys(("set-up", "first", "second"), 1)
    assert counts(shown) == {"step": 20, "solve": 20, "hälo": 60, "tick": 200000, **once}
    paths = {path.removeprefix("main > balanced > "): node for path, node in shown.paths().items()}
    # One outlives the function that began it, and one is the function of its name.
    assert {"set-up > work", "step > solve > work"} <= paths.keys()
    assert paths["step > south > exchange > hälo"]["calls"] == 20
    assert counts(nvtx.show("--within", "step")) == {"step": 20, "solve": 20, "hälo": 60}
    assert "20 steps" in nvtx.ask("trial", "show", "--view", "steps").stdout
    later = counts(nvtx.show("--step-at", "step", "--steps", "11-"))
    assert (later["solve"], later.get("set-up")) == (10, None)


@pytest.mark.quiet
def test_the_time_between_two_solves_makes_no_slow_step(nvtx):
    shown = nvtx.trial("./app", "nested")
    assert len(shown["steps"]) == 24
    assert "slow_steps" not in shown.kinds()
    view = nvtx.ask("trial", "show", "--view", "steps").stdout
    assert "spread over 3 calls of linear solve" in view
    assert len(nvtx.show("--step-at", "linear solve")["steps"]) == 3


def test_uneven_steps_that_the_program_names_last_until_a_kill(nvtx):
    shown = nvtx.trial("./app", "adaptive", status=None)
    assert len(shown["steps"]) == 9
    assert counts(nvtx.show("--steps", "9"))["iteration"] == pytest.approx(150_000, rel=0.1)


def test_unbalanced_ranges_and_a_million_names(nvtx):
    shown = nvtx.trial("./app", "faulty")
    found = counts(shown)
    assert (found.pop("forgotten"), found.pop("handed over")) == (1000, 1)
    assert (sum(found.values()), len(found)) == (1000000, 5000 - 2 + 1)
    for warning in ("had not begun", "never ended", "another thread", "more than 5000 names"):
        assert warning in warnings(nvtx)
    assert "work" in shown.names()


def test_kokkos_names_replace_its_templates_unless_it_has_a_tool(work):
    need("libtrilinos-kokkos-dev")
    work.build("g++", "ranges_kokkos.cc", *KOKKOS)
    shown, plain = work.trial("./app"), work.run("./app").stdout
    assert work.last.stdout == plain
    copy = "deep_copy x (Host) to y (Host)"
    wanted = {"step": 12, "relax x": 12, "norm": 12, copy: 3, "set-up": 1, "Unlabelled": 1}
    assert wanted.items() <= counts(shown).items()
    assert shown.paths()["main > step > relax > relax x"]["calls"] == 12
    assert not [path for path in shown.paths() if "relax x > Kokkos" in path]
    assert shown.event("Bytes allocated for x (Host)")["total"] == 400000
    assert shown.event(f"Bytes in {copy}")["total"] == 3 * 400000

    (work / "tool.c").write_text(OWN_TOOL)
    work.run("gcc", "-shared", "-fPIC", "tool.c", "-o", "tool.so")
    for command in (
        "KOKKOS_PROFILE_LIBRARY=./tool.so ./app",
        "./app --kokkos-tools-library=./tool.so",
    ):
        assert not counts(work.trial("sh", "-c", command))
        assert work.last.stdout == f"{plain}own tool\n"
        assert "Kokkos already has a tool" in warnings(work)


def test_petsc_events_have_the_counts_of_its_own_log(work):
    need("libpetsc-real3.18-dev", "pkg-config")
    flags = work.run("pkg-config", "--cflags", "--libs", "petsc").stdout.split()
    work.build("mpicc", "ranges_petsc.c", *flags)
    with_log = counts(work.trial("./app", "log"))
    logged = Counter({"Solving": 1})
    for name, calls in re.findall(r"(?m)^ *(\S.*?) +(\d+) 1\.0 \d\.\d{4}e", work.last.stdout):
        logged[name] += int(calls)
    assert logged["KSPSolve"] == 5
    assert with_log == logged
    assert counts(work.trial("./app")) == logged
    assert work.last.stdout == "logging: 0\n"
    assert counts(work.show("--within", "KSPSolve"))["PCApply"] == logged["PCApply"]


def test_itt_tasks_of_python(work):
    installed("ittapi")
    shown = work.trial(sys.executable, PROGRAMS / "ranges_itt.py")
    assert counts(shown) == {"sweep": 4, "level": 12}
    assert shown.paths()["<module ranges_itt.py> > sweep > descend > level"]["calls"] == 4
    assert "range" not in warnings(work).replace("ranges_itt", "")


@pytest.mark.parametrize("version", ["", "ROCTX_4.1"])
def test_roctx_and_perfstubs_by_a_stand_in(work, version):
    (work / "versions").write_text(f"{version} {{ roctx*; }};")
    flags = ("-DSTAND_IN", "-shared", "-fPIC", "-Wl,--version-script=versions")
    work.build("gcc", "ranges_wrapped.c", *flags, name="stand-in.so")
    work.build("gcc", "ranges_wrapped.c", "./stand-in.so")
    shown = work.trial("./app")
    assert work.last.stdout == work.run("./app").stdout
    assert counts(shown) == {"whole": 1, "pass": 3, "Writer::put": 3, "flush": 3}
    assert "main > whole > pass > Writer::put > flush" in shown.paths()
    assert version or not counts(work.trial("./app", env={"TAU_RANGES": "0"}))
