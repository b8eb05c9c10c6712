"""Against what TAU itself wrote, where that is beside the checkout."""

import re
from collections import defaultdict

import numpy as np
import pytest
from harness import ROOT

OUTPUT = ROOT.parent / "shared" / "tau-output"
pytestmark = pytest.mark.skipif(not OUTPUT.exists(), reason="no ../shared/tau-output")

_ROW = re.compile(r" *[\d.]+ +([\d.,:]+) +([\d.,:]+) +([\d.E+]+) +[\d.E+]+ +\d+ (.*?) *")


def pprof_totals(folder):
    """Milliseconds exclusive and inclusive, and calls, of each plain timer."""
    text = (folder / "pprof-a.txt").read_text()
    table = text.partition("FUNCTION SUMMARY (total)")[2].partition("FUNCTION SUMMARY")[0]
    rows = (match.groups() for line in table.splitlines() if (match := _ROW.fullmatch(line)))
    totals = defaultdict(lambda: np.zeros(3))  # A throttled timer has two rows.
    for *values, name in rows:
        if "=>" not in name and not re.match(r"\[(SAMPLE|UNWIND|CONTEXT|CALLSITE)", name):
            totals[re.sub(r"\(\)$| \[\{.*", "", name)] += [
                float(v.replace(",", "")) for v in values
            ]
    return totals


@pytest.mark.parametrize(
    "name",
    [
        *("flat", "callsite", "callpath-depth2", "callpath-matrix", "threads-throttled"),
        *("sampling", "sampling-unwind", "two-metrics"),
    ],
)
def test_totals_agree_with_pprof(empty, name):
    shown = empty.show(OUTPUT / name)
    totals = pprof_totals(OUTPUT / name / ("MULTI__TIME" if name == "two-metrics" else ""))
    timers = {f["name"]: f for f in shown["functions"] if f["calls"]}
    assert timers.keys() == totals.keys()
    sampled = sum(f["exclusive"] for f in shown["functions"] if not f["calls"])
    for timer, (exclusive, inclusive, calls) in totals.items():
        found = timers[timer]
        own = found["exclusive"] + sampled * (timer == "taupreload_main")
        assert [own * 1e3, found["inclusive"] * 1e3] == pytest.approx([exclusive, inclusive], abs=1)
        assert found["calls"] == calls
    assert not (empty / ".tau").exists()


@pytest.mark.parametrize("name", ["merged", "summary", "snapshot", "merged/tauprofile.xml"])
def test_xml_formats(empty, name):
    shown = empty.show(OUTPUT / name)
    work = shown.function("work")
    assert (shown["ranks"], work["calls"], work["line"]) == (2, 40, 9)
    assert [work["min"], work["max"]] == pytest.approx([0.04, 0.08], abs=0.002)
    assert shown.event("Message size for all-reduce")["count"] == 40


def test_what_only_some_sets_have(empty):
    assert empty.show(OUTPUT / "flat")["efficiency"]["load_balance"] == pytest.approx(
        0.75, abs=0.01
    )
    last = empty.show(OUTPUT / "callpath-matrix")["matrix"][-1]
    assert last == {"sender": 3, "receiver": 0, "messages": 20, "bytes": 81920}
    hottest = empty.show(OUTPUT / "sampling")["lines"][0]
    assert (hottest["function"], hottest["line"]) == ("work", 13)
    assert ("MPI_Send", 28) in [
        (at["function"], at["line"]) for at in empty.show(OUTPUT / "callsite")["lines"]
    ]
    assert empty.show(OUTPUT / "io-memory").event("Bytes Written <file=data.bin>")["total"] == 40960
    cpu, wall = (empty.show(OUTPUT / "two-metrics", "--metric", m) for m in ("cpu_time", "TIME"))
    assert cpu.function("MPI_Init")["exclusive"] < wall.function("MPI_Init")["exclusive"] / 2


@pytest.mark.parametrize("name", ["summary", "sampling-unwind", "io-memory", "two-metrics"])
def test_every_view_of_an_imported_set(work, name):
    work.ask("trial", "import", OUTPUT / name)
    assert work.show()["functions"] == work.show(OUTPUT / name)["functions"]
    for view in ("flat", "top-down", "bottom-up", "lines", "threads", "events", "matrix"):
        assert len(work.ask("trial", "show", "--view", view).stdout.splitlines()) > 3
    work.ask("trial", "show", "--html", "page.html")
    assert "MPI_Init" in (work / "page.html").read_text()
