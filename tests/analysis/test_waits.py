from collections import Counter

import pytest

from taucmd.report.page.timeline import trace_document
from taucmd.report.query import Query
from taucmd.runner import loading

pytestmark = pytest.mark.quiet


def test_imbalance_from_samples_alone(work, mpi):
    work.ask("select", "trace")
    work.build(mpi[0], "imbalance.c")
    shown = work.trial(*mpi[1], "./app")
    waits, causes, path = (shown["trace"][key] for key in ("waits", "causes", "critical_path"))
    assert sum(w["seconds"] for w in waits if w["rank"] == 0) / 200 == pytest.approx(2e-3, rel=0.25)
    for top in (causes[0], path[0]):
        assert (top["rank"], top["path"]) == (1, ["main", "work"])
    assert sum(share["seconds"] for share in path) == pytest.approx(0.8, rel=0.2)
    texts = " ".join(finding["text"] for finding in shown["findings"])
    assert "caused by work on rank 1" in texts
    assert "critical_path" in shown.kinds()
    for view in ("waits", "critical-path"):
        assert "main > work" in work.ask("trial", "show", "--view", view).stdout


@pytest.mark.parametrize(
    ("case", "kind", "call", "waiting"),
    [
        ("sender", "late sender", "MPI_Waitall", 1),
        ("receiver", "late receiver", "MPI_Wait", 1),
        ("root", "collective", "MPI_Bcast", 1),
        ("chain", "late sender", "MPI_Recv", 2),
    ],
)
def test_each_kind_is_charged_to_its_cause(work, case, kind, call, waiting):
    work.ask("target", "edit", "--mpi-cc", "mpicc.openmpi")
    work.measure("--trace", "--compiler-inst", "--sample", "F")
    work.instrument("mpicc.openmpi", "waits.c", "-w")
    trace = work.trial("mpirun.openmpi", "-np", waiting + 1, "./app", case)["trace"]
    wait, cause = trace["waits"][0], trace["causes"][0]
    assert (wait["kind"], wait["function"], wait["count"]) == (kind, call, 10)
    assert (cause["kind"], cause["rank"], cause["path"]) == (kind, 1, ["main", "culprit"])
    assert cause["seconds"] == pytest.approx(0.1 * waiting, rel=0.3)
    assert trace["critical_path"][0]["function"] == "culprit"


@pytest.mark.parametrize("flags", [("--compiler-inst", "--sample", "F"), ()])
def test_the_cause_is_not_the_work_that_comes_last(work, flags):
    work.ask("target", "edit", "--mpi-cc", "mpicc.openmpi")
    work.measure("--trace", *flags)
    work.instrument("mpicc.openmpi", "waits.c", "-w", "-g")
    shown = work.trial("mpirun.openmpi", "-np", 2, "./app", "covered")
    cause = shown["trace"]["causes"][0]
    assert (cause["rank"], cause["path"][:2]) == (1, ["main", "culprit"])
    assert cause["seconds"] == pytest.approx(0.1, rel=0.3)


def test_polling_is_said_to_be_unseen(work):
    work.ask("select", "trace")
    work.build("mpicc", "waits.c", "-w")
    for case, polls in (("polling", True), ("root", False)):
        work.trial("mpirun", "-np", 2, "./app", case)
        text = " ".join(work.ask("trial", "show", "--view", "waits").stdout.split())
        assert ("most in MPI_Test. Such waits are not seen here" in text) == polls


def test_without_a_trace_the_fix_is_named(work):
    work.build("gcc", "calls.c")
    work.trial("./app", "10")
    assert "tau select trace" in work.refuse("trial", "show", "--view", "waits")
    assert "tau select trace" in work.refuse("trial", "export", "--format", "otf2")


def test_the_waits_obey_rank_and_thread(work):
    work.ask("select", "trace")
    work.build("mpicc", "hybrid.c", "-fopenmp")
    work.trial("mpirun", "-np", "2", "./app", env={"OMP_WAIT_POLICY": "passive"})
    assert {entry["rank"] for entry in work.show("--rank", "1")["trace"]["critical_path"]} <= {1}
    for thread, has_rows in (("0", True), ("1", False)):
        text = work.ask("trial", "show", "--view", "waits", "--thread", thread).stdout
        assert ("MPI_Barrier" in text) == has_rows


def test_the_timeline_shows_work_in_the_steps_that_have_no_sample(work):
    work.ask("select", "trace")
    work.build("mpicc", "imbalance.c")
    work.trial("mpirun", "-np", "2", "./app")
    page = trace_document(loading.load(work / ".tau/trials/1").trace, Query(rank=0))
    [row], names = page["rows"], [function["name"] for function in page["functions"]]
    spans = zip(row["functions"], row["steps"][1:], strict=False)
    seconds = Counter()
    for function, length in spans:
        seconds[names[function]] += length / 1e9
    # 200 steps of 2 ms, of which a quarter have a sample.
    assert seconds["work"] > 0.33
    assert seconds["main"] < 0.02
