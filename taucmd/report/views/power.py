"""The energy and power of each zone of the machine."""

from collections.abc import Iterator

from taucmd.analysis import power
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text.optional_tables import OptionalTables, Table
from taucmd.report.view import ROWS, View


def _tables(profile: Profile, query: Query) -> Iterator[Table]:
    rows = [
        [f"{z.joules:,.2f}", f"{z.peak_watts:,.1f}", f"{z.zone} on {z.host}"]
        for z in power.summarize(profile)
    ]
    yield Table(["joules", "peak watts", "zone"], rows)


VIEW = View.of_tables(OptionalTables("Power", _tables, ("--power",)), ROWS)
