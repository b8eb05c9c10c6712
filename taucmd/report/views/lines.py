"""The source lines that take the most time."""

from taucmd.analysis import source
from taucmd.analysis.short_names import display_names
from taucmd.data.functions import Role
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import figures
from taucmd.report.text.tables import named_table
from taucmd.report.view import VALUES, View


def _line_name(at: source.HotLine, function: str, role: Role) -> tuple[str, str]:
    if not at.line:
        return "", at.file
    verb = "in" if at.sampled else "is" if role == Role.OFF_CPU else "calls"
    return f"{at.file.rpartition('/')[2]}:{at.line} {verb} ", function


def text(profile: Profile, query: Query) -> str:
    found = source.hot_lines(profile, query.metric, query.statistic)
    if not found:
        return (
            "No source lines were recorded. They need a program built with -g, and: "
            "tau measurement edit --sample --sample-resolution line"
        )
    found = [
        at
        for at in found
        if query.matches(at.file) or query.matches_function(profile.functions[at.function])
    ]
    whole = figures.whole(profile, query)
    unit, number = figures.formatter(profile, query, whole)
    shown = found[query.rows]
    rows = [
        [
            f"{100 * at.value / whole:.1f}",
            number(at.value),
            figures.count(at.count if at.sampled else 0),
        ]
        for at in shown
    ]
    headers = ["%", f"self{unit}", "samples", "source"]
    figures.add_errors(headers, rows, [at.error for at in shown], number)
    names = display_names(profile.functions)
    places = [
        _line_name(at, names[at.function], profile.functions[at.function].role) for at in shown
    ]
    return named_table(headers, rows, places, len(found) - len(rows), ["samples"])


VIEW = View.of_profile(text, VALUES)
