"""TAU's API in the source."""

import json
import re

import pytest
from harness import ROOT, source_path

STRICT = ("-Wall", "-Wextra", "-pedantic", "-Werror")


@pytest.fixture
def manual(work):
    work.measure("--source-inst", "manual", "--mpi", "F")
    return work


@pytest.mark.parametrize("flags", [("gcc", *STRICT), ("clang",), ("gcc", "-static")], ids=str)
@pytest.mark.quiet
def test_c(manual, flags):
    manual.instrument(flags[0], "manual.c", *flags[1:])
    shown = manual.trial("./app")
    assert shown.paths()["solve > step > iterate"]["calls"] == 20
    assert shown.function("iterate")["exclusive"] > 0.7 * shown.function("solve")["inclusive"]
    assert (shown.event("Step")["total"], shown["metadata"]["Solver"]) == (55, "decay")
    assert shown["notes"] == []


def test_fortran_under_mpi(manual, mpi):
    manual.instrument("gfortran", "api.f90")
    shown = manual.trial(*mpi[1], "./app")
    assert shown.paths()["solve > step > inner"]["calls"] == 8
    assert (shown.event("Step")["total"], shown["metadata"]["Solver"]) == (20, "none")


@pytest.mark.parametrize("hooks", ["never", "always"])
@pytest.mark.quiet
def test_scopes_switches_and_overlap(manual, hooks):
    manual.ask("measurement", "edit", "--compiler-inst", hooks)
    manual.instrument("g++", "api.cc", *STRICT[:2])
    shown = manual.trial("./app")
    assert manual.last.stdout == "done\n"
    assert [shown.calls(f"round [{n}]") for n in range(3)] == [1, 1, 1]
    assert shown.calls("void scoped") == 3
    assert [e["count"] for e in shown["events"] if e["name"] == "size"] == [4]
    assert any(
        re.match(r"size : .*round \[1\].* => void scoped", e["name"]) for e in shown["events"]
    )
    assert re.search(
        r"warning: Timers overlap: 'first' was stopped while 'second'", manual.last.stderr
    )
    assert shown.calls("second") == 1
    times = [shown.function(name)["inclusive"] for name in ("first", "second")]
    assert times == pytest.approx([0.1, 0.15], rel=0.3)
    assert manual.show("--rank", "3")["ranks"] == 1


def test_outside_a_trial_it_dumps_and_writes_profiles(manual):
    manual.instrument("g++", "api.cc")
    assert manual.run("./app").stdout == "done\n"
    assert "second" not in manual.show("dump.3.0.0").names()
    assert manual.show("dump.3.0.0").calls("round [2]") == 1
    assert manual.show("profile.3.0.0").calls("second") == 1
    assert not list(manual.folder.glob("*.tauraw"))


@pytest.mark.parametrize("measurement", ["baseline", "sample", "compiler-inst", "source-inst"])
def test_the_same_source_builds_under_every_measurement(work, measurement):
    work.ask("select", measurement)
    for compiler, name in (("g++", "api.cc"), ("gfortran", "api.f90")):
        work.instrument(compiler, name, "-Wall")
        assert work.tau("./app").stdout == "done\n"
    assert "TAU.h" in work.tau("gcc", "-MM", source_path("manual.c")).stdout


def test_the_stand_in_has_the_whole_api():
    runtime = ROOT / "taucmd" / "runtime"
    sources = "".join(path.read_text() for path in (runtime / "api").glob("*.c"))
    defined = set(re.findall(r"\b(Tau_\w+|tau_\w+_)\b(?=[(,)])", sources))
    listed = set(
        re.findall(r"(?:STAND_IN|GIVES_ZERO)\((\w+)\)", (runtime / "link/stand_in.c").read_text())
    )
    assert defined - {"Tau_landed", "Tau_timer_attribute"} == listed - {
        "name",
        "tau_fentry",
        "tau_return",
    }


DIVERGES = """#include <TAU.h>
#include <math.h>
int main(void) {
  double values[] = {2, 1e300, INFINITY, NAN};
  for (int i = 0; i < 4; i++) TAU_TRIGGER_EVENT("residual", values[i]);
  for (int i = 0; i < 2; i++) TAU_TRIGGER_EVENT("largest", 1.7e308);
}
"""


