"""Each format, read back by its owner's reader."""

import re
import shutil
from collections import Counter

import pytest
from harness import EXAMPLES, ROOT, Workspace, need
from hypothesis import given, settings
from hypothesis import strategies as st
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

from taucmd.errors import TauError
from taucmd.runner import loading
from taucmd.store import trace_profile

FROM_TAU = ROOT.parent / "shared" / "tau-output" / "trace"


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """20 steps on two ranks, with samples, messages, collectives and a user event."""
    need("mpicc", "mpirun")
    work = Workspace(tmp_path_factory.mktemp("traced"))
    work.measure("--trace", "--compiler-inst")
    source = (EXAMPLES / "imbalance.c").read_text()
    source = source.replace("total = 1;", 'total = 1; TAU_TRIGGER_EVENT("Step", s);')
    # The steps go by the clock on the wall, so a busy machine leaves them few samples.
    spin = "for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 10;) {}"
    (work / "a.c").write_text(source.replace("free(in);", f"free(in); {spin}"))
    work.tau("mpicc", "-O2", "-include", "TAU.h", "a.c")
    work.tau("mpirun", "-np", "2", "./a.out", "20")
    return work


def test_otf2(traced):
    need("otf2-print")
    traced.ask("trial", "export", "--format", "otf2", "--destination", "otf2")
    printed = traced.run("otf2-print", "-A", "--warnings-as-errors", "otf2/traces.otf2")
    assert printed.stderr == ""
    assert "INVALID" not in printed.stdout
    counts = Counter(re.findall(r"(?m)^([A-Z_]+) +\d+ +\d+ *(?:$| [A-Z0-9])", printed.stdout))
    assert counts["ENTER"] == counts["LEAVE"] == sum(f["calls"] for f in traced.show()["functions"])
    messages = ("MPI_SEND", "MPI_IRECV_REQUEST", "MPI_IRECV")
    for name in (*messages, "MPI_COLLECTIVE_BEGIN", "MPI_COLLECTIVE_END", "METRIC"):
        assert counts[name] == 40
    assert counts["CALLING_CONTEXT_SAMPLE"] > 5
    assert re.search(r"MPI_SEND +1 +\d+ +Receiver: 0 .*Length: 2048", printed.stdout)
    again = traced.refuse("trial", "export", "--format", "otf2", "--destination", "otf2")
    assert "another --destination" in again


def test_perfetto(traced):
    traced.ask("trial", "export", "--format", "perfetto")
    packets = Trace.FromString((traced / "trace.pftrace").read_bytes()).packet
    names = {each.iid: each.name for each in packets[0].interned_data.event_names}
    tracks = {
        p.track_descriptor.uuid: p.track_descriptor
        for p in packets
        if p.HasField("track_descriptor")
    }
    events = [(p.timestamp, p.track_event) for p in packets if p.HasField("track_event")]
    by_type = {kind: [e for _, e in events if e.type == kind] for kind in TrackEvent.Type.values()}
    begun = Counter(names[event.name_iid] for event in by_type[TrackEvent.TYPE_SLICE_BEGIN])
    assert begun == {f["name"]: f["calls"] for f in traced.show()["functions"] if f["calls"]}
    assert len(by_type[TrackEvent.TYPE_SLICE_END]) == begun.total()
    counters = by_type[TrackEvent.TYPE_COUNTER]
    assert sum(event.double_counter_value for event in counters) == 2 * 190
    assert {
        tracks[e.track_uuid].name for e in counters if tracks[e.track_uuid].HasField("counter")
    } == {"Step"}
    sent = {flow: (time, e.track_uuid) for time, e in events for flow in e.flow_ids}
    received = {flow: (time, e.track_uuid) for time, e in events for flow in e.terminating_flow_ids}
    assert (len(sent), sent.keys()) == (40, received.keys())
    assert all(sent[f][0] <= received[f][0] and sent[f][1] != received[f][1] for f in sent)


@pytest.fixture(scope="module")
def as_tau(traced):
    traced.ask("trial", "export", "--format", "tau", "--destination", "tau")
    for path in (traced / "tau").glob("profile.*"):
        path.unlink()
    return traced / "tau"


def test_taus_format_gives_the_same_counts_back(traced, as_tau):
    ours, back = traced.show(), traced.show(as_tau)
    calls = [{f["name"]: f["calls"] for f in s["functions"] if f["calls"]} for s in (ours, back)]
    assert calls[0] == calls[1]
    # A trace has elapsed times. The profile has the wait for a core taken out.
    elapsed = trace_profile.profile_of(loading.load(traced / ".tau/trials/1").trace)
    work = [function.name for function in elapsed.functions].index("work")
    seconds = elapsed.summaries.flat.inclusive[elapsed.summaries.flat.item == work].sum()
    assert back.function("work")["inclusive"] == pytest.approx(seconds, rel=0.01)
    for name in ("Step", "Message size sent to all nodes"):
        assert back.event(name) == pytest.approx(ours.event(name))


def test_an_archive_carries_the_trace(traced, empty):
    traced.ask("trial", "export", "--format", "archive")
    empty.ask("trial", "import", traced / "trial-0.zip")
    assert empty.show()["trace"] == traced.show()["trace"]


@settings(max_examples=60)
@given(st.sampled_from(["tautrace.0.0.0.trc", "events.0.edf"]), st.data())
def test_a_damaged_trace_is_read_or_refused(as_tau, name, data):
    folder = shutil.copytree(as_tau, as_tau.with_name("damaged"), dirs_exist_ok=True)
    content = bytearray((folder / name).read_bytes())
    for _ in range(data.draw(st.integers(0, 4))):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    (folder / name).write_bytes(content[: data.draw(st.integers(0, 2 * len(content)))])
    try:
        assert loading.load(folder).profile.flat.whole().calls.sum() > 0
    except TauError as error:
        assert str(folder) in str(error)


@pytest.mark.skipif(not FROM_TAU.exists(), reason="no ../shared/tau-output")
@pytest.mark.parametrize("path", [".", "merged", "merged/tau.trc"])
def test_taus_own_trace(empty, path):
    dump = (FROM_TAU / "dump.txt").read_text()
    empty.ask("trial", "import", FROM_TAU / path)
    shown = empty.show()
    assert shown.calls("work") == len(re.findall(r'(?m)"work .* 1$', dump)) == 10
    assert shown["trace"]["seconds"] == pytest.approx(0.300317, abs=1e-4)
    assert [(t["messages"], t["bytes"]) for t in shown["matrix"]] == [(5, 5120), (5, 10240)]
    assert (shown["trace"]["causes"][0]["function"], shown["metadata"]["Hostname"]) == (
        "work",
        "vm",
    )
    empty.ask("trial", "export", "--format", "otf2")
    assert empty.run("otf2-print", "--silent", "--warnings-as-errors", "traces.otf2").stderr == ""


def test_traces_beside_profiles_are_not_passed_over_in_silence(traced):
    traced.ask("trial", "export", "--format", "tau", "--destination", "both")
    assert "a folder of their own" in traced.refuse("trial", "show", "both", "--view", "waits")


def test_a_trial_is_no_slower_than_its_own_export(traced):
    traced.ask("trial", "export", "--format", "merged", "--destination", "same")
    compared = traced.json("trial", "compare", "0", "same")
    assert compared["elapsed"]["before"] == pytest.approx(compared["elapsed"]["after"], rel=1e-4)
    assert "What differed" not in traced.ask("trial", "compare", "0", "same").stdout
