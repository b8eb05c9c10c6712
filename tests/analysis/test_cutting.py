"""Windows that are shorter than the slices of a time axis."""

from dataclasses import fields

import numpy as np
import pytest

from taucmd.data import intervals
from taucmd.data.axis import TIME, Changes, Course, Marks, Slices, Stays, Values
from taucmd.data.targets import Targets, Use
from taucmd.finishing.cutting import Cutter

ROOT, BARRIER, WAIT_FOR_CORE, SAMPLE, EVENT = range(5)


def columns(kind, size, **given):
    return kind(*(np.array(given.get(f.name, [0] * size), np.int64) for f in fields(kind)))


def cutter():
    """In one slice the program works for 100 ns, and then is in a barrier for 900 ns. For 810 ns of
    those it waits for a core. The barrier notes one event."""
    uses = [Use.TIMER, Use.TIMER, Use.CORE_WAIT, Use.SAMPLE, Use.NONE]
    timers, callers = [ROOT, BARRIER, BARRIER, ROOT, BARRIER], [-1, ROOT, -1, -1, -1]
    targets = columns(Targets, 5, use=uses, timer=timers, caller=callers, is_wait=[0, 1, 0, 0, 0])
    changed = {"node": [ROOT, BARRIER, WAIT_FOR_CORE], "counter": [TIME] * 3, "calls": [0, 1, 0]}
    course = Course(
        columns(Slices, 1, end=[1000]),
        columns(Changes, 3, **changed, amount=[100, 900, 810]),
        columns(Values, 1, node=[EVENT], count=[1]),
        columns(Stays, 1, node=[SAMPLE], start=[0], end=[100], samples=[1]),
        columns(Marks, 1, node=[BARRIER], number=[1], start=[100], end=[1000]),
    )
    return Cutter(targets, course, ROOT, 0)


def times(start, end, **options):
    return cutter().cut(intervals.between(start, end), **options).cells.values[:, 1].tolist()


def test_a_part_of_a_call_has_its_part_of_the_wait_for_a_core():
    assert times(500, 600) == pytest.approx([0, 100, 90, 0, 0])
    assert times(50, 200)[:3] == pytest.approx([50, 100, 90])


def test_a_part_without_a_sample_borrows_the_next_only_if_asked():
    assert times(10, 20)[SAMPLE] == 0
    assert times(10, 20, borrows_samples=True)[SAMPLE] > 0


def test_the_event_of_a_long_call_is_only_where_the_call_ends():
    parts = (intervals.between(start, start + 250) for start in range(0, 1000, 250))
    shares = [cutter().cut(part).value_shares.sum() for part in parts]
    assert shares == pytest.approx([0, 0, 0, 1])
