"""The tables of `tau trial show`, one function for each view."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from taucmd.analysis import calltree, events, mpi, sampling_error, source, summary
from taucmd.analysis.calltree import Node
from taucmd.analysis.short_names import display_names
from taucmd.data import libraries
from taucmd.data.profile import OFF_CPU, ROOT, Function, Profile, is_time
from taucmd.data.rows import sum_by
from taucmd.report.text import tables
from taucmd.report.text.tables import named_table

_DEEPEST_INDENT = 16
_OWN_FUNCTIONS, _OVERVIEW_NAME = 4, 44
_NEGLIGIBLE = 0.0005  # of the whole: such a row would read 0.0%
_ERROR = "+-"


@dataclass(frozen=True)
class Query:
    metric: int = 0
    statistic: str = "mean"
    sort: str = "exclusive"
    pattern: str = ""  # shown names contain it, in any case
    limit: int = 20  # rows; 0 for all
    # A profile is narrowed to these beforehand. A trace is not: its threads wait for each other.
    rank: int | None = None
    thread: int | None = None

    def matches(self, name: str) -> bool:
        return self.pattern.casefold() in name.casefold()

    def matches_function(self, function: Function) -> bool:
        return self.matches(function.name) or self.matches(function.symbol)

    @property
    def rows(self) -> slice:
        return slice(self.limit or None)


def _formatter(
    profile: Profile, query: Query, largest: float
) -> tuple[str, Callable[[float], str]]:
    """A unit for a whole table, and how its numbers are written."""
    if not is_time(profile.metrics[query.metric]):
        return "", lambda value: f"{value:.0f}" if abs(value) < 1e7 else f"{value:.3g}"
    if largest < 0.1:
        return " ms", lambda value: f"{value * 1e3:.3f}"
    return " s", lambda value: f"{value:.3f}" if largest < 1000 else f"{value:.1f}"


def _count(value: float) -> str:
    if not value:
        return "-"
    return f"{value:.0f}" if value >= 10 or value == int(value) else f"{value:.1f}"


def function_order(profile: Profile, values: summary.Summary, query: Query) -> list[int]:
    """The functions that have values and match, sorted."""
    present = np.flatnonzero(values.calls.total + values.inclusive.total + values.exclusive.total)
    chosen = [int(f) for f in present if query.matches_function(profile.functions[f])]
    if query.sort == "name":
        return sorted(chosen, key=lambda function: profile.functions[function].name)
    if query.sort == "imbalance":
        key = values.exclusive.max - values.exclusive.mean
    else:
        key = getattr(values, query.sort).of(query.statistic)
    return sorted(chosen, key=lambda function: -key[function])


def _with_errors(
    headers: list[str], rows: list[list[str]], errors: list[float], number: Callable[[float], str]
) -> None:
    """Puts the sampling errors of the second column after it, if it has any."""
    if any(errors):
        headers.insert(2, _ERROR)
        for row, error in zip(rows, errors, strict=True):
            row.insert(2, number(error) if error else "-")


def _with_own_functions(
    profile: Profile, order: list[int], notable: list[int], count: int
) -> list[int]:
    """The first `count` notable functions, and more where waiting and libraries leave too few of
    the program's own. Its first is there however small."""
    own = [function for function in order if libraries.is_programs_own(profile.functions[function])]
    kept = {*notable[:count], *own[:1], *set(own[:_OWN_FUNCTIONS]).intersection(notable)}
    return [function for function in order if function in kept]


def flat(profile: Profile, query: Query, is_brief: bool = False) -> str:
    """A brief one is a part of the overview."""
    values = summary.functions(profile, query.metric)
    order = function_order(profile, values, query)
    exclusive, shown = values.exclusive, order[query.rows]
    if is_brief:
        least = _NEGLIGIBLE * exclusive.total.sum() if query.sort == "exclusive" else 0
        notable = [f for f in order if query.pattern or exclusive.total[f] >= least]
        shown = _with_own_functions(profile, order, notable, query.limit)
    own, inclusive = exclusive.of(query.statistic), values.inclusive.of(query.statistic)
    unit, number = _formatter(profile, query, inclusive.max(initial=0))
    many, whole = profile.rank_count > 1, exclusive.total.sum() or 1

    def extremes(function: int) -> list[str]:
        if profile.summarized:
            return [number(exclusive.min[function]), number(exclusive.max[function])]
        each = exclusive.across_ranks(function)
        return [f"{number(each[i])} @{profile.ranks[i]}" for i in (each.argmin(), each.argmax())]

    ends = ["min", "max"] if profile.summarized else ["min @rank", "max @rank"]
    headers = ["%", f"{query.statistic if many else 'self'}{unit}", *(ends if many else ())]
    headers += ["incl", "calls", "function"]
    rows = [
        [
            f"{100 * exclusive.total[f] / whole:.1f}",
            number(own[f]),
            *(extremes(f) if many else ()),
            number(inclusive[f]),
            _count(values.calls.of(query.statistic)[f]),
        ]
        for f in shown
    ]
    variances = sampling_error.Samples(profile, query.metric).by_function()
    errors = [
        sampling_error.margin(variances[f], profile.rank_count, query.statistic) for f in shown
    ]
    _with_errors(headers, rows, errors, number)
    names = display_names(profile.functions)
    marked = [
        ("", names[f] + (" [throttled]" if profile.functions[f].throttled else "")) for f in shown
    ]
    if is_brief:
        return named_table(headers, rows, marked, 0, ["incl", *ends, "calls"], _OVERVIEW_NAME)
    return named_table(headers, rows, marked, len(order) - len(rows), [*ends, "incl", "calls"], 20)


