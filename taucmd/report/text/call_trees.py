"""Which rows of a call tree are shown, and how they are indented."""

from taucmd.analysis import calltree
from taucmd.analysis.calltree import Node
from taucmd.analysis.short_names import display_names
from taucmd.data.profile import Profile
from taucmd.report.query import Query

_DEEPEST_INDENT = 16


NO_PATHS = "This profile has no call paths. To record them: tau measurement edit --callpath"


def visible(
    profile: Profile, roots: list[Node], query: Query
) -> tuple[list[tuple[Node, int]], int]:
    """The heaviest nodes that fit, each below its parent; with a pattern, only the matches and
    the paths to and from them."""
    nodes = list(calltree.walk(roots))
    wanted, trail, matched_at = set(), list[int](), None
    for index, (node, depth) in enumerate(nodes):
        trail[depth:] = [index]
        matched_at = matched_at if matched_at is not None and depth > matched_at else None
        if matched_at is None and query.matches_function(profile.functions[node.function]):
            matched_at = depth
            wanted.update(trail)
        elif matched_at is not None:
            wanted.add(index)
    weights: list[float] = []
    for index, (node, depth) in enumerate(nodes):  # A child never outranks its parent.
        trail[depth:] = [index]
        weights.append(min(node.inclusive, weights[trail[-2]]) if depth else node.inclusive)
    kept = sorted(sorted(wanted, key=lambda index: (-weights[index], index))[query.rows])
    return [nodes[index] for index in kept], len(wanted) - len(kept)


def indented_names(profile: Profile, shown: list[tuple[Node, int]]) -> list[tuple[str, str]]:
    names, deepest = display_names(profile.functions), max((depth for _, depth in shown), default=0)
    step = 2 if 2 * deepest <= _DEEPEST_INDENT else 1
    return [
        (
            " " * step * depth if depth <= _DEEPEST_INDENT else f"{depth:>{_DEEPEST_INDENT}} ",
            " > ".join(
                [
                    *(["..."] if node.callers else []),
                    *(names[f] for f in (*node.callers, node.function)),
                ]
            ),
        )
        for node, depth in shown
    ]
