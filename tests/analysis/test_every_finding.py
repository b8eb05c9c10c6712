"""Each kind of finding, on a run that has its fault and on a like one that has not."""

import json
import re

import clinic
import numpy as np
import pytest
from harness import ROOT
from made_up import made_up

from taucmd.analysis import calltree, sampling_error
from taucmd.analysis.findings import Overhead, findings
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.report import as_json
from taucmd.report.query import Query
from taucmd.report.text import overview

SENT = "Message size sent to all nodes"
PEAK = "Peak Memory Usage Resident Set Size (VmHWM) (KB)"
ALLOCATE = "Heap Allocate <file=a.c, line=3> : main"
WORK = {0: {"work": 1}}
OF_A_TRACE = {
    "sender": "late_sender",
    "receiver": "late_receiver",
    "root": "collective_wait",
}


def two(times, **more):
    return made_up({0: times, 1: times}, **more)


def team(first, second, serial=0.0):
    def in_region(times):
        return {f"region{' > ' + name if name else ''}": time for name, time in times.items()}

    return made_up(
        {
            (0, 0): {"prepare": serial, **in_region(first)},
            (0, 1): {"OpenMP idle": serial, **in_region(second)},
        }
    )


def placed(allowed, waiting, cpus="8", launcher="Slurm"):
    common = {"CPUs Online": cpus, "Launcher": launcher, "Hostname": "n1"}
    seconds = {"Seconds On A Core": "1.0", "Seconds Waiting For A Core": str(waiting)}
    return [{"CPUs Allowed List": each, **common, **seconds} for each in allowed]


def even(count, samples):
    return made_up({0: {f"f{i}": (1.3 if i == 0 else 1, samples) for i in range(count)}})


def written(calls):
    return [(0, "Bytes Written <file=out>", calls, 100), (0, "Seconds Writing <file=out>", 1, 1)]


PAIRS = {
    "hot_spot": (even(10, 10_000), even(10, 10)),  # 12.6% either way, but not beyond the error
    "load_imbalance": (
        made_up({0: {"work": 1, "MPI_Wait": 1}, 1: {"work": 2, "MPI_Wait": 0}}),
        two({"work": 2, "MPI_Wait": 0.1}),
    ),
    "mpi_wait": (
        two({"work": 1, "MPI_Wait": 1}),
        two({"work": 1, "MPI_Wait": 0.05, "MPI_Init": 9}),
    ),
    "small_messages": (
        two({"work": 1, "MPI_Send": 1}, events=[(0, SENT, 90_000, 8)]),
        two({"work": 1, "MPI_Send": 0.01}, events=[(0, SENT, 90_000, 8)]),
    ),
    "shared_cores": (
        two({"work": 1, "[waiting for a core]": 1}, metadata=placed(["3", "3"], 1)),
        two({"work": 1, "[waiting for a core]": 0.02}, metadata=placed(["3-4", "3-4"], 0.02)),
    ),
    "thread_imbalance": (
        team({"": 1, "OpenMP barrier": 1}, {"": 2}),
        team({"": 1.98, "OpenMP barrier": 0.02}, {"": 2}),
    ),
    "lock_wait": (
        team({"": 1, "OpenMP lock wait": 1}, {"": 1, "OpenMP lock wait": 1}),
        team({"": 1, "OpenMP lock wait": (0.1, 1)}, {"": (1.1, 9)}),
    ),
    "serial_time": (team({"": 1}, {"": 1}, serial=1), team({"": 1}, {"": 1}, serial=0.05)),
    "off_cpu": (
        made_up({0: {"work": 1, "main > usleep > [off CPU]": 1}}),
        made_up({(0, 0): {"main > pthread_join > [off CPU]": 1}, (0, 1): {"work": 1}}),
    ),
    "missing_debug_info": (
        made_up({0: {"stripped": 1, "work": 1}}),
        made_up({0: {"stripped": 0.1, "work": 1}}),
    ),
    "overhead": (
        made_up(WORK, metadata={"Instrumentation Seconds Per Call": "0.2"}),
        made_up(WORK, metadata={"Instrumentation Seconds Per Call": "2e-8"}),
    ),
    "crash": (made_up(WORK, metadata={"SIGNAL": "Aborted"}), made_up(WORK)),
    "memory_leak": (
        made_up(WORK, events=[(0, f"MEMORY LEAK! {ALLOCATE}", 1, 64)]),
        made_up(WORK, events=[(0, ALLOCATE, 1, 64)]),
    ),
    "many_allocations": (
        made_up(WORK, events=[(0, ALLOCATE, 5e6, 64)]),
        made_up(WORK, events=[(0, ALLOCATE, 5e5, 64)]),
    ),
    "uneven_memory": (
        two({"work": 1}, events=[(0, PEAK, 1, 900_000), (1, PEAK, 1, 100_000)]),
        two({"work": 1}, events=[(0, PEAK, 1, 900_000), (1, PEAK, 1, 800_000)]),
    ),
    "io": (
        made_up({0: {"work": 1, "write": 1}}, events=written(5000)),
        made_up({0: {"work": 1, "write": 0.01}}, events=written(5000)),
    ),
    "shmem_wait": (two({"work": 1, "shmem_barrier_all": 1}), two({"work": 1, "shmem_init": 1})),
    "low_ipc": (
        made_up(WORK, counters={"instructions": 1e9, "cycles": 4e9}),
        made_up(WORK, counters={"instructions": 8e9, "cycles": 4e9}),
    ),
    "page_faults": (
        made_up(WORK, counters={"page-faults": 5e5}),
        made_up(WORK, counters={"page-faults": 5e3}),
    ),
    "device_copies": (
        made_up({(0, 0): {"work": 1}, (0, 1): {"kernel": 0.2, "copy": 0.7}}),
        made_up({(0, 0): {"work": 1}, (0, 1): {"kernel": 0.7, "copy": 0.2}}),
    ),
    "device_idle": (
        made_up({(0, 0): {"work": 1}, (0, 1): {"kernel": 0.1}}),
        made_up({(0, 0): {"work": 1}, (0, 1): {"kernel": 0.9}}),
    ),
    "short_kernels": (
        made_up({(0, 0): {"cudaLaunch": 1}, (0, 1): {"cudaLaunch > kernel": 0.2}}, calls=100_000),
        made_up({(0, 0): {"cudaLaunch": 1}, (0, 1): {"cudaLaunch > kernel": 0.7}}, calls=100_000),
    ),
}


