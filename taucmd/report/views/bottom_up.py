"""Each function, with the paths that called it."""

from taucmd.analysis import calltree
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import call_trees, figures
from taucmd.report.text.tables import named_table, rest_note
from taucmd.report.view import VALUES, View


def text(profile: Profile, query: Query) -> str:
    if not (down := calltree.top_down(profile, query.metric, query.statistic)):
        return call_trees.NO_PATHS
    whole, wanted = down.nodes.exclusive.sum() or 1, call_trees.matching_functions(profile, query)
    tree = calltree.bottom_up(profile, down, query.metric, query.statistic, wanted, query.limit)
    shown, hidden = call_trees.visible(profile, tree, Query(limit=query.limit))
    unit, number = figures.formatter(profile, query, whole)
    rows = [
        [f"{100 * n.inclusive / whole:.1f}", number(n.inclusive), figures.count(n.calls)]
        for n in shown
    ]
    headers = ["%", f"self{unit}", "calls", "function, then its callers"]
    figures.add_errors(headers, rows, [node.inclusive_error for node in shown], number)
    table = named_table(headers, rows, call_trees.indented_names(profile, shown), 0, ["calls"])
    return table + rest_note(hidden, "" if tree.is_whole else "over ")


VIEW = View.of_profile(text, VALUES)
