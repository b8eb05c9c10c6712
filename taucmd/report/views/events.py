"""The program's user events."""

from taucmd.analysis import events
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import tables
from taucmd.report.view import ROWS, View


def text(profile: Profile, query: Query) -> str:
    found = [event for event in events.listed(profile) if query.matches(event.name)]
    if not found:
        return "No user events."
    rows = [
        [str(e.count), *(f"{value:.6g}" for value in (e.mean, e.min, e.max, e.total)), name]
        for name, _, _, e in found[query.rows]
    ]
    text = tables.wrapped_table(["count", "mean", "min", "max", "total", "event"], rows, "rrrrr")
    return text + tables.rest_note(len(found) - len(rows))


VIEW = View.of_profile(text, ROWS)
