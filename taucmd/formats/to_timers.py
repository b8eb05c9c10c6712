"""A profile as TAU's rows.

TAU keeps samples apart from timers: a timer's exclusive time includes the samples below it. Here
a sampled function on the way to a timer, such as main above MPI_Send, is written as a timer too,
so that the call path survives. It is given one call, the least that it can have had.
"""

from dataclasses import replace

import numpy as np

from taucmd.data.columns import sum_by
from taucmd.data.functions import OUTER_FRAMES, Function
from taucmd.data.lines import Line
from taucmd.data.metadata import CALL_SITES
from taucmd.data.numbering import Numbering
from taucmd.data.profile import Profile
from taucmd.data.rows import Rows, Share
from taucmd.formats.spelling import ARROW
from taucmd.formats.spelling.events import NamedEvents
from taucmd.formats.timers import (
    CALL_SITE,
    CONTEXT,
    SAMPLE,
    THROTTLED,
    UNWIND,
    Timers,
    file_units,
    one_line,
    timer_name,
)


class _Names(Numbering[tuple[str, str]]):
    """Row names, each with its groups."""

    def __init__(self, functions: list[Function]) -> None:
        super().__init__()
        self.functions = functions
        self.timers = [timer_name(function) for function in functions]

    def flat(self, number: int) -> int:
        function = self.functions[number]
        if function.throttled:
            return self[self.timers[number] + THROTTLED, "TAU_DISABLE"]
        return self[self.timers[number], function.group]

    def path(self, frames: tuple[int, ...]) -> int:
        name = ARROW.join(self.timers[frame] for frame in frames)
        return self[name, f"TAU_CALLPATH|{self.functions[frames[-1]].group}"]


def _as_they_are(profile: Profile, names: _Names) -> Rows:
    flat = np.array([names.flat(number) for number in range(len(profile.functions))], np.int32)
    has_rows = np.bincount(profile.summaries.tree.item, minlength=len(profile.paths)) > 0
    frames = profile.paths.last_frames()
    pairs = zip(frames, has_rows, strict=True)
    rows = np.array([names.path(f) if kept and f[1:] else -1 for f, kept in pairs], np.int32)
    by_function, by_path = profile.flat.whole(), profile.tree.whole()
    return Rows.joined([by_function.renumbered(flat), by_path.renumbered(rows)])


def _contexts(profile: Profile) -> list[int]:
    """For each path, the innermost one on it that is written as a timer."""
    forest, totals = profile.paths.forest, profile.summaries.tree
    calls_below = forest.summed_up(sum_by(totals.item, totals.calls, len(profile.paths)))
    contexts: list[int] = forest.innermost(calls_below > 0).tolist()
    return contexts


def _timer_rows(profile: Profile, contexts: list[int], names: _Names, depth: int) -> Rows:
    own = [Share(c) if c == p else Share(c, calls=0, inclusive=0) for p, c in enumerate(contexts)]
    tree = profile.tree.whole().shared_out([[share] for share in own])
    tree = replace(tree, calls=np.maximum(tree.calls, 1), child_calls=np.zeros(len(tree)))
    parents = profile.paths.parent.tolist()
    calls_out = replace(tree, calls=tree.child_calls, child_calls=tree.calls).shared_out(
        [[Share(parent, exclusive=0, inclusive=0)] if parent >= 0 else [] for parent in parents]
    )
    tree = Rows.joined([tree, calls_out]).coalesced()

    frames, numbers = profile.paths.last_frames(max(depth, 1)), Numbering[tuple[int, ...]]()
    first_call = profile.paths.is_first_call.tolist()
    first_path = profile.paths.forest.is_first_with(np.array([numbers[f] for f in frames])).tolist()
    shares: list[list[Share]] = [[] for _ in contexts]
    for path in set(contexts):
        shares[path].append(Share(names.flat(frames[path][-1]), inclusive=first_call[path]))
        if len(frames[path]) > 1:
            shares[path].append(Share(names.path(frames[path]), inclusive=first_path[path]))
    return tree.shared_out(shares)


def _sample_shares(
    line: Line, timers: list[str], unwound: list[str], names: _Names, depth: int
) -> list[Share]:
    function = names.functions[line.function]
    file = line.file or function.file
    sample = one_line(SAMPLE + function.name + (f" [{{{file}}} {{{line.line}}}]" if file else ""))
    context = CONTEXT + timers[-1]
    shares = [Share(names[context, "TAU_SAMPLE_CONTEXT"], exclusive=0)]
    shares += (Share(names[frame, "TAU_UNWIND"], exclusive=0) for frame in dict.fromkeys(unwound))
    shares.append(Share(names[sample, "TAU_SAMPLE"]))
    if depth >= 2:
        # A path that is too long loses its outer timers first, and always keeps its context.
        below = [context, *unwound[max(0, len(unwound) - depth + 2) :]]
        frames = [*timers, *below, sample][-depth:]
        for end in range(max(2, len(frames) - len(below)), len(frames)):
            kind = "TAU_SAMPLE_CONTEXT" if frames[end - 1] == context else "TAU_UNWIND"
            shares.append(
                Share(names[ARROW.join(frames[:end]), f"{kind}|TAU_CALLPATH"], exclusive=0)
            )
        shares.append(Share(names[ARROW.join(frames), "TAU_SAMPLE|TAU_CALLPATH"]))
    return shares


def _site_shares(line: Line, caller: str, names: _Names) -> list[Share]:
    name = (
        f"{CALL_SITE}{names.timers[line.function].strip()} [@] [{caller}] [{{{line.file}}} "
        f"{{{line.line}}}]"
    )
    return [Share(names[one_line(name), f"TAU_CALLSITE | {names.functions[line.function].group}"])]


def _sample_rows(profile: Profile, contexts: list[int], names: _Names, depth: int) -> Rows:
    frames = profile.paths.last_frames()
    shares: list[list[Share]] = []
    for line in profile.lines.each(profile.files):
        timer_frames = frames[contexts[line.path]]
        timers = [names.timers[frame] for frame in timer_frames]
        unwound = [UNWIND + names.timers[f] for f in frames[line.path][len(timer_frames) : -1]]
        if line.sampled:
            unwound = [frame for frame in unwound if frame != UNWIND + OUTER_FRAMES.name]
            shares.append(_sample_shares(line, timers, unwound, names, depth))
        elif line.line and CALL_SITES in profile.metadata:
            shares.append(_site_shares(line, names.functions[frames[line.path][-2]].name, names))
        else:
            shares.append([])
    return profile.line_rows.whole().shared_out(shares)


def to_timers(profile: Profile) -> Timers:
    names = _Names(profile.functions)
    if profile.depth is None:
        rows = _as_they_are(profile, names)
    else:
        contexts = _contexts(profile)
        parts = (_timer_rows, _sample_rows)
        rows = Rows.joined(part(profile, contexts, names, profile.depth) for part in parts)
    metrics = [metric.name for metric in profile.metrics]
    units = file_units(metrics)
    return Timers(
        metrics=metrics,
        threads=profile.threads,
        names=[name for name, _ in names],
        groups=[group for _, group in names],
        rows=replace(rows, exclusive=rows.exclusive * units, inclusive=rows.inclusive * units),
        events=NamedEvents.spelled(profile.events, profile.event_rows.whole()),
        metadata=profile.metadata,
    )
