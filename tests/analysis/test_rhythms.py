"""Rhythms of real programs that once gave a wrong count of steps."""

import numpy as np

from taucmd.analysis.rhythms import Rhythm, _burst
from taucmd.analysis.timers import Timer
from taucmd.data.axis import Marks


def test_long_waits_do_not_break_up_a_halo_exchange():
    """CoMD's rank 0 on a busy machine: three exchanges a step, of which the first waits long."""
    steps, none = np.arange(60)[:, None] * 460, np.zeros(180, np.int64)
    starts, ends = np.add(steps, [0, 250, 252]).ravel(), np.add(steps, [249, 251, 253]).ravel()
    timer = Timer(0, 0, 0, 180, Marks(none, none, np.arange(1, 181), starts, ends))
    assert _burst([timer], are_mpi=True) == 3


def test_a_long_output_among_waits_makes_no_burst():
    """CloverLeaf's rank 0, which waits for a slow rank, and writes a summary every tenth step."""
    starts, none = np.arange(60) * 100, np.zeros(60, np.int64)
    work = np.tile([1, 5, 1, 5, 1, 5, 1, 5, 1, 60], 6)
    timer = Timer(0, 0, 0, 60, Marks(none, none, np.arange(1, 61), starts, starts + 100 - work))
    assert _burst([timer], are_mpi=True) == 1


def is_steady(gaps):
    starts = np.cumsum(gaps * 1e6).astype(np.int64)
    none, numbers = np.zeros(len(gaps), np.int64), np.arange(1, len(gaps) + 1)
    timer = Timer(0, 0, 0, len(gaps), Marks(none, none, numbers, starts, starts + 1))
    return Rhythm([timer], [timer]).is_steady


def test_a_busy_machine_does_not_hide_a_rhythm():
    """miniFE and LAMMPS beside other programs, with time slices of 4 ms."""
    assert is_steady(np.tile([10.3, 2.2, 7.6, 3.9, 8.1, 8.0], 20))
    assert is_steady(np.tile([1.6, 5.6, 1.6, 9.6, 1.6], 20))


def test_calls_at_random_times_have_no_rhythm():
    draw = np.random.default_rng(1)
    for calls in (30, 100, 1000):
        assert sum(is_steady(draw.exponential(size=calls)) for _ in range(200)) <= 2
