"""What earlier versions stored must open, whole. Add a folder for each format; never change one."""

import platform
import shutil

import pytest
from harness import ROOT

FORMATS = sorted((ROOT / "tests/stored").iterdir())


@pytest.mark.parametrize("stored", FORMATS, ids=lambda folder: folder.name)
def test_a_stored_project_opens(empty, stored):
    shutil.copytree(stored / "project", empty / ".tau")
    [measurement] = empty.json("measurement", "list", "all")
    assert (measurement["metrics"], measurement["selected"]) == (["TIME", "CPU_TIME"], True)
    [trial] = empty.json("trial", "list")
    assert (trial["status"], trial["description"]) == ("completed", "kept")
    for shown in (empty.show(), empty.show(stored / "trial.zip")):
        assert (shown["ranks"], shown.calls("work"), shown.calls("MPI_Send")) == (2, 20, 20)
        assert [pair["bytes"] for pair in shown["matrix"]] == [10240, 20480]
        assert shown["trace"]["causes"][0]["function"] == "work"
    assert empty.ask("trial", "show", "--output").stdout == "ranks 2\n"
    assert empty.show(stored / "killed.tauraw")["threads"] == 1


@pytest.mark.parametrize("stored", FORMATS, ids=lambda folder: folder.name)
def test_the_events_of_a_raw_file_keep_their_meaning(empty, stored):
    """The file is that of a run of stored/1/programs/released.c."""
    shown = empty.show(stored / "events.tauraw")
    totals = {event["name"]: event["total"] for event in shown["events"]}
    assert (totals["Cells"], totals["Bytes Written <file=out.dat>"]) == (20, 40)
    assert [(io["file"], io["kind"], io["bytes"]) for io in shown["io"]] == [
        ("out.dat", "write", 40)
    ]
    assert [(leak["count"], leak["bytes"]) for leak in shown["memory"]["leaks"]] == [(5, 5000)]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="they were built for x86-64")
@pytest.mark.parametrize("measurement", ["compiler-inst", "source-inst"])
def test_a_program_that_the_first_release_instrumented_runs(work, measurement):
    shutil.copy(ROOT / "tests/stored/1/programs" / measurement, work / "app")
    work.ask("select", measurement)
    shown = work.trial("./app")
    assert [shown.calls(name) for name in ("main", "step", "writing")] == [1, 5, 5]
    assert (work / "out.dat").read_text() == "12345678" * 5
