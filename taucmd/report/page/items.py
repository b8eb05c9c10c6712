"""The functions, call paths, source lines and loops that a page has: the heaviest that fit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from taucmd.analysis import calltree, loops, source, summary
from taucmd.analysis.short_names import display_names, short_name, short_names
from taucmd.data.columns import Floats, Ints
from taucmd.data.forest import Forest
from taucmd.data.functions import Role
from taucmd.data.numbering import numbered
from taucmd.data.profile import Profile
from taucmd.report.page.cells import heaviest, numbers_for, rounded
from taucmd.report.views import loops as loops_view

MOST_NAME = 600

_MOST_FUNCTIONS, _MOST_PATHS, _MOST_LINES, _MOST_LOOPS = 1000, 3000, 400, 100
_CELLS_FOR_EACH = 25  # With more rows and metrics than this, fewer items are kept.
_FEWEST = 50
_NEGLIGIBLE = 1e-5  # of the run, for a call path
_SHORT_NAME = 70
_LOOP_KEYS = (
    *("file", "line", "offset", "vector_bits", "element_bits"),
    *("diagnosis", "remark", "roofline"),
)
_NOBODYS = (Role.ROOT, Role.OFF_CPU, Role.CORE_WAIT, Role.OPENMP_IDLE)


@dataclass(frozen=True)
class Items:
    numbers: Ints  # for each of the profile's, its place among the entries, or -1
    entries: list[dict[str, Any]]
    left_out: int


def _first(weights: Floats, candidates: Ints, most: int, cells_of_one: int) -> Ints:
    count = max(_FEWEST, min(most, most * _CELLS_FOR_EACH // cells_of_one))
    return candidates[np.argsort(-weights[candidates], kind="stable")][:count]


def _kind(profile: Profile, function: int) -> str:
    known = profile.functions[function]
    return "idle" if known.role in _NOBODYS else "code" if known.is_code else "wait"


def functions_of(profile: Profile, cells_of_one: int, needed: Iterable[int]) -> Items:
    """The `needed` ones are kept whatever they weigh."""
    totals, count = profile.summaries.flat, len(profile.functions)
    weights = heaviest(totals, np.maximum(totals.exclusive, totals.inclusive / 4), count)
    heavy = _first(weights, np.unique(totals.item), _MOST_FUNCTIONS, cells_of_one)
    kept = np.array(list(dict.fromkeys([*heavy.tolist(), *needed])), np.int64)
    functions = [profile.functions[each] for each in kept.tolist()]
    names = display_names(functions)
    entries = [
        {
            "name": name,
            **({"short": short} if short != name else {}),
            "kind": _kind(profile, number),
            "file": function.file,
            "line": function.line,
        }
        for number, function, name, short in zip(
            kept.tolist(),
            functions,
            short_names(names, MOST_NAME),
            short_names(names, _SHORT_NAME),
            strict=True,
        )
    ]
    left_out = np.count_nonzero(~np.isin(np.unique(totals.item), kept))
    return Items(numbers_for(kept, count), entries, int(left_out))


def extremes_of(profile: Profile, functions: Items) -> list[dict[str, Any]]:
    """For each metric, each function's least and most on a rank, and the ranks that have them."""
    kept = np.flatnonzero(functions.numbers >= 0)
    kept = kept[np.argsort(functions.numbers[kept])]
    extremes, found = profile.summaries.extremes, []
    for metric in range(len(profile.metrics)):
        values = summary.functions(profile, metric).exclusive
        entry = {"least": rounded(values.min[kept]), "most": rounded(values.max[kept])}
        if not profile.summarized:
            entry["leastAt"] = profile.ranks[extremes.least_at[kept, metric]].tolist()
            entry["mostAt"] = profile.ranks[extremes.most_at[kept, metric]].tolist()
        found.append(entry)
    return found


def paths_of(profile: Profile, cells_of_one: int) -> Items:
    """An entry's `function` and `callers` are the profile's numbers. Parents come first."""
    totals, count = profile.summaries.tree, len(profile.paths)
    is_there = np.bincount(totals.item, minlength=count) > 0
    parents, callers = calltree.rejoined(profile.paths, is_there)
    forest = Forest(np.where(is_there, parents, -1))
    weights = forest.least_from_root(heaviest(totals, totals.inclusive, count))
    candidates = np.argsort(forest.depth, kind="stable")
    candidates = candidates[is_there[candidates]]
    if len(candidates) > _MOST_PATHS // 10:
        candidates = candidates[weights[candidates] > _NEGLIGIBLE]
    kept = _first(weights, candidates, _MOST_PATHS, cells_of_one)
    numbers = numbers_for(kept, count)
    entries = [
        {
            "parent": int(numbers[parent]) if parent >= 0 else -1,
            "function": int(profile.paths.function[path]),
            **({"callers": list(callers[path])} if path in callers else {}),
        }
        for path, parent in zip(kept.tolist(), forest.parent[kept].tolist(), strict=True)
    ]
    return Items(numbers, entries, int(is_there.sum()) - len(kept))


def lines_of(profile: Profile, cells_of_one: int) -> Items:
    """Several of the profile's lines can have one entry. Its `function` is the profile's number."""
    is_shown, (files, lines, functions, sampled) = source.shown_lines(profile)
    shown, sums = np.flatnonzero(is_shown), np.full(len(is_shown), -1, np.int32)
    keys = (files, lines, functions, sampled.astype(np.int8))
    sums[shown], firsts = numbered(*(key[shown] for key in keys))
    totals = profile.summaries.lines.renumbered(sums)
    weights = heaviest(totals, totals.exclusive, len(firsts))
    kept = _first(weights, np.flatnonzero(weights > 0), _MOST_LINES, cells_of_one)
    entries = [
        {
            "file": profile.files[files[line]],
            "line": int(lines[line]),
            "function": int(functions[line]),
            "sampled": bool(sampled[line]),
        }
        for line in shown[firsts[kept]].tolist()
    ]
    numbers = np.concatenate([numbers_for(kept, len(firsts)), [-1]])[sums]
    return Items(numbers, entries, int(np.count_nonzero(weights)) - len(kept))


def loops_of(profile: Profile) -> Items:
    """The numbers are for the profile's lines."""
    found = loops.hot_loops(profile, profile.time_metric or 0, "total")
    kept, numbers = found[:_MOST_LOOPS], np.full(len(profile.code.loops) + 1, -1, np.int32)
    for number, hot in enumerate(kept):
        numbers[list(hot.numbers)] = number
    entries = [
        {key: loop[key] for key in _LOOP_KEYS}
        | {"function": short_name(loop["function"], MOST_NAME)}
        for loop in loops_view.entries(profile, kept)
    ]
    return Items(numbers[profile.lines.loop], entries, len(found) - len(kept))
