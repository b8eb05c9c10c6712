"""What earlier versions stored must open, whole. Add a folder for each format; never change one."""

import shutil

import pytest
from harness import ROOT


@pytest.mark.parametrize("stored", sorted((ROOT / "tests/stored").iterdir()), ids=lambda p: p.name)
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
