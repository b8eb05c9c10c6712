"""Each function, with its own and its inclusive time."""

import numpy as np

from taucmd.analysis import sampling_error, summary
from taucmd.analysis.short_names import display_names
from taucmd.data import libraries
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import figures
from taucmd.report.text.tables import named_table
from taucmd.report.view import VALUES, View

_OWN_FUNCTIONS, _OVERVIEW_NAME = 4, 44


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


def _with_own_functions(
    profile: Profile, order: list[int], notable: list[int], count: int
) -> list[int]:
    """The first `count` notable functions, and more where waiting and libraries leave too few of
    the program's own. Its first is there however small."""
    own = [function for function in order if libraries.is_programs_own(profile.functions[function])]
    kept = {*notable[:count], *own[:1], *set(own[:_OWN_FUNCTIONS]).intersection(notable)}
    return [function for function in order if function in kept]


def text(profile: Profile, query: Query, is_brief: bool = False) -> str:
    """A brief one is a part of the overview."""
    values = summary.functions(profile, query.metric)
    order = function_order(profile, values, query)
    exclusive, shown = values.exclusive, order[query.rows]
    if is_brief:
        least = figures.NEGLIGIBLE * exclusive.total.sum() if query.sort == "exclusive" else 0
        notable = [f for f in order if query.pattern or exclusive.total[f] >= least]
        shown = _with_own_functions(profile, order, notable, query.limit)
    own, inclusive = exclusive.of(query.statistic), values.inclusive.of(query.statistic)
    unit, number = figures.formatter(profile, query, inclusive.max(initial=0))
    many, whole = profile.rank_count > 1, exclusive.total.sum() or 1

    def extremes(function: int) -> list[str]:
        values = [number(exclusive.min[function]), number(exclusive.max[function])]
        if profile.summarized:
            return values
        ranks = summary.ranks_at_extremes(profile, query.metric, function)
        return [f"{value} @{rank}" for value, rank in zip(values, ranks, strict=True)]

    ends = ["min", "max"] if profile.summarized else ["min @rank", "max @rank"]
    headers = ["%", f"{query.statistic if many else 'self'}{unit}", *(ends if many else ())]
    headers += ["incl", "calls", "function"]
    rows = [
        [
            f"{100 * exclusive.total[f] / whole:.1f}",
            number(own[f]),
            *(extremes(f) if many else ()),
            number(inclusive[f]),
            figures.count(values.calls.of(query.statistic)[f]),
        ]
        for f in shown
    ]
    variances = sampling_error.Samples(profile, query.metric).by_function()
    errors = [
        sampling_error.margin(variances[f], profile.rank_count, query.statistic) for f in shown
    ]
    figures.add_errors(headers, rows, errors, number)
    names = display_names(profile.functions)
    marked = [
        ("", names[f] + (" [throttled]" if profile.functions[f].throttled else "")) for f in shown
    ]
    if is_brief:
        return named_table(headers, rows, marked, 0, ["incl", *ends, "calls"], _OVERVIEW_NAME)
    return named_table(headers, rows, marked, len(order) - len(rows), [*ends, "incl", "calls"], 20)


VIEW = View.of_profile(text, (*VALUES, "sort"))
