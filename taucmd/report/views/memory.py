"""The heap, its leaks, and the resident size."""

from collections.abc import Iterator

from taucmd.analysis import memory
from taucmd.analysis.wording import short_name, size
from taucmd.data.profile import Profile
from taucmd.formats.spelling import ARROW
from taucmd.report.query import Query
from taucmd.report.text.optional_tables import OptionalTables, Table
from taucmd.report.view import ROWS, View


def _place(site: memory.Site) -> str:
    line = f"{site.file.rpartition('/')[2]}:{site.line} " if site.line else ""
    outer = ["..."] if len(site.path) > 3 else []
    return line + ARROW.join([*outer, *(short_name(frame, 36) for frame in site.path[-3:])])


def _tables(profile: Profile, query: Query) -> Iterator[Table]:
    found = memory.summarize(profile)
    hosts = found.hosts if query.rank is None else []
    for title, peaks in (("rank", found.ranks), ("host: the sum of its ranks", hosts)):
        rows = [
            [
                *(size(v) if v else "-" for v in (p.heap, p.resident, p.high_water)),
                p.host if p.rank is None else f"{p.rank} on {p.host}",
            ]
            for p in sorted(peaks, key=lambda each: -(each.high_water or each.heap))
        ]
        yield Table(["peak heap", "VmRSS", "VmHWM", title], rows)
    for title, sites in (("leaked at", found.leaks), ("allocated at", found.allocations)):
        rows = [[f"{site.bytes:,}", f"{site.count:,}", _place(site)] for site in sites]
        yield Table(["bytes", "blocks", title], rows)


VIEW = View.of_tables(
    OptionalTables(
        "Memory", _tables, ("--memory-alloc", "--heap-usage", "--track-memory-footprint")
    ),
    ROWS,
)
