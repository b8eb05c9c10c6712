"""Whether a change helped: two trials, or two groups of repeats, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from taucmd.analysis import code_changes, sampling_error
from taucmd.analysis.confidence import Difference, difference, runs_needed
from taucmd.analysis.runs import Run, by_name, common_names, parts_note
from taucmd.analysis.sequential import Decision, Ratio

DEFAULT_MARGIN = 0.02

# Among hundreds of functions some pass any test by chance, so a change must also be this share of
# the whole.
_NEGLIGIBLE = 0.01

Verdict = Literal["slower", "faster", "no clear change"]


@dataclass(frozen=True)
class FunctionChange:
    name: str
    difference: Difference
    verdict: Verdict


@dataclass(frozen=True)
class Comparison:
    before: list[Run]
    after: list[Run]
    elapsed: Difference
    functions: list[FunctionChange]  # the largest change first
    differences: list[tuple[str, str, str]]  # what was not the same: its name, before, after
    source_changes: list[code_changes.SourceChange]
    margin: float  # the share by which they may differ and still be the same

    @property
    def note(self) -> str:
        return parts_note([*self.before, *self.after])

    @property
    def percent(self) -> float:
        return 100 * self.elapsed.change / self.elapsed.before

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.elapsed.margin is None:
            return None
        margin = 100 * self.elapsed.margin / self.elapsed.before
        return self.percent - margin, self.percent + margin

    @property
    def verdict(self) -> Verdict:
        return _verdict(self.elapsed, self.elapsed.before if self.elapsed.margin is None else 0)

    @property
    def decision(self) -> Decision:
        if self.interval is None:
            return "inconclusive"
        low, high = (1 + end / 100 for end in self.interval)
        return Ratio(1 + self.percent / 100, (low, high)).decision(self.margin)

    @property
    def more_runs(self) -> int | None:
        """About how many more of each would decide, if the change is as it seems."""
        if self.decision != "inconclusive":
            return None
        change = abs(self.elapsed.change)
        distance = max(change, self.margin * self.elapsed.before - change)
        before, after = ([run.elapsed for run in side] for side in (self.before, self.after))
        needed = runs_needed(before, after, distance)
        return needed and max(needed - min(len(before), len(after)), 1)

    def is_slower_by(self, percent: float) -> bool:
        return self.percent > percent and not self.elapsed.is_noise


def _verdict(change: Difference, whole: float) -> Verdict:
    if change.is_noise or abs(change.change) <= _NEGLIGIBLE * whole:
        return "no clear change"
    return "slower" if change.change > 0 else "faster"


def _function_changes(before: Sequence[Run], after: Sequence[Run]) -> list[FunctionChange]:
    runs = [*before, *after]
    pairs = list(zip(runs, common_names(runs), strict=True))
    named = [by_name(run.functions or {}, names) for run, names in pairs]
    sides = [list(filter(None, side)) for side in (named[: len(before)], named[len(before) :])]
    if not all(sides):
        return []
    names = dict.fromkeys(name for side in sides for functions in side for name in functions)
    changes = {
        name: difference(*([functions.get(name, 0) for functions in side] for side in sides))
        for name in names
    }
    # Without repeats, the sampling error is the least that the noise can be.
    variances = [by_name(run.variances, names) for run, names in pairs]
    for name, change in changes.items():
        if change.margin is None and (variance := sum(each.get(name, 0) for each in variances)):
            changes[name] = replace(change, margin=sampling_error.margin(variance))
    whole = sum(change.before for change in changes.values())
    found = (
        FunctionChange(n, c, _verdict(c, whole)) for n, c in changes.items() if c.before or c.after
    )
    return sorted(found, key=lambda each: -abs(each.difference.change))


def _circumstances(run: Run) -> dict[str, str]:
    record = run.record
    hashes = (digest[:12] for digest in record.executables.values() if digest)
    return {
        "command": " ".join(record.command),
        "ranks": str(run.ranks or ""),
        "git commit": record.git_commit or "",
        "executable SHA-256": " ".join(hashes),
        "host": record.host,
        **record.comparable(),
    }


def _differences(before: Sequence[Run], after: Sequence[Run]) -> list[tuple[str, str, str]]:
    sides = [[_circumstances(run) for run in runs] for runs in (before, after)]
    found = []
    keys = [*dict.fromkeys(key for side in sides for run in side for key in run)]
    if not all(run.was_run_here for run in (*before, *after)):  # What is unknown did not differ.
        keys = [key for key in keys if all(run.get(key) for side in sides for run in side)]
    if len({run.was_run_here for run in (*before, *after)}) > 1:  # Only one has the launcher's.
        keys = [key for key in keys if key != "command"]
    for key in keys:
        was, now = (", ".join(sorted({run.get(key) or "-" for run in side})) for side in sides)
        if was != now:
            found.append((key, was, now))
    return found


def _without_launcher(runs: list[Run]) -> list[Run]:
    return [replace(run, elapsed=run.longest_thread or run.elapsed) for run in runs]


def compare(before: list[Run], after: list[Run], margin: float = DEFAULT_MARGIN) -> Comparison:
    if not all(run.was_run_here for run in (*before, *after)):
        before, after = _without_launcher(before), _without_launcher(after)
    elapsed = difference([run.elapsed for run in before], [run.elapsed for run in after])
    changes = _function_changes(before, after)
    builds = ([build for run in side for build in run.builds] for side in (before, after))
    texts = (
        {p: text for run in side for p, text in run.sources.items()} for side in (before, after)
    )
    differences = [*code_changes.of_builds(*builds), *_differences(before, after)]
    edits = code_changes.of_sources(*texts)
    return Comparison(before, after, elapsed, changes, differences, edits, margin)
