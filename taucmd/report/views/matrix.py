"""The bytes and messages between each pair of ranks."""

import numpy as np

from taucmd.analysis import mpi
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text.tables import named_table
from taucmd.report.view import THREADS, View


def text(profile: Profile, query: Query) -> str:
    if not len(traffic := mpi.matrix(profile)):
        return "No messages were counted by peer. To do so: tau measurement edit --comm-matrix"
    shown = traffic.where(np.argsort(-traffic.bytes, kind="stable")[query.rows]).pairs()
    rows = [
        [f"{t.bytes:.0f}", str(t.messages), f"{t.bytes / (t.messages or 1):.0f}"] for t in shown
    ]
    names = [(f"{pair.sender} -> {pair.receiver}", "") for pair in shown]
    return named_table(
        ["bytes", "messages", "mean", "ranks"], rows, names, len(traffic) - len(rows)
    )


VIEW = View.of_profile(text, (*THREADS, "limit"))
