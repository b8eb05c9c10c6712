"""What comparison and scaling need of a result, and which functions of several are the same."""

import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from taucmd.analysis import calltree, sampling_error, summary
from taucmd.analysis.short_names import display_names
from taucmd.data.code import Build
from taucmd.data.columns import Floats, sum_by
from taucmd.data.forest import Forest
from taucmd.data.functions import Function
from taucmd.data.profile import Profile
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.errors import TauError
from taucmd.select_file import host_of, spellings, split_name

# The number in the name of an OpenMP body, an OpenMP construct or a loop, which edits change.
_POSITION = re.compile(r"(\[OpenMP )(?:line|region) (\d+)\]$|^(OpenMP .*:|Loop: .*, line )(\d+)$")
_GCC_BODY = re.compile(r"\._omp_fn\.\d+$")
_LAMBDA = re.compile(r"\{lambda\(.*?\)#\d+\}|\$_\d+")

_MOST_PATHS, _NEGLIGIBLE = 1000, 1e-4  # of the run

Pairs = list[tuple[Function, Function]]


class CallPath(NamedTuple):
    """For the mean rank."""

    parent: int  # its place in the list, which is an earlier one; -1 for a root
    function: Function
    exclusive: float
    inclusive: float


@dataclass(frozen=True)
class Run:
    """It is small, so many can be held at once."""

    label: str
    record: TrialRecord
    elapsed: float
    ranks: int
    # Exclusive seconds, or the chosen metric, for the mean rank. None for a baseline.
    functions: dict[Function, float] | None
    slowest_thread: dict[Function, float]  # the same for the thread that has the most of each
    variances: dict[Function, float] = field(default_factory=dict)  # of `functions`, from sampling
    longest_thread: float | None = None  # seconds
    builds: list[Build] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)
    part: str = ""  # what it was narrowed to
    paths: list[CallPath] = field(default_factory=list)  # the heaviest

    @property
    def was_run_here(self) -> bool:
        """Otherwise it has no settings, and its elapsed time is that of its longest thread."""
        return bool(self.record.settings)


def _most_of_a_thread(profile: Profile, metric: int) -> Floats:
    """For each function."""
    if len(profile.ranks) == len(profile.threads):
        return summary.functions(profile, metric).exclusive.max
    most = np.zeros(len(profile.functions))
    for _, rows in profile.flat.each_group("Reading"):
        np.maximum.at(most, rows.item, rows.exclusive[:, metric])
    return most


def _heaviest_paths(profile: Profile, metric: int) -> list[CallPath]:
    totals, count = profile.summaries.tree, len(profile.paths)
    exclusive, inclusive = (
        sum_by(totals.item, values[:, metric], count) / profile.rank_count
        for values in (totals.exclusive, totals.inclusive)
    )
    is_there = np.bincount(totals.item, minlength=count) > 0
    forest = Forest(np.where(is_there, calltree.rejoined(profile.paths, is_there)[0], -1))
    weights = forest.least_from_root(inclusive)
    kept = np.lexsort((forest.depth, -weights))[:_MOST_PATHS]
    kept = kept[weights[kept] > _NEGLIGIBLE * exclusive.sum()]
    places = {-1: -1} | {path: place for place, path in enumerate(kept.tolist())}
    functions = profile.paths.function
    return [
        CallPath(
            places[forest.parent[p]], profile.functions[functions[p]], exclusive[p], inclusive[p]
        )
        for p in kept.tolist()
    ]


def as_run(result: Result, metric: str | None = None) -> Run:
    if result.elapsed is None or result.elapsed <= 0:
        raise TauError(f"{result.label} has no elapsed time to compare. See: tau trial list")
    record, profile = result.record_or_stand_in(), result.profile
    if profile is None:
        return Run(result.label, record, result.elapsed, 0, None, {})
    column = summary.find_metric(profile, metric)
    values = summary.functions(profile, column).exclusive
    longest = values.mean if profile.summarized else _most_of_a_thread(profile, column)
    means = dict(zip(profile.functions, values.mean.tolist(), strict=True))
    slowest = dict(zip(profile.functions, longest.tolist(), strict=True))
    of_means = sampling_error.Samples(profile, column).by_function() / profile.rank_count**2
    variances = dict(zip(profile.functions, of_means.tolist(), strict=True))
    figures = (means, slowest, variances, result.longest_thread)
    # Repeats have the same text, and keep one copy of it.
    texts = {path: sys.intern(text) for path, text in profile.read_sources().items()}
    code = (profile.code.builds, texts)
    part = ", in ".join(result.part)
    run = Run(result.label, record, result.elapsed, profile.rank_count, *figures, *code, part)
    return replace(run, paths=_heaviest_paths(profile, column))


