"""What was read from each file, and written to it."""

from collections.abc import Iterator

from taucmd.analysis import files
from taucmd.analysis.wording import seconds
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text.optional_tables import OptionalTables, Table
from taucmd.report.view import ROWS, View


def _tables(profile: Profile, query: Query) -> Iterator[Table]:
    rows = [
        [
            f"{a.bytes:,}",
            f"{a.calls:,}",
            seconds(a.seconds),
            f"{a.bandwidth / 1e6:,.1f}",
            f"{a.kind} {a.file}",
        ]
        for a in files.summarize(profile)
    ]
    yield Table(["bytes", "calls", "time", "MB/s", "file"], rows)


VIEW = View.of_tables(OptionalTables("I/O", _tables, ("--io",)), ROWS)
