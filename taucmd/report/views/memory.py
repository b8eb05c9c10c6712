"""The heap, its leaks, and the resident size."""

from collections.abc import Callable, Iterator

from taucmd.analysis import memory
from taucmd.analysis.wording import short_name, size
from taucmd.data.profile import Profile
from taucmd.data.record import TrialRecord
from taucmd.features.memory import LEAKS_UNKNOWN
from taucmd.formats.spelling import ARROW
from taucmd.report.query import Query
from taucmd.report.text.optional_tables import OptionalTables, Table
from taucmd.report.view import ROWS, View


def _place(site: memory.Site) -> str:
    line = f"{site.file.rpartition('/')[2]}:{site.line} " if site.line else ""
    outer = ["..."] if len(site.path) > 3 else []
    return line + ARROW.join([*outer, *(short_name(frame, 36) for frame in site.path[-3:])])


def _of_sites(title: str, sites: list[memory.Site], name: Callable[[memory.Site], str]) -> Table:
    rows = [[f"{site.bytes:,}", f"{site.count:,}", name(site)] for site in sites]
    return Table(["bytes", "blocks", title], rows, places=[(s.file, s.line) for s in sites])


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
    for verb, sites in (("leaked", found.leaks), ("allocated", found.allocations)):
        if len(lines := memory.by_line(sites)) < len(sites):
            yield _of_sites(f"{verb} in all, by line", lines, lambda line: line.place)
        yield _of_sites(f"{verb} at", sites, _place)


def _notes(profile: Profile, record: TrialRecord | None) -> list[str]:
    """A part of a run, a run that was cut short and an unseen allocator give no leaks to count."""
    found = memory.summarize(profile)
    were_sought = record and record.status == "completed" and record.setting("memory_alloc")
    is_doubtful = profile.is_partial or any(LEAKS_UNKNOWN in n for n in profile.notes)
    if were_sought and found.allocations and not found.leaks and not is_doubtful:
        return ["No leaks: each process that ended by itself had freed all that it allocated."]
    return []


VIEW = View.of_tables(
    OptionalTables(
        "Memory", _tables, ("--memory-alloc", "--heap-usage", "--track-memory-footprint"), _notes
    ),
    ROWS,
)