def test_values_that_diverge_leave_valid_json(manual):
    (manual / "diverges.c").write_text(DIVERGES)
    manual.instrument("gcc", manual / "diverges.c")
    event = manual.trial("./app").event("residual")
    assert [event[key] for key in ("count", "min", "max", "stddev")] == [2, 2, 1e300, None]
    assert manual.tau("trial", "export", "--format", "summary").stderr.count("\n") == 1
    assert manual.tau("trial", "show", "--html", "page.html").stderr.count("\n") == 1
    page = re.search(r'id="data"[^>]*>(.*?)</script>', (manual / "page.html").read_text())[1]
    for text in (page, manual.ask("trial", "show", "--json").stdout):
        assert json.loads(text, parse_constant=pytest.fail)["events"]


def counted(shown):
    return {path: node["calls"] for path, node in shown.paths().items() if node["calls"]}


def test_the_whole_cpp_api(manual):
    manual.instrument("g++", "whole_api.cc", "-std=c++98", "-pthread", *STRICT)
    shown = manual.trial("./app")
    assert manual.last.stdout.splitlines() == [
        "1 argument, 1 statement",
        "calls 3 1 0 1, below 3, within 1, TIME, event 2 5 3, node 2 2, in all",
    ]
    assert counted(manual.show("--thread", "0")) == {
        **{".TAU application": 1, "all": 1, "all > done++": 2, "all > asking": 1},
        **{"all > fill Grid<int> void": 1, "all > fill Grid<double> void": 1},
        **{"all > sized": 3, "all > sized > sized [ <size> = <8> ]": 2},
        **{f"all > sized > sized [ <size> = <8> ] > inner [{n}]": 1 for n in (1, 2)},
        "all > sized > sized [ <size> = <9> ]": 1,
        "all > sized > sized [ <size> = <9> ] > inner [3]": 1,
        **{"all > inner [4]": 1, "all > left": 1, "all > right": 1},
        **{"all > output": 1, "all > output > global": 1},
    }
    groups = [shown.function(name)["group"] for name in ("fill Grid<int> void", "left", "output")]
    assert groups == ["SOLVER", "SIDES", "TAU_USER|TAU_PHASE"]
    assert manual.show("--thread", "2").calls("queued") == 1
    counts = {event["name"]: event["count"] for event in shown["events"]}
    assert [counts[name] for name in ("residual", "residual : all", "on task")] == [2, 1, 1]
    assert counts["Heap Memory Used (KB)"] == counts["Memory Footprint (VmRSS) (KB)"] == 1
    assert shown["metadata"]["format : output"] == "text"
    assert "Snapshot 1: part 1" in shown["metadata"]
    assert [note.count("TAU_DB_PURGE") for note in shown["notes"]] == [0, 1]

    assert manual.run("./app", "--profile", "SOLVER").stdout.startswith("1 argument")
    names = (manual / "dump_functionnames_n,c,t.2.0.0").read_text()
    assert ("fill Grid<int>" in names, "sized" in names) == (True, False)
    snapshots = (manual / "snapshot.2.0.0").read_text()
    assert re.findall(r"<profile .*\n<name>(.*)</name>", snapshots) == ["part 1", "final"]
    assert snapshots.index("Grid&lt;int") < snapshots.index("part 1</name>\n<interval")
    assert snapshots.index("part 1</name>\n<interval") < snapshots.index("done++")
    assert manual.show("snapshot.2.0.0").calls("done++") == 2
    assert not list(manual.folder.glob("*.tauraw*"))


def test_without_the_runtime_statements_run_and_queries_give_zero(work):
    include = ROOT / "taucmd" / "runtime" / "include"
    work.build("g++", "whole_api.cc", f"-I{include}", "-pthread", *STRICT)
    assert work.run("./app").stdout.splitlines() == [
        "1 argument, 1 statement",
        "calls 0 0 0 0, below 0, within 0, TIME, event 0 0 0, node 0 0, in nothing",
    ]


def test_the_whole_fortran_api(manual):
    manual.instrument("gfortran", "whole_api.f90")
    shown = manual.trial("./app")
    assert manual.last.stdout == "2\n"
    below = ("", " > solve", " > solve > solve [ <size> = <8> ]")
    steps = {f"step[{n}]{rest}" for n in (1, 2) for rest in below}
    assert counted(shown).keys() == {".TAU application", *steps, "step[3]"}
    assert (shown.function("solve")["group"], shown.event("residual")["total"]) == ("SOLVER", 6)
    assert "Snapshot 1: end" in shown["metadata"]
