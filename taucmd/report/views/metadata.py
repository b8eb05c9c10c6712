"""The trial's record and the profile's metadata."""

from taucmd.data.result import Result
from taucmd.report.query import Query
from taucmd.report.text import overview, tables
from taucmd.report.view import THREADS, View


def text(result: Result, query: Query) -> str:
    entries = overview.described(result).items()
    chosen = (f"{key}: {value}" for key, value in entries if query.matches(key))
    return "\n".join(tables.paragraph(line).replace("\n", "\n    ") for line in chosen)


VIEW = View(text, (*THREADS, "filter"), has_heading=False, needs_profile=False)
