"""Each function, with the paths that called it."""

from taucmd.analysis import calltree
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import call_trees, figures
from taucmd.report.text.tables import named_table
from taucmd.report.view import VALUES, View


def text(profile: Profile, query: Query) -> str:
    if not (roots := calltree.bottom_up(profile, query.metric, query.statistic)):
        return call_trees.NO_PATHS
    whole = sum(root.inclusive for root in roots) or 1
    roots = [root for root in roots if query.matches_function(profile.functions[root.function])]
    shown, hidden = call_trees.visible(profile, roots, Query(limit=query.limit))
    unit, number = figures.formatter(profile, query, whole)
    rows = [
        [f"{100 * n.inclusive / whole:.1f}", number(n.inclusive), figures.count(n.calls)]
        for n, _ in shown
    ]
    headers = ["%", f"self{unit}", "calls", "function, then its callers"]
    figures.add_errors(headers, rows, [node.inclusive_error for node, _ in shown], number)
    return named_table(headers, rows, call_trees.indented_names(profile, shown), hidden, ["calls"])


VIEW = View.of_profile(text, VALUES)
