"""Rhythms of real programs that once gave a wrong count of steps."""

import numpy as np

from taucmd.analysis.rhythms import Timer, _burst
from taucmd.data.axis import Marks


def test_long_waits_do_not_break_up_a_halo_exchange():
    """CoMD's rank 0 on a busy machine: three exchanges a step, of which the first waits long."""
    steps, none = np.arange(60)[:, None] * 460, np.zeros(180, np.int64)
    starts, ends = np.add(steps, [0, 250, 252]).ravel(), np.add(steps, [249, 251, 253]).ravel()
    timer = Timer(0, 0, 180, Marks(none, none, np.arange(1, 181), starts, ends))
    assert _burst([timer], are_mpi=True) == 3
