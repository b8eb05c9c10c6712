"""Each diagnosis is made of a sick program and not of its cure. Those that go by the machine code
hold on a busy machine too, as each program spends a second of CPU time in one loop."""

import json
import re
import sys
from pathlib import Path

import pytest
from clinic import FOLDER, PAIRS, TUNED, large_bytes, line_of
from harness import need

SICK = FOLDER / "sick.c"
KINDS = {pair.kind for pair in PAIRS}


def run(work, compiler, source, flags, case):
    need(compiler)
    work.tau(compiler, *flags.split(), source, "-lm", "-o", "app")
    return work.trial("./app", case, env={"LARGE_BYTES": str(large_bytes())})


@pytest.mark.parametrize("pair", PAIRS, ids=str)
def test_sick_and_cured(work, pair):
    shown = run(work, pair.compiler, pair.source, pair.sick, pair.case)
    [found] = [each for each in shown["findings"] if each["kind"] in KINDS]
    evidence = found["evidence"]
    assert (found["kind"], evidence["line"]) == (pair.kind, pair.line)
    assert pair.advice in found["try"]
    assert 0 <= evidence["least_saving"] < evidence["most_saving"] <= shown["elapsed"]
    assert pair.kind not in run(work, pair.compiler, pair.source, pair.cured, pair.case).kinds()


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
