"""Which rows of a call tree are shown, and how they are indented."""

import numpy as np

from taucmd.analysis.calltree import CallTree, Node
from taucmd.analysis.short_names import display_names
from taucmd.data.columns import Flags
from taucmd.data.forest import Forest
from taucmd.data.profile import Profile
from taucmd.report.query import Query

_DEEPEST_INDENT = 16


NO_PATHS = "This profile has no call paths. To record them: tau measurement edit --callpath"


def matching_functions(profile: Profile, query: Query) -> Flags:
    if not query.pattern:
        return np.ones(len(profile.functions), bool)
    return np.array([query.matches_function(function) for function in profile.functions], bool)


def visible(profile: Profile, tree: CallTree, query: Query) -> tuple[list[Node], int]:
    """The heaviest nodes that fit, each below its parent; with a pattern, only the matches and
    the paths to and from them. And how many more there are."""
    forest, wanted = Forest(tree.nodes.parent), np.arange(len(tree))
    if query.pattern:
        matches = matching_functions(profile, query)[tree.nodes.function]
        leads_to_one = forest.summed_up(matches.astype(np.float64)) > 0
        wanted = np.flatnonzero(leads_to_one | (forest.outermost(matches) >= 0))
    weights = forest.least_from_root(tree.nodes.inclusive)  # A child never outranks its parent.
    kept = np.sort(wanted[np.argsort(-weights[wanted], kind="stable")[query.rows]])
    return list(tree.each(kept)), len(wanted) - len(kept)


def indented_names(profile: Profile, shown: list[Node]) -> list[tuple[str, str]]:
    names, deepest = display_names(profile.functions), max((n.depth for n in shown), default=0)
    step = 2 if 2 * deepest <= _DEEPEST_INDENT else 1

    def indent(depth: int) -> str:
        return " " * step * depth if depth <= _DEEPEST_INDENT else f"{depth:>{_DEEPEST_INDENT}} "

    def name(node: Node) -> str:
        own = " > ".join(names[function] for function in (*node.callers, node.function))
        return f"... > {own}" if node.callers else own

    return [(indent(node.depth), name(node)) for node in shown]
