"""Timers, split by the line that called them."""

from collections.abc import Iterator

from taucmd.analysis import source
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import figures
from taucmd.report.text.optional_tables import OptionalTables, Table
from taucmd.report.view import VALUES, View


def _tables(profile: Profile, query: Query) -> Iterator[Table]:
    metric = profile.metrics[query.metric]
    sites = source.call_sites(profile, query.metric, query.statistic)
    rows = [
        [
            figures.with_unit(metric, s.inclusive),
            figures.with_unit(metric, s.exclusive),
            f"{s.calls:,}",
            f"{s.file.rpartition('/')[2]}:{s.line} calls {s.function}",
        ]
        for s in sites
    ]
    yield Table(
        ["incl", "self", "calls", "call site"], rows, places=[(s.file, s.line) for s in sites]
    )


VIEW = View.of_tables(OptionalTables("Call sites", _tables, ("--callsite",)), VALUES)
