"""Hot source lines: where samples fell, and the lines that made timed calls."""

from dataclasses import dataclass

import numpy as np

from taucmd.analysis import sampling_error, summary
from taucmd.analysis.summary import Summary
from taucmd.data import libraries
from taucmd.data.columns import Flags, Ints
from taucmd.data.functions import WORK
from taucmd.data.numbering import Numbering, numbered
from taucmd.data.profile import Profile


@dataclass(frozen=True)
class HotLine:
    file: str
    line: int  # 0 for the whole file
    function: int
    sampled: bool  # else `function` was called from here, `count` times if that is known
    count: int
    value: float
    error: float  # of the value, from sampling


def merged(profile: Profile, metric: int, kept: Flags, *keys: Ints) -> tuple[Summary, Ints, Ints]:
    """Adds up the `kept` lines that have the same keys. Also gives each line's number among the
    sums, or -1; and for each sum, its first line."""
    chosen, numbers = np.flatnonzero(kept), np.full(len(kept), -1, np.int32)
    numbers[chosen], firsts = numbered(*(key[chosen] for key in keys))
    table, totals = profile.line_rows, profile.summaries.lines
    values = summary.of_merged(
        profile, table, totals, lambda rows: rows.renumbered(numbers), len(firsts), metric
    )
    return values, numbers, chosen[firsts]


def _hot(
    profile: Profile, metric: int, statistic: str, kept: Flags, keys: tuple[Ints, Ints, Ints, Flags]
) -> list[HotLine]:
    """`keys` have the first four fields of a HotLine, for each of the profile's lines."""
    sums, numbers, firsts = merged(profile, metric, kept, *keys[:3], keys[3].astype(np.int8))
    values = sums.exclusive.of(statistic)
    variances = sampling_error.Samples(profile, metric).by_lines(numbers, len(firsts))
    errors = sampling_error.margin(variances, profile.rank_count, statistic)
    order = np.argsort(-values, kind="stable")[: np.count_nonzero(values > 0)]
    files, *others = (key[firsts[order]].tolist() for key in keys)
    figures = (each[order].tolist() for each in (sums.calls.total.astype(np.int64), values, errors))
    return list(map(HotLine, (profile.files[file] for file in files), *others, *figures))


def shown_lines(profile: Profile) -> tuple[Flags, tuple[Ints, Ints, Ints, Flags]]:
    """Which of the profile's lines count, and for each the first four fields of a HotLine. A
    library's time is at the program's line that called it."""
    lines = profile.lines
    is_code, has_site = profile.has_role(WORK)[lines.function], lines.site_function >= 0
    in_system = np.array([libraries.is_system_library(f.library) for f in profile.functions], bool)
    # The time of the program's own functions is at their own lines, not where they are called.
    is_own = ~has_site & (lines.file > 0) & (lines.sampled | ~is_code) & ~in_system[lines.function]
    function = np.where(has_site & is_code, lines.site_function, lines.function)
    whole_files = np.flatnonzero(is_own & lines.sampled & (lines.line == 0))
    same_file, firsts = numbered(lines.file[whole_files])
    function[whole_files] = function[whole_files[firsts]][same_file]
    keys = (
        np.where(has_site, lines.site_file, lines.file),
        np.where(has_site, lines.site_line, lines.line),
        function,
        np.where(has_site, is_code, lines.sampled),
    )
    return has_site | is_own, keys


def hot_lines(profile: Profile, metric: int, statistic: str = "mean") -> list[HotLine]:
    return _hot(profile, metric, statistic, *shown_lines(profile))


def lines_of(profile: Profile, metric: int, function: int) -> list[HotLine]:
    """Where one function's samples fell; or for a library's, the lines that called it."""
    lines, known = profile.lines, profile.functions[function]
    kept = (lines.function == function) & lines.sampled
    keys = lines.file, lines.line, lines.function, lines.sampled
    if not (known.file and libraries.is_programs_own(known)):
        kept &= lines.site_function >= 0
        keys = lines.site_file, lines.site_line, lines.site_function, lines.sampled
    return _hot(profile, metric, "mean", kept, keys)


@dataclass(frozen=True)
class CallSite:
    function: str
    file: str
    line: int
    calls: int
    exclusive: float
    inclusive: float


def call_sites(profile: Profile, metric: int, statistic: str = "mean") -> list[CallSite]:
    lines, names = profile.lines, Numbering[str]()
    name = np.array([names[function.name] for function in profile.functions])[lines.function]
    kept = (lines.line != 0) & ~lines.sampled
    sums, _, firsts = merged(profile, metric, kept, name, lines.file, lines.line)
    figures = (each.of(statistic).tolist() for each in (sums.calls, sums.exclusive, sums.inclusive))
    sites = (
        CallSite(profile.functions[at.function].name, at.file, at.line, round(calls), own, whole)
        for at, calls, own, whole in zip(
            lines.where(firsts).each(profile.files), *figures, strict=True
        )
        if calls
    )
    return sorted(sites, key=lambda site: -site.inclusive)