def _visible(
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


def _tree_names(profile: Profile, shown: list[tuple[Node, int]]) -> list[tuple[str, str]]:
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


_NO_PATHS = "This profile has no call paths. To record them: tau measurement edit --callpath"


def top_down(profile: Profile, query: Query, is_brief: bool = False) -> str:
    if not (roots := calltree.top_down(profile, query.metric, query.statistic)):
        return _NO_PATHS
    shown, hidden = _visible(profile, roots, query)
    unit, number = _formatter(profile, query, whole := roots[0].inclusive)
    if is_brief and not query.pattern and query.statistic in ("mean", "total"):
        shown = [(node, depth) for node, depth in shown if node.inclusive >= _NEGLIGIBLE * whole]
    rows = [
        [
            f"{100 * n.inclusive / (whole or 1):.1f}",
            number(n.inclusive),
            number(n.exclusive),
            _count(n.calls),
        ]
        for n, _ in shown
    ]
    headers = ["%", f"incl{unit}", "self", "calls", "call tree"]
    _with_errors(headers, rows, [node.inclusive_error for node, _ in shown], number)
    names = _tree_names(profile, shown)
    return named_table(headers, rows, names, 0 if is_brief else hidden, ["calls", "self"])


def bottom_up(profile: Profile, query: Query) -> str:
    if not (roots := calltree.bottom_up(profile, query.metric, query.statistic)):
        return _NO_PATHS
    whole = sum(root.inclusive for root in roots) or 1
    roots = [root for root in roots if query.matches_function(profile.functions[root.function])]
    shown, hidden = _visible(profile, roots, Query(limit=query.limit))
    unit, number = _formatter(profile, query, whole)
    rows = [
        [f"{100 * n.inclusive / whole:.1f}", number(n.inclusive), _count(n.calls)] for n, _ in shown
    ]
    headers = ["%", f"self{unit}", "calls", "function, then its callers"]
    _with_errors(headers, rows, [node.inclusive_error for node, _ in shown], number)
    return named_table(headers, rows, _tree_names(profile, shown), hidden, ["calls"])


def _line_name(at: source.HotLine, function: str) -> tuple[str, str]:
    if not at.line:
        return "", at.file
    verb = "in" if at.sampled else "is" if function == OFF_CPU else "calls"
    return f"{at.file.rpartition('/')[2]}:{at.line} {verb} ", function


def lines(profile: Profile, query: Query) -> str:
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
    whole = profile.flat.exclusive[:, query.metric].sum()
    whole = (whole if query.statistic == "total" else whole / profile.rank_count) or 1
    unit, number = _formatter(profile, query, whole)
    shown = found[query.rows]
    rows = [
        [f"{100 * at.value / whole:.1f}", number(at.value), _count(at.count if at.sampled else 0)]
        for at in shown
    ]
    headers = ["%", f"self{unit}", "samples", "source"]
    _with_errors(headers, rows, [at.error for at in shown], number)
    names = display_names(profile.functions)
    places = [_line_name(at, names[at.function]) for at in shown]
    return named_table(headers, rows, places, len(found) - len(rows), ["samples"])


def threads(profile: Profile, query: Query) -> str:
    count = len(profile.threads)
    shown = range(count)[query.rows]
    rows = profile.flat.where(np.flatnonzero(profile.flat.thread < len(shown)))
    values = rows.exclusive[:, query.metric]
    is_mpi = np.array([function.is_mpi for function in profile.functions])[rows.item]
    matching = np.array([query.matches_function(f) for f in profile.functions])[rows.item]
    total, in_mpi = (sum_by(rows.thread, v, count) for v in (values, values * is_mpi))
    is_wait = np.array([not f.is_code and f.name != ROOT for f in profile.functions])[rows.item]
    candidates = np.flatnonzero(matching if query.pattern else ~is_wait)
    hottest = {int(rows.thread[row]): row for row in candidates[np.argsort(values[candidates])]}
    unit, number = _formatter(profile, query, total.max())
    table = [
        [
            *map(str, profile.threads[t]),
            *map(number, (total[t], in_mpi[t], values[hottest[t]] if t in hottest else 0)),
        ]
        for t in shown
    ]
    known = display_names(profile.functions)
    names = [("", known[rows.item[hottest[t]]] if t in hottest else "-") for t in shown]
    headers = ["rank", "context", "thread", f"total{unit}", "MPI", "hottest", "function"]
    return named_table(headers, table, names, count - len(table), ["context", "MPI"], 20)


def user_events(profile: Profile, query: Query) -> str:
    found = [event for event in events.summarize(profile) if query.matches(event.name)]
    if not found:
        return "No user events."
    rows = [
        [str(e.count), *(f"{value:.6g}" for value in (e.mean, e.min, e.max, e.total)), e.name]
        for e in found[query.rows]
    ]
    text = tables.wrapped_table(["count", "mean", "min", "max", "total", "event"], rows, "rrrrr")
    return text + tables.rest_note(len(found) - len(rows))


def matrix(profile: Profile, query: Query) -> str:
    traffic = sorted(mpi.matrix(profile), key=lambda pair: -pair.bytes)
    if not traffic:
        return "No messages were counted by peer. To do so: tau measurement edit --comm-matrix"
    shown = traffic[query.rows]
    rows = [
        [f"{t.bytes:.0f}", str(t.messages), f"{t.bytes / (t.messages or 1):.0f}"] for t in shown
    ]
    names = [(f"{pair.sender} -> {pair.receiver}", "") for pair in shown]
    return named_table(
        ["bytes", "messages", "mean", "ranks"], rows, names, len(traffic) - len(rows)
    )


VIEWS: dict[str, Callable[[Profile, Query], str]] = {
    "flat": flat,
    "top-down": top_down,
    "bottom-up": bottom_up,
    "lines": lines,
    "threads": threads,
    "events": user_events,
    "matrix": matrix,
}
