"""Each diagnosis is made of a sick program and not of its cure. Those that go by the machine code
hold on a busy machine too, as each program spends a second of CPU time in one loop."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from clinic import FOLDER, PAIRS, TUNED, large_bytes, line_of
from harness import need

import taucmd
from taucmd.analysis import loops
from taucmd.data.profile import TIME, Metric, Unit

SICK = FOLDER / "sick.c"
KINDS = {pair.kind for pair in PAIRS}


def run(work, compiler, source, flags, case, variables=""):
    need(compiler)
    work.tau(compiler, *flags.split(), source, "-lm", "-o", "app")
    env = dict(each.split("=") for each in f"LARGE_BYTES={large_bytes()} {variables}".split())
    return work.trial("./app", case, env=env)


@pytest.mark.parametrize("pair", PAIRS, ids=str)
def test_sick_and_cured(work, pair):
    shown = run(work, pair.compiler, pair.source, pair.sick, pair.case)
    [found] = [each for each in shown["findings"] if each["kind"] in KINDS]
    evidence = found["evidence"]
    assert (found["kind"], evidence["line"]) == (pair.kind, pair.line)
    assert pair.advice in found["try"]
    assert 0 <= evidence["least_saving"] < evidence["most_saving"] <= shown["elapsed"]
    cured = run(work, pair.compiler, pair.source, pair.cured, pair.case, pair.variables)
    assert pair.kind not in cured.kinds()


def test_memory_that_is_new_is_not_called_allocated_again(work):
    work.tau("gcc", *TUNED.split(), SICK, "-lm", "-o", "app")
    shown = work.trial("./app", "grow", "1500")
    assert shown["loops"][0]["is_first_touch"]
    [found] = [each for each in shown["findings"] if each["kind"] in KINDS]
    assert "for the first time" in found["text"]
    assert "MALLOC_" not in found["try"]


def test_a_loop_that_repeats_on_a_block_gets_no_rate(work):
    """Its addresses move on 128 times more slowly than it works."""
    loop = run(work, "gcc", SICK, f"{TUNED} -DCURED", "sweeps")["loops"][0]
    assert (loop["line"], loop["passes_a_second"]) == (line_of(SICK, "sweeps"), None)


def test_an_unrolled_sum_has_the_stride_of_its_source(work):
    shown = run(work, "clang", SICK, "-O2", "column_sums")
    [found] = [each for each in shown["findings"] if each["kind"] in KINDS]
    assert (found["kind"], found["evidence"]["stride"]) == ("strided_access", 2048 * 8)


def test_a_recurrence_gets_no_advice_to_vectorize(work):
    shown = run(work, "gcc", SICK, "-O2", "recurrence")
    assert shown["loops"][0]["carried"] == "recurrence"
    assert not KINDS.intersection(shown.kinds())


def test_a_tuned_library_gets_none(work):
    """numpy brings OpenBLAS."""
    script = "import numpy as n; a = n.ones((1200, 1200))\nfor _ in range(15): a @ a"
    shown = work.trial(sys.executable, "-c", script, env={"OPENBLAS_NUM_THREADS": "1"})
    assert any("dgemm" in name for name in shown.names())
    assert not KINDS.intersection(shown.kinds())


def test_a_stripped_program_gets_a_note(work):
    shown = run(work, "gcc", SICK, "-O2 -s", "dot")
    assert shown["loops"] == []
    assert "stripped of its symbols" in " ".join(
        work.ask("trial", "show", "--view", "loops").stdout.split()
    )


def test_a_triad_on_the_roofline(work):
    limits = work.json("target", "calibrate")
    assert limits["levels"][0]["bandwidth"] > limits["levels"][-1]["bandwidth"] > 0
    loop = run(work, "gcc", SICK, TUNED, "triad")["loops"][0]
    assert loop["line"] == line_of(SICK, "triad")
    assert loop["roofline"]["intensity"] == pytest.approx(2 / 24)
    assert loop["roofline"]["level"]["name"] == "memory"
    assert loop["roofline"]["limit"] == pytest.approx(limits["levels"][-1]["bandwidth"] / 12)


def test_a_counter_gives_the_rate(work):
    """CPU time stands in for a count of operations, as few test machines have that counter."""
    work.measure("--metrics", "CPU_TIME")
    run(work, "gcc", SICK, TUNED, "polynomial")
    profile = taucmd.open_project(work.folder).trial().profile._data
    [hot, *_], [counted, *_] = (loops.hot_loops(profile, metric) for metric in (0, 1))
    renamed = replace(profile, metrics=[TIME, Metric("PAPI_DP_OPS", Unit.COUNT)])
    point = loops.roofline_point(renamed, hot)
    assert point.is_counted
    assert point.flops == pytest.approx(counted.value / hot.value)


def test_the_reason_of_gcc(work):
    [loop, *_] = run(work, "gcc", SICK, "-O3", "power")["loops"]
    assert loop["line"] == line_of(SICK, "power")
    assert "clobbers memory" in loop["remark"]


def test_source_flags_and_remarks_outlive_an_edit(work):
    source, line = Path(work / "sick.c"), line_of(SICK, "dot")
    source.write_text(SICK.read_text())
    [loop, *_] = run(work, "clang", "sick.c", "-O2", "dot")["loops"]
    assert "reorder floating-point operations" in loop["remark"]
    assert (loop["build"]["flags"], loop["carried"]) == (["-O2"], "sum")
    source.write_text(SICK.read_text().replace("sum += b[i] * c[i]", "sum += c[i] * b[i]"))
    run(work, "clang", "sick.c", "-O3", "dot")
    listing = work.ask("trial", "show", "0", "--view", "source").stdout
    assert re.search(rf"\d\.\d+ +{line} .* sum \+= b\[i\] \* c\[i\]", listing)
    compared = json.loads(work.ask("trial", "compare", "0", "1", "--json", status=None).stdout)
    assert {"name": "flags of sick.c", "before": "-O2", "after": "-O3"} in compared["differences"]
    [change] = compared["source_changes"]
    assert [text[0] for text in change["diff"] if text[0] in "+-"] == ["-", "+"]


def test_the_settings_turn_it_off(work):
    work.measure("--keep-source", "F", "--loop-analysis", "F")
    assert run(work, "gcc", SICK, "-O0", "dot")["loops"] == []
    assert "no source text" in work.ask("trial", "show", "--view", "source").stdout
