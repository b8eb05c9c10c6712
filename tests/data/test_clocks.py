import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taucmd.data.trace import blocks, clocks, matching
from taucmd.formats.tau_trace_common import RECORD
from taucmd.runner import loading

pytestmark = pytest.mark.quiet


def latencies(transfers):
    sends, receives = matching.messages(transfers)
    return transfers["end"][receives] - transfers["begin"][sends]


def exported(work, program):
    work.ask("target", "edit", "--mpi-cc", "mpicc.openmpi")
    work.measure("--trace", "tau", "--compiler-inst")
    work.instrument("mpicc.openmpi", program)
    work.tau("mpirun.openmpi", "-np", "2", "./app", "100")
    work.ask("trial", "export", "--destination", "out")
    for path in (work / "out").glob("profile.*"):
        path.unlink()
    return work / "out"


def test_a_recorded_trace_with_offset_and_drift_added(work):
    folder = exported(work, "sleepers.c")
    before = work.show("out")["trace"]["waits"][0]
    path = folder / "tautrace.1.0.0.trc"
    records = np.fromfile(path, RECORD)
    records["time"] -= 7_000_000 + (records["time"] - records["time"][0]) // 2000
    records.tofile(path)
    result = loading.load(folder)
    found = latencies(result.trace)
    assert (len(found), found.min() >= 0) == (100, True)
    assert re.search("clocks differed by up to (7,00|6,99)", result.profile.notes[0])
    after = work.show("out")["trace"]["waits"][0]
    assert after["seconds"] == pytest.approx(before["seconds"], rel=0.05)


def test_taus_format_keeps_the_wait_for_a_nonblocking_receive(work):
    exported(work, "imbalance.c")
    ours, back = (work.show(*which)["trace"]["waits"][0] for which in ([], ["out"]))
    assert (back["kind"], back["rank"]) == (ours["kind"], ours["rank"])
    assert back["seconds"] == pytest.approx(ours["seconds"], rel=0.05)


def test_ranks_in_time_namespaces(work):
    if work.run("unshare", "-T", "--monotonic", "5", "true", status=None).returncode:
        pytest.skip("this machine allows no time namespaces")
    work.ask("target", "edit", "--mpi-cc", "mpicc.openmpi", "--arch", "generic")
    work.ask("select", "trace")
    work.build("mpicc.openmpi", "imbalance.c")
    rank = "exec unshare -T --fork --monotonic $((OMPI_COMM_WORLD_RANK * 1000)) ./app 50"
    shown = work.trial("mpirun.openmpi", "-np", "2", "sh", "-c", rank)
    found = latencies(loading.load(work / ".tau/trials/1").trace)
    assert (len(found), found.min() >= 0) == (100, True)
    assert shown["trace"]["seconds"] < 30
    env = {"TAU_SYNCHRONIZE_CLOCKS": "0"}
    work.trial("mpirun.openmpi", "-np", "2", "sh", "-c", rank, env=env)
    assert "differed" not in " ".join(work.show()["notes"])


@settings(max_examples=40)
@given(
    st.integers(0, 2**32), st.integers(2, 6), st.sampled_from([0, 1e-4]), st.sampled_from([0, 3e4])
)
def test_no_message_arrives_before_it_left(seed, count, drift, wander):
    random, size = np.random.default_rng(seed), 600
    sender = random.integers(count, size=size)
    receiver = (sender + random.integers(1, count, size=size)) % count
    left = np.sort(random.integers(10**9, size=size))
    arrived = left + random.integers(1000, 50_000, size=size)
    offset, rate, phase = random.uniform(-1, 1, (3, count))

    def read(clock, times):
        error = (
            offset[clock] * 1e9
            + drift * rate[clock] * times
            + wander * np.sin(times / 1e8 + 3 * phase[clock])
        )
        return 10**18 + times + error.astype(np.int64)

    transfers, clock = np.zeros(2 * size, blocks.TRANSFER), np.concatenate([sender, receiver])
    transfers["kind"] = np.repeat([blocks.SEND, blocks.RECEIVE], size)
    transfers["id"] = np.tile(np.arange(size), 2)
    transfers["begin"] = transfers["end"] = read(clock, np.concatenate([left, arrived]))
    for number, correct in enumerate(clocks.corrections(transfers, clock, count)):
        for key in ("begin", "end"):
            transfers[key][clock == number] = correct(transfers[key][clock == number])
    assert latencies(transfers).min() >= 0
    assert np.abs(latencies(transfers) - (arrived - left)).max() < 500_000


@given(st.lists(st.integers(0, 3), max_size=60), st.integers(0, 60))
def test_nesting_is_that_of_a_plain_stack_wherever_blocks_are_cut(choices, cut):
    kinds, expected, stack = [], [], []
    for place, choice in enumerate(choices):
        kinds.append(blocks.LEAVE if choice == 0 and stack else blocks.SAMPLE if choice == 1 else 0)
        stack += [place] * (kinds[-1] == blocks.ENTER)
        if kinds[-1] == blocks.LEAVE:
            stack.pop()
        expected.append((expected[-1][1] if expected else -1, [-1, *stack][-1]))
    follower, found, places = blocks.TimerStack(), [], np.arange(len(kinds))
    for part in (slice(cut), slice(cut, None)):
        nesting = follower.follow(places[part], np.array(kinds, np.uint8)[part], places[part])
        found += zip(nesting.before.tolist(), nesting.after.tolist(), strict=True)
    assert found == expected
