"""The call tree from its root."""

from taucmd.analysis import calltree
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import call_trees, figures
from taucmd.report.text.tables import named_table
from taucmd.report.view import VALUES, View


def text(profile: Profile, query: Query, is_brief: bool = False) -> str:
    if not (tree := calltree.top_down(profile, query.metric, query.statistic)):
        return call_trees.NO_PATHS
    shown, hidden = call_trees.visible(profile, tree, query)
    unit, number = figures.formatter(profile, query, whole := float(tree.nodes.inclusive[0]))
    if is_brief and not query.pattern and query.statistic in ("mean", "total"):
        shown = [node for node in shown if node.inclusive >= figures.NEGLIGIBLE * whole]
    rows = [
        [
            f"{100 * n.inclusive / (whole or 1):.1f}",
            number(n.inclusive),
            number(n.exclusive),
            figures.count(n.calls),
        ]
        for n in shown
    ]
    headers = ["%", f"incl{unit}", "self", "calls", "call tree"]
    figures.add_errors(headers, rows, [node.inclusive_error for node in shown], number)
    names = call_trees.indented_names(profile, shown)
    return named_table(headers, rows, names, 0 if is_brief else hidden, ["calls", "self"])


VIEW = View.of_profile(text, VALUES)
