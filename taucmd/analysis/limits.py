"""What a profile cannot tell, as notes for the user."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from taucmd.analysis.wording import seconds
from taucmd.data import libraries
from taucmd.data.columns import Floats, sum_by
from taucmd.data.functions import OUTER_FRAMES, WORK, Role
from taucmd.data.metadata import INTERPRETER
from taucmd.data.profile import Profile

_WITHOUT_LINES, _WITHOUT_CALLER = 0.20, 0.05  # shares of the computing that are worth a note
_LEAST_SECONDS = 0.02


@dataclass(frozen=True)
class WithoutLines:
    file: str  # an executable or a library
    seconds: float  # for the mean rank
    share: float  # of the computing

    @property
    def sentence(self) -> str:
        installed = libraries.is_installed(self.file)
        cure = "Install its debug package, or build" if installed else "Rebuild"
        return (
            f"{self.file.rpartition('/')[2]} has no debug information for {seconds(self.seconds)} "
            f"of its time, so lines and inlined functions are missing. {cure} it with -g, which "
            "does not slow it."
        )


def _computing(profile: Profile) -> Floats:
    """Each function's exclusive seconds for the mean rank; 0 for what is not code."""
    if (metric := profile.time_metric) is None:
        return np.zeros(len(profile.functions))
    flat = profile.summaries.flat
    totals = sum_by(flat.item, flat.exclusive[:, metric], len(profile.functions))
    return np.where(profile.has_role(WORK), totals / profile.rank_count, 0)


def without_lines(profile: Profile) -> list[WithoutLines]:
    """Below an interpreter, native code has the lines that called it."""
    if INTERPRETER in profile.metadata or not any(f.library for f in profile.functions):
        return []
    times = _computing(profile)
    by_file: Counter[str] = Counter()
    for function, time in zip(profile.functions, times.tolist(), strict=True):
        if function.library and not function.file:
            by_file[function.library] += time
    of_drivers = {
        each.library
        for each in profile.functions
        if libraries.is_made_by_driver(each) or libraries.is_device_library(each.library)
    }
    return [
        WithoutLines(file, time, time / times.sum())
        for file, time in by_file.most_common()
        if time > max(_WITHOUT_LINES * times.sum(), _LEAST_SECONDS)
        and not libraries.is_system_library(file)
        and file not in of_drivers
    ]


def _unknown_callers(profile: Profile) -> list[str]:
    metric, functions = profile.time_metric, profile.functions
    is_cut, is_body = profile.has_role([Role.OUTER_FRAMES]), profile.has_role([Role.OPENMP_BODY])
    if metric is None or not (is_cut.any() or is_body.any()):
        return []
    flat, computing = profile.summaries.flat, _computing(profile).sum()
    inclusive = sum_by(flat.item, flat.inclusive[:, metric], len(functions)) / profile.rank_count
    least, found = max(_WITHOUT_CALLER * computing, _LEAST_SECONDS), []
    if (cut := inclusive[is_cut].sum()) > least:
        found.append(
            f"The outer callers of {seconds(cut)} are unknown, so that time hangs below "
            f"{OUTER_FRAMES.name}. A stack ends at --unwind-depth, at a coroutine's start, and at "
            "code without unwind tables."
        )
    paths = profile.paths
    at_root = is_body[paths.function] & (paths.parent >= 0) & (paths.parent[paths.parent] < 0)
    if not at_root.any():
        return found
    rows = profile.tree.of_items(at_root)
    if (apart := rows.inclusive[rows.calls == 0, metric].sum() / profile.rank_count) > least:
        found.append(
            f"OpenMP's workers could not be tied to the code that opened their regions, for "
            f"{seconds(apart)}. Another tool had the runtime, or it is one that we cannot follow."
        )
    return found


def notes(profile: Profile) -> list[str]:
    """Those that were made as the trial was finished, then those that its figures show."""
    missing = (each.sentence for each in without_lines(profile))
    return [*profile.notes, *missing, *_unknown_callers(profile)]