def found_in(profile, record=None, overhead=None):
    return {each.kind: each for each in findings(Result("0", record, profile), overhead)}


@pytest.mark.parametrize("kind", PAIRS)
def test_it_fires_with_its_evidence(kind):
    document = as_json.document(Result("0", None, PAIRS[kind][0]), Query(), None)
    [finding] = [
        each for each in json.loads(json.dumps(document["findings"])) if each["kind"] == kind
    ]
    assert finding.keys() == {"kind", "text", "saving", "function", "evidence", "try"}
    assert finding["evidence"]
    assert sum(each["saving"] for each in document["findings"]) <= document["elapsed"]


@pytest.mark.parametrize("kind", PAIRS)
def test_it_does_not_fire(kind):
    assert kind not in found_in(PAIRS[kind][1])


@pytest.mark.quiet
@pytest.mark.parametrize("case", OF_A_TRACE)
def test_those_of_a_trace(work, case):
    work.ask("target", "edit", "--mpi-cc", "mpicc.openmpi")
    work.ask("select", "trace")
    work.build("mpicc.openmpi", "waits.c", "-w")
    shown = work.trial("mpirun.openmpi", "-np", "2", "./app", case)
    assert set(shown.kinds()) & set(OF_A_TRACE.values()) == {OF_A_TRACE[case]}
    assert "critical_path" in shown.kinds()
    assert all(finding["evidence"] for finding in shown["findings"])
    [waiting] = [each for each in shown["findings"] if each["kind"] == OF_A_TRACE[case]]
    assert waiting["function"] == "culprit"
    # Several findings see rank 0's wait of 0.1 s. Together they save no more than MPI's time.
    of_waits = {"load_imbalance", "mpi_wait", waiting["kind"]}
    saved = sum(each["saving"] for each in shown["findings"] if each["kind"] in of_waits)
    calls = (f for f in shown["functions"] if f["group"] == "MPI")
    in_mpi = sum(f["mean"] for f in calls if f["name"] not in ("MPI_Init", "MPI_Finalize"))
    assert 0.04 < saved < in_mpi + 0.01


def test_a_trace_without_waits_has_no_critical_path(work, mpi):
    work.ask("select", "trace")
    work.build(mpi[0], "balanced.c")
    assert not {"critical_path", *OF_A_TRACE.values()} & set(
        work.trial(*mpi[1][:2], "1", "./app").kinds()
    )


def kinds_listed_in(page):
    table = (ROOT / "docs" / page).read_text().partition("| kind |")[2].partition("\n\n")[0]
    rows = table.splitlines()[2:]
    return {kind for row in rows for kind in re.findall("`(.+?)`", row.split("|")[1])}


def test_the_manual_lists_just_these_kinds():
    assert kinds_listed_in("analysis.md") == {*PAIRS, *OF_A_TRACE.values(), "critical_path"}
    assert kinds_listed_in("loops.md") == {pair.kind for pair in clinic.PAIRS}
    assert kinds_listed_in("time.md") == {"drift", "slow_steps"}  # test_steps.py has both


def test_shared_cores_come_first_and_take_the_saving_of_their_symptoms():
    times = {"work": 1, "MPI_Barrier": 1, "[waiting for a core]": 2}
    window = {"Seconds Waiting For A Core Between MPI_Init And MPI_Finalize": "2.0"}
    found = found_in(two(times, metadata=[each | window for each in placed(["0", "0"], 2)]))
    assert next(iter(found)) == "shared_cores"
    assert (found["shared_cores"].saving, found["mpi_wait"].saving) == (3, 0)
    assert "could save" not in found["mpi_wait"].text


