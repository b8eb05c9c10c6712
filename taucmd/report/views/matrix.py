"""The bytes and messages between each pair of ranks."""

import numpy as np

from taucmd.analysis import mpi
from taucmd.analysis.wording import counted
from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.report.query import Query
from taucmd.report.text.tables import named_table, paragraph
from taucmd.report.view import THREADS, View


def why_none(profile: Profile) -> str:
    fix = "To do so: tau measurement edit --comm-matrix"
    if sent := mpi.sent(profile):
        return f"The ranks sent {counted(sent.count, 'message')}, not counted by peer. {fix}"
    return f"No messages were counted by peer. {fix}"


def text(result: Result, query: Query) -> str:
    if not len(traffic := mpi.traffic_of(result)):
        return paragraph(why_none(result.require_profile()))
    shown = traffic.where(np.argsort(-traffic.bytes, kind="stable")[query.rows]).pairs()
    rows = [
        [f"{t.bytes:.0f}", str(t.messages), f"{t.bytes / (t.messages or 1):.0f}"] for t in shown
    ]
    names = [(f"{pair.sender} -> {pair.receiver}", "") for pair in shown]
    return named_table(
        ["bytes", "messages", "mean", "ranks"], rows, names, len(traffic) - len(rows)
    )


VIEW = View(text, (*THREADS, "limit"))