def parts_note(runs: Sequence[Run]) -> str:
    """What the runs were narrowed to. Empty if they are whole."""
    labels: dict[str, list[str]] = {}
    for run in runs:
        labels.setdefault(run.part, []).append(run.label)
    if len(labels) == 1:
        return runs[0].part and f"Of each run, this is only {runs[0].part}."
    each = (f"{part or 'all'} ({', '.join(names)})" for part, names in labels.items())
    return f"The runs were narrowed to different parts: {'; '.join(each)}."


def common_names(runs: Sequence[Run]) -> list[dict[Function, str]]:
    """For each run, a name for each of its functions. One function has the same name in all runs,
    as the last of them spells it, and no two functions share one. docs/names.md has the rules."""
    known: dict[Function, frozenset[str]] = {}  # each with the build that it was first seen in
    matches: list[dict[Function, Function]] = [{} for _ in runs]
    # Trials without symbols come last, as those of version 0.1.0 have the poorer names.
    order = sorted(range(len(runs)), key=lambda index: (not _has_symbols(runs[index]), -index))
    for index in order:
        functions = list(runs[index].functions or ())
        build = frozenset(filter(None, runs[index].record.executables.values()))
        same_build = {function for function in known if build and known[function] == build}
        matches[index] = _match(functions, list(known), same_build)
        for function in functions:
            if function not in matches[index]:
                matches[index][function] = function
                known[function] = build
    names = dict(zip(known, _numbered(display_names(list(known))), strict=True))
    return [{function: names[same] for function, same in each.items()} for each in matches]


def by_name(values: dict[Function, float], names: dict[Function, str]) -> dict[str, float]:
    totals: defaultdict[str, float] = defaultdict(float)
    for function, value in values.items():
        totals[names[function]] += value
    return dict(totals)


def _numbered(names: list[str]) -> Iterator[str]:
    """A region that was removed can have been at the line where another one is now."""
    uses: Counter[str] = Counter()
    for name in names:
        uses[name] += 1
        yield name if uses[name] == 1 else f"{name} [{uses[name]}]"


def _has_symbols(run: Run) -> bool:
    return any(function.symbol for function in run.functions or ())


def _match(
    ours: list[Function], known: list[Function], same_build: set[Function]
) -> dict[Function, Function]:
    """Which known function each of ours is. The surest rules come first."""
    found = dict(_pairs_by_position(ours, known))

    def unmatched() -> tuple[list[Function], list[Function]]:
        taken = set(found.values())
        return [f for f in ours if f not in found], [f for f in known if f not in taken]

    for key in (_name_and_path, _name_and_file):
        found.update(_pairs_by(key, *unmatched()))
    found.update(_pairs_by_old_spelling(*unmatched()))
    # Namesakes in different files have had their turn. Nothing looser can tell which is which.
    namesakes = _names_used_twice(ours) | _names_used_twice(known)
    for key in (_name, _signature_and_line, _signature):
        for our, their in _pairs_by(key, *unmatched()):
            is_another = their in same_build and _is_placed(our) and _is_placed(their)
            if not is_another and our.name not in namesakes:
                found[our] = their
    found.update(_pairs_by_bare_name(unmatched()[0], known))
    return found


def _grouped(
    key: Callable[[Function], Hashable], functions: list[Function]
) -> defaultdict[Hashable, list[Function]]:
    groups = defaultdict(list)
    for function in functions:
        groups[key(function)].append(function)
    return groups


def _pairs_by(
    key: Callable[[Function], Hashable], ours: list[Function], theirs: list[Function]
) -> Pairs:
    """The functions that are the only ones on both sides with their key."""
    candidates = _grouped(key, theirs)
    return [
        (group[0], candidates[value][0])
        for value, group in _grouped(key, ours).items()
        if len(group) == 1 and len(candidates[value]) == 1
    ]


