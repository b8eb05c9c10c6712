"""The program's user events."""

from taucmd.analysis import events
from taucmd.analysis.short_names import short_name
from taucmd.data.profile import Profile
from taucmd.formats.spelling.events import name_of
from taucmd.report.query import Query
from taucmd.report.text import tables
from taucmd.report.view import ROWS, View

_NAME_ROOM = 40  # for each function on an event's call path


def _figure(value: float) -> str:
    """A count of bytes keeps all its digits."""
    return f"{value:.0f}" if 1e6 <= abs(value) < 1e13 else f"{value:.6g}"


def _row(profile: Profile, named: events.Named) -> list[str]:
    event, figures = profile.events[named.item], named.statistics
    path = tuple(short_name(name, _NAME_ROOM) for name in event.path)
    values = map(_figure, (figures.mean, figures.min, figures.max, figures.total))
    return [str(figures.count), *values, name_of(event._replace(path=path), named.peer)]


def text(profile: Profile, query: Query) -> str:
    found = [event for event in events.listed(profile) if query.matches(event.name)]
    if not found:
        return "No user events."
    rows = [_row(profile, named) for named in found[query.rows]]
    text = tables.wrapped_table(["count", "mean", "min", "max", "total", "event"], rows, "rrrrr")
    return text + tables.rest_note(len(found) - len(rows))


VIEW = View.of_profile(text, ROWS)
