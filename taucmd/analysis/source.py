"""Hot source lines: where samples fell, and the lines that made timed calls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from taucmd.analysis import sampling_error
from taucmd.analysis.summary import Summary
from taucmd.data import libraries
from taucmd.data.profile import Line, Numbering, Profile

_Key = tuple[str, int, int, bool]  # the first four fields of a HotLine


@dataclass(frozen=True)
class HotLine:
    file: str
    line: int  # 0 for the whole file
    function: int
    sampled: bool  # else `function` was called from here, `count` times if that is known
    count: int
    value: float
    error: float  # of the value, from sampling


def _summed(
    profile: Profile, metric: int, statistic: str, of_lines: Sequence[_Key | None]
) -> list[HotLine]:
    keys: Numbering[_Key] = Numbering()
    numbers = [-1 if key is None else keys[key] for key in of_lines]
    rows = profile.line_rows.renumbered(np.array(numbers, np.int32))
    summary = Summary.of(profile, rows, len(keys), metric)
    counts, values = summary.calls.total.tolist(), summary.exclusive.of(statistic).tolist()
    variances = sampling_error.Samples(profile, metric).by_lines(numbers, len(keys)).tolist()
    errors = [sampling_error.margin(each, profile.rank_count, statistic) for each in variances]
    lines = (HotLine(*key, int(counts[i]), values[i], errors[i]) for key, i in keys.items())
    return sorted((line for line in lines if line.value > 0), key=lambda line: -line.value)


def _is_in_system(profile: Profile, line: Line) -> bool:
    return libraries.is_system_library(profile.functions[line.function].library)


def hot_lines(profile: Profile, metric: int, statistic: str = "mean") -> list[HotLine]:
    """A library's time is at the program's line that called it."""
    whole_files: dict[str, int] = {}

    def key_of(line: Line) -> _Key | None:
        is_code = profile.functions[line.function].is_code
        if site := line.site:
            return site.file, site.line, site.function if is_code else line.function, is_code
        # The time of the program's own functions is at their own lines, not where they are called.
        if not line.file or (is_code and not line.sampled) or _is_in_system(profile, line):
            return None
        if line.sampled and not line.line:
            return line.file, 0, whole_files.setdefault(line.file, line.function), True
        return line.file, line.line, line.function, line.sampled

    return _summed(profile, metric, statistic, [key_of(line) for line in profile.lines])


def lines_of(profile: Profile, metric: int, function: int) -> list[HotLine]:
    """Where one function's samples fell; or for a library's, the lines that called it."""
    has_source = profile.functions[function].file and libraries.is_programs_own(
        profile.functions[function]
    )

    def key_of(line: Line) -> _Key | None:
        if line.function != function or not line.sampled:
            return None
        if has_source:
            return line.file, line.line, function, True
        return (line.site.file, line.site.line, line.site.function, True) if line.site else None

    return _summed(profile, metric, "mean", [key_of(line) for line in profile.lines])


@dataclass(frozen=True)
class CallSite:
    function: str
    file: str
    line: int
    calls: int
    exclusive: float
    inclusive: float


def call_sites(profile: Profile, metric: int, statistic: str = "mean") -> list[CallSite]:
    keys: Numbering[tuple[str, str, int]] = Numbering()
    numbers = [
        keys[profile.functions[at.function].name, at.file, at.line]
        if at.line and not at.sampled
        else -1
        for at in profile.lines
    ]
    rows = profile.line_rows.renumbered(np.array(numbers, np.int32))
    summary = Summary.of(profile, rows, len(keys), metric)
    calls, own, whole = (
        each.of(statistic).tolist()
        for each in (summary.calls, summary.exclusive, summary.inclusive)
    )
    sites = (
        CallSite(*key, round(calls[i]), own[i], whole[i]) for key, i in keys.items() if calls[i]
    )
    return sorted(sites, key=lambda site: -site.inclusive)