def _names_used_twice(functions: list[Function]) -> set[Hashable]:
    return {name for name, group in _grouped(_name, functions).items() if len(group) > 1}


def _is_placed(function: Function) -> bool:
    return function.line > 0 and not function.file.endswith("<artificial>")


def _name(function: Function) -> str:
    return function.name


def _name_and_path(function: Function) -> Hashable:
    return function.name, function.file or function.library


def _name_and_file(function: Function) -> Hashable:
    return function.name, os.path.basename(function.file or function.library)


def _signature(function: Function) -> Hashable:
    """Without what compilers spell differently: return types, parameters and lambdas' numbers."""
    name, parameters = split_name(_LAMBDA.sub("{lambda}", function.name))
    return function.name if parameters is None else name, os.path.basename(function.file)


def _signature_and_line(function: Function) -> Hashable:
    return _signature(function), function.line


def _position(function: Function) -> int:
    match = _POSITION.search(function.name)
    return int(match[2] or match[4]) if match else -1


def _family(function: Function) -> Hashable:
    """What the bodies of one function, or the constructs of one file, have in common."""
    name = _POSITION.sub(r"\1\3", _LAMBDA.sub("{lambda}", function.name))
    return name, os.path.basename(function.file)


def _pairs_by_position(
    ours: list[Function], theirs: list[Function]
) -> Iterator[tuple[Function, Function]]:
    """For functions that are named by a line: it may have moved, even to where another was."""
    our_families, their_families = (
        _grouped(_family, sorted((f for f in side if _position(f) >= 0), key=_position))
        for side in (ours, theirs)
    )
    for family, members in our_families.items():
        others = their_families[family]
        ways = [_pairs_by(_name_and_path, members, others), _pairs_by(_name, members, others)]
        if all(_GCC_BODY.search(function.symbol) for function in members + others):
            # gcc numbers a function's regions in order, those without samples too.
            ways.append(_pairs_by(lambda function: function.symbol, members, others))
        elif len(members) == len(others):
            in_order = list(zip(members, others, strict=True))
            unmoved = [(our, their) for our, their in ways[1] if our.symbol == their.symbol != ""]
            if set(unmoved) <= set(in_order):
                ways.append(in_order)
        yield from max(ways, key=len)


def _old_spellings(function: Function) -> set[str]:
    return {function.symbol, *spellings(function.name, function.symbol)} - {host_of(function.name)}


def _pairs_by_old_spelling(ours: list[Function], theirs: list[Function]) -> Pairs:
    """Version 0.1.0 named OpenMP bodies and libc's functions by their symbols."""
    candidates = defaultdict(list)
    for function in theirs:
        for spelling in _old_spellings(function) - {function.name}:
            candidates[spelling].append(function)
    return [pair for our in ours for pair in _only_one(our, candidates[our.name])]


def _own_name(function: Function) -> str:
    return re.sub(r"<.*>", "", split_name(function.name)[0]).rpartition("::")[2]


def _is_bare(function: Function) -> bool:
    return not re.search(r"::|\(.", function.name.replace("operator()", ""))


def _pairs_by_bare_name(ours: list[Function], theirs: list[Function]) -> Pairs:
    """A name can lack its scopes and parameters: version 0.1.0 had `inner` where `inner(long)` was
    inlined, and a Fortran module is not always named."""
    candidates = _grouped(_own_name, theirs)
    pairs = []
    for our in ours:
        others = [each for each in candidates[_own_name(our)] if _is_bare(each) != _is_bare(our)]
        pairs += _only_one(our, others)
    # Two overloads must not both become one bare name.
    uses = Counter(their for _, their in pairs)
    return [(our, their) for our, their in pairs if uses[their] == 1 or _is_bare(our)]


def _only_one(our: Function, candidates: list[Function]) -> Pairs:
    """The pair with the one candidate that is in the same place, as far as that is known."""
    possible = [each for each in candidates if _share_a_place(our, each)]
    return [(our, possible[0])] if len(possible) == 1 else []


def _share_a_place(one: Function, other: Function) -> bool:
    files = {os.path.basename(one.file), os.path.basename(other.file)}
    if files & {"", "<artificial>"}:
        return os.path.basename(one.library) == os.path.basename(other.library)
    return len(files) == 1
