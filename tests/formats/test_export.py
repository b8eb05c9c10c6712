import csv
import io
import json
import re
import zipfile
from dataclasses import replace

import pytest
from harness import Workspace, write_run

from taucmd.data.table import Table
from taucmd.runner import loading
from taucmd.store import profile_file

ROW = re.compile(r'"(.*)" (\d+) (\d+) ([\d.]+) ([\d.]+) 0 GROUP="(.*)" ')


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """Trial 0 has samples and MPI calls with whole paths; trials 1 and 2 have depths 2 and 0."""
    work = Workspace(tmp_path_factory.mktemp("measured"))
    work.measure("--comm-matrix")
    work.build("mpicc", "imbalance.c")
    for depth in ("100", "2", "0"):
        work.trial("mpirun", "-np", "2", "./app", "50", env={"TAU_CALLPATH_DEPTH": depth})
    return work


def exclusive(shown):
    return {f["name"]: f["exclusive"] for f in shown["functions"] if f["exclusive"] > 1e-6}


def test_tau_profiles_have_taus_form(measured):
    measured.ask("trial", "export", "0", "--destination", "out")
    head, comment, *lines = (measured / "out/profile.1.0.0").read_text().splitlines()
    count = int(re.fullmatch(r"(\d+) templated_functions_MULTI_TIME", head)[1])
    assert comment.startswith("# Name Calls Subrs Excl Incl ProfileCalls # <metadata><attribute>")
    assert lines[count] == "0 aggregates"
    assert '"Message size sent to node 0" 50 2048 2048 2048 209715200' in lines[count:]
    rows = {m[1]: m for m in map(ROW.fullmatch, lines[:count])}
    assert rows["MPI_Send()  "].group(2, 6) == ("50", "MPI")
    assert any(re.fullmatch(r"\[SAMPLE\] work \[\{.*imbalance.c\} \{13\}\]", name) for name in rows)
    timers = [row for name, row in rows.items() if "=>" not in name and name[0] != "["]
    assert sum(float(row[4]) for row in timers) == pytest.approx(float(rows[".TAU application"][5]))


@pytest.mark.parametrize("form", ["tau", "merged", "snapshot"])
@pytest.mark.parametrize(("trial", "depth"), [(0, 100), (1, 2), (2, 1)])
def test_what_is_written_reads_back_the_same(measured, tmp_path, form, trial, depth):
    measured.ask("trial", "export", trial, "--format", form, "--destination", tmp_path)
    before, after = measured.show(trial), measured.show(tmp_path)
    assert exclusive(after) == pytest.approx(exclusive(before), abs=1e-6)
    assert after["matrix"] == before["matrix"]
    assert after["efficiency"] == pytest.approx(before["efficiency"], abs=1e-4)
    assert bool(before["tree"]) == (depth > 1)
    text = "".join(path.read_text() for path in tmp_path.iterdir()).replace("&gt;", ">")
    assert max(line.count(" => ") for line in text.splitlines()) < depth


def test_an_archive_imports_elsewhere_whole(measured, work):
    measured.ask("trial", "export", "1", "--format", "archive", "--destination", work.folder)
    work.ask("trial", "import", "trial-1.zip")
    assert work.show() == measured.show("1")
    assert work.ask("trial", "show", "--output").stdout == "ranks 2\n"


def test_a_bad_archive_is_refused_and_writes_nothing(measured, work):
    measured.ask("trial", "export", "0", "--format", "archive", "--destination", work.folder)
    with zipfile.ZipFile(work / "trial-0.zip") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    profile = loading.load(work / "trial-0.zip").profile
    flat = profile.flat.whole()
    wrong_rows = Table.of(replace(flat, item=flat.item + 999))
    profile_file.write_to(replace(profile, flat=wrong_rows), wrong := io.BytesIO())
    record = json.dumps({**json.loads(members["trial.json"]), "command": 5})
    for changes in (
        {"../../escape": "x"},
        {"profile.tau": wrong.getvalue()},
        {"trial.json": record},
    ):
        with zipfile.ZipFile(work / "bad.zip", "w") as archive:
            for name, data in (members | changes).items():
                archive.writestr(name, data)
        assert "bad.zip" in work.refuse("trial", "import", "bad.zip")
    assert work.json("trial", "list") == []
    assert not list(work.folder.parent.rglob("escape"))


def test_csv_cells_stay_text(empty):
    write_run(empty / "run", [{"=SUM(A1)": 2e6, "f<a, b>": 1e6, "-x": 1, "@y": 1}])
    empty.ask("trial", "export", "run", "--format", "csv")
    with (empty / "profile.csv").open(newline="") as file:
        rows = {row["name"]: float(row["exclusive"]) for row in csv.DictReader(file)}
    assert rows == {"main": 0, "'=SUM(A1)": 2, "f<a, b>": 1, "'-x": 1e-6, "'@y": 1e-6}


def test_speedscope_has_each_threads_stacks(empty):
    write_run(empty / "run", [{"f": 2e6}, {"f": 1e6, "g": 3e6}])
    empty.ask("trial", "export", "run", "--format", "speedscope")
    document = json.loads((empty / "profile.speedscope.json").read_text())
    names, second = [f["name"] for f in document["shared"]["frames"]], document["profiles"][1]
    assert [[names[i] for i in stack] for stack in second["samples"]] == [
        ["main", "f"],
        ["main", "g"],
    ]
    assert (second["weights"], second["endValue"], second["unit"]) == ([1, 3], 4, "seconds")
