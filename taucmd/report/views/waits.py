"""Where the ranks of a trace waited, and for what."""

from taucmd.data.trace.trace import Trace
from taucmd.report.query import Query
from taucmd.report.text import trace_shares
from taucmd.report.view import ROWS, View


def text(trace: Trace, query: Query) -> str:
    if not trace.causes.waits:
        return trace_shares.with_caveat(trace_shares.NO_WAITS, trace.profile)
    parts = (("waits", "waited in"), ("causes", "caused by"))
    tables = (trace_shares.table(trace, part, title, query) for part, title in parts)
    return trace_shares.with_caveat("\n\n".join(tables), trace.profile)


VIEW = View.of_trace(text, ROWS)