@pytest.mark.parametrize(
    ("allowed", "cpus", "launcher", "advice"),
    [
        (["0", "0"], "8", "Slurm", "srun --cpu-bind=cores"),
        (["0", "0"], "8", "ALPS", "aprun -cc cpu"),
        (["0", "0"], "1", "Open MPI", "at most 1 "),
        (["0", "1"], "8", "Slurm", "a node of its own"),
    ],
)
def test_the_cure_for_shared_cores_fits_their_cause(allowed, cpus, launcher, advice):
    profile = two(
        {"work": 1, "[waiting for a core]": 1}, metadata=placed(allowed, 1, cpus, launcher)
    )
    assert advice in found_in(profile)["shared_cores"].try_


def test_small_messages_and_waiting_share_one_saving():
    found = found_in(PAIRS["small_messages"][0])
    assert next(iter(found)) == "small_messages"
    assert (found["small_messages"].saving, found["mpi_wait"].saving) == (1, 0)


def test_an_imbalance_names_no_function_that_the_samples_cannot_tell():
    def ranks(samples):
        light = {"a": (0.5, samples), "b": (0.5, samples), "MPI_Wait": 0.5}
        return made_up({0: light, 1: {"a": (0.8, samples), "b": (0.7, samples), "MPI_Wait": 0}})

    assert found_in(ranks(1000))["load_imbalance"].function == "a"
    assert found_in(ranks(3))["load_imbalance"].function is None


def test_a_slow_run_beside_its_baseline_is_blamed_on_us_only_with_a_cause():
    slower = Overhead(1, 1, 2)
    fast = TrialRecord(settings={"measurement": {"sample": True, "sampling_period": 100}})
    assert "overhead" in found_in(made_up(WORK), fast, slower)
    assert "overhead" not in found_in(made_up(WORK), None, slower)


def test_the_error_covers_the_truth_19_times_in_20():
    random, covered = np.random.default_rng(1), 0
    for count in random.binomial(200, 0.3, 400).tolist():
        profile = made_up({0: {"a": (count / 200, count), "b": (1 - count / 200, 200 - count)}})
        variance = sampling_error.Samples(profile, 0).by_function()[1]
        covered += abs(count / 200 - 0.3) <= sampling_error.margin(variance)
    assert 0.92 <= covered / 400 <= 0.98


def test_the_overview_has_the_programs_own_functions_however_much_is_waiting():
    calls = {f"MPI_Call{number}": 10 for number in range(10)}
    own = {"first": (0.3, 30), "second": (0.2, 20), "third": (0.1, 10)}
    text = overview.overview(Result("0", None, two(calls | own)), Query(), None, limited=True)
    table = text.partition("function\n")[2].partition("\n\n")[0]
    assert [row.split()[-1] for row in table.splitlines()[-3:]] == list(own)


def test_a_worker_with_little_to_do_still_shares_its_leaders_core():
    common = {"CPUs Allowed List": "0", "CPUs Online": "2", "Launcher": "Open MPI"}
    metadata = [
        {**common, "Seconds On A Core": running, "Seconds Waiting For A Core": waiting}
        for running, waiting in (("0.88", "0.12"), ("0.07", "0.02"))
    ]
    threads = {
        (0, 0): {"prepare": 0.8, "region": 0.08, "[waiting for a core]": 0.12},
        (0, 1): {"OpenMP idle": 0.91, "region": 0.07, "[waiting for a core]": 0.02},
    }
    found = found_in(made_up(threads, metadata=metadata))
    assert found["shared_cores"].try_ == "mpirun --map-by slot:PE=2 --bind-to core"
    assert found["serial_time"].saving == pytest.approx(0.4)  # It would stay after the binding.


def test_too_many_threads_for_the_host():
    times = {"region": 1, "[waiting for a core]": 1}
    threads = {(rank, thread): times for rank in range(2) for thread in range(2)}
    found = found_in(made_up(threads, metadata=placed("0011", 1, "2", "Open MPI")))["shared_cores"]
    assert (found.try_, found.evidence["ranks"]) == ("set OMP_NUM_THREADS=1", [0, 1])


def test_threads_that_may_take_turns_save_up_to_their_sum():
    half = {"work": 1, "wait > [off CPU]": 1}
    assert found_in(made_up({(0, 0): half, (0, 1): half}))["hot_spot"].saving == pytest.approx(0.2)


def test_a_function_has_one_error_in_every_view():
    profile = made_up({0: {"a > leaf": (1, 50), "b > leaf": (1, 50), "other": (0.2, 10)}})
    down, everything = calltree.top_down(profile, 0), profile.roles >= 0
    leaf, *_ = calltree.bottom_up(profile, down, 0, "mean", everything, 0).each()
    variance = sampling_error.Samples(profile, 0).by_function()[leaf.function]
    assert leaf.inclusive_error == sampling_error.margin(variance)
