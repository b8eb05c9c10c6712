"""Finishing in parts and batches: the answer does not depend on their sizes, nor on a kill."""

import shutil
import sys

import pytest
from harness import Shown

from taucmd.data import record
from taucmd.finishing import batches, part_files, raw_folder
from taucmd.runner import loading, storing

RANKS, PATHS = 70, 300
STOPPED = """import os
from taucmd.finishing import {module} as module
plain, calls = module.{function}, []
def counted(*arguments):
    with open("calls", "a") as file:
        file.write(".")
    calls.append(1)
    if len(calls) == {stop}:
        os.killpg(0, 9)
    return plain(*arguments)
module.{function} = counted
from taucmd.finishing import batches, part_files, workers
batches._BATCH_ROWS, part_files._MOST_FILES, workers._FILES_A_WORKER = 2000, 8, 1000
from taucmd.__main__ import main
main()"""


def with_counted(work, module, function, stop, *words):
    """Runs `tau`, killed at that call of the function; 0 for none. Gives the calls it made."""
    script = STOPPED.format(module=module, function=function, stop=stop)
    (work / "calls").write_text("")
    work.run(sys.executable, "-c", script, *words, status=-9 if stop else 0, start_new_session=True)
    return len((work / "calls").read_text())


@pytest.fixture
def paths(work):
    work.measure("--compiler-inst", "--throttle", "F", "--sample", "F", "--mpi", "F")
    work.instrument("gcc", "paths.c", "-O1")
    return work


def assert_counts_are_exact(shown):
    steps = [function for function in shown["functions"] if function["name"].startswith("step")]
    assert (shown["ranks"], sum(step["calls"] for step in steps)) == (RANKS, RANKS * PATHS)
    # Paths 0 and 256 are both its.
    assert (shown.calls("step0000"), shown.calls("step3333")) == (2 * RANKS, RANKS)
    assert len([node for node in shown["tree"] if node["name"].startswith("step")]) == PATHS


def test_many_ranks_have_exact_counts(paths):
    assert_counts_are_exact(paths.trial("./app", RANKS, PATHS))
    assert paths.show("--rank", "69").calls("step0000") == 2
    assert not (paths / ".tau/trials/1/raw").exists()


@pytest.mark.parametrize(
    ("module", "function"), [("part_files", "_write_part"), ("batches", "batch_of")]
)
def test_finishing_goes_on_where_it_was_killed(paths, module, function):
    whole = with_counted(paths, module, function, 0, "./app", RANKS, PATHS)
    with_counted(paths, module, function, 6, "./app", RANKS, PATHS)
    assert with_counted(paths, module, function, 0, "trial", "list") == whole - 5 > 0
    assert_counts_are_exact(paths.show())


@pytest.mark.parametrize("left", ["*.part", "profile.draft", "journal"])
def test_what_a_failed_host_left_is_not_trusted(paths, left):
    with_counted(paths, "batches", "batch_of", 6, "./app", RANKS, PATHS)
    for path in (paths / ".tau/trials/1/raw/finishing").glob(left):
        data = path.read_bytes()
        path.write_bytes(data[: len(data) // 2] + bytes(4096) + data[len(data) // 2 + 4096 :])
    assert with_counted(paths, "batches", "batch_of", 0, "trial", "list") > 0
    assert_counts_are_exact(paths.show())


def test_finishing_starts_over_with_batches_of_another_size(paths):
    with_counted(paths, "batches", "batch_of", 6, "./app", RANKS, PATHS)
    assert_counts_are_exact(paths.show())


def figures(work, folder):
    shown = Shown(work.json("trial", "show", folder))
    functions = {
        f"{f['name']} {key}": f[key]
        for f in shown["functions"]
        for key in ("calls", "samples", "exclusive", "inclusive", "min", "max", "error")
    }
    tree = {path: node["inclusive"] for path, node in shown.paths().items()}
    return functions | tree | {event["name"]: event["total"] for event in shown["events"]}


def test_sizes_of_parts_and_batches_change_nothing(work, mpi, monkeypatch):
    work.measure("--comm-matrix", "--metrics", "TIME", "CPU_TIME", "--io")
    work.build(mpi[0], "imbalance.c")
    with_counted(work, "batches", "batch_of", 1, *mpi[1], "./app", "30")
    found = []
    for name, rows, files in (("whole", 1 << 20, 256), ("apart", 1, 1)):
        shutil.copytree(work / ".tau/trials/1", folder := work / name)
        shutil.rmtree(folder / "raw/finishing")
        monkeypatch.setattr(batches, "_BATCH_ROWS", rows)
        monkeypatch.setattr(part_files, "_MOST_FILES", files)
        occasion, about = storing.Occasion(False, True, None), record.read(folder)
        storing.store_raw_files(folder, raw_folder.raw_files(folder), about, occasion, lambda _: [])
        assert (len(loading.load(folder).profile.flat.groups) > 1) == (name == "apart")
        found.append(figures(work, folder))
    assert found[0]["MPI_Allreduce calls"] == 60
    assert found[0] == pytest.approx(found[1])


def test_threads_with_nothing_in_common_are_worked_on_apart(paths, monkeypatch):
    with_counted(paths, "batches", "batch_of", 1, "./app", RANKS, PATHS)
    shutil.rmtree(paths / ".tau/trials/1/raw/finishing")
    monkeypatch.setattr(batches, "_FREE_CELLS", 0)
    monkeypatch.setattr(batches, "_MOST_CELLS_A_ROW", 1)
    assert_counts_are_exact(paths.show())


def test_a_view_reads_summaries_and_no_rows(work, mpi, monkeypatch):
    work.ask("select", "trace")
    work.build(mpi[0], "imbalance.c")
    work.trial(*mpi[1], "./app", "30")
    for reader in ("groups.StoredGroup.read", "trace_file._read_blocks"):
        monkeypatch.setattr(f"taucmd.store.{reader}", lambda *_: pytest.fail("rows were read"))
    for view in ("flat", "top-down", "bottom-up", "lines", "waits", "critical-path"):
        assert "work" in work.ask("trial", "show", "--view", view).stdout
