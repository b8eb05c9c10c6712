"""The code that decided how long a traced run took."""

from taucmd.data.trace.trace import Trace
from taucmd.report.query import Query
from taucmd.report.text import tables, trace_shares
from taucmd.report.view import ROWS, View


def text(trace: Trace, query: Query) -> str:
    if not trace.causes.critical_path:
        return trace_shares.NO_WAITS
    table = trace_shares.table(trace, "critical_path", "on the critical path", query)
    explained = f"{table}\n\n{tables.paragraph(trace_shares.CRITICAL_PATH)}"
    return trace_shares.with_caveat(explained, trace.profile)


VIEW = View.of_trace(text, ROWS)
