"""TAU's rows as a profile.

Call paths, call sites and samples are extra rows beside the flat ones, and must not be added to
them. The time of a timer's samples moves from the timer to the functions that were sampled, as in
our own profiles. Samples inside MPI stay MPI's time.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from taucmd.data.columns import Floats, Ints
from taucmd.data.functions import FunctionTable
from taucmd.data.lines import Line, Lines
from taucmd.data.numbering import Numbering
from taucmd.data.paths import MAX_FRAMES, PathTable
from taucmd.data.profile import Profile
from taucmd.data.rows import Rows
from taucmd.data.summaries import with_stated_extremes
from taucmd.data.table import Table
from taucmd.errors import TauError
from taucmd.formats.spelling.crashes import crashes_in
from taucmd.formats.spelling.functions import frames_of, parse_sampled, parse_timer
from taucmd.formats.spelling.metrics import metric_named
from taucmd.formats.timers import CALL_SITE, CONTEXT, SAMPLE, UNWIND, Timers, file_units

_EXTRA = (SAMPLE, UNWIND, CONTEXT, CALL_SITE, "[SUMMARY] ")


@dataclass(frozen=True)
class _Sample:
    timer: int
    timer_path: int  # -1 if it has no row of its own
    stack: list[int]  # below the timer, outermost first
    file: str
    line: int


class _Names:
    """Sorts row names into functions, paths and samples."""

    def __init__(self, timers: Timers) -> None:
        self.functions, self.paths = FunctionTable(), PathTable()
        self.frames = [frames_of(name) for name in timers.names]
        if max(map(len, self.frames), default=0) > MAX_FRAMES:
            raise TauError(f"a call path has more than {MAX_FRAMES} frames, the limit.")
        plain = [
            "TAU_PARAM" not in groups and not any(frame.startswith(_EXTRA) for frame in frames)
            for frames, groups in zip(self.frames, timers.groups, strict=True)
        ]
        self.flat = np.full(len(plain), -1, np.int32)
        self.tree = self.flat.copy()
        for row, frames in enumerate(self.frames):
            if plain[row] and len(frames) == 1:
                self.flat[row] = self.functions.add(parse_timer(frames[0], timers.groups[row]))
        chains = {r: self.timers(f) for r, f in enumerate(self.frames) if plain[r] and f[1:]}
        # A function that nothing calls is a root, and its flat row is its path's.
        roots = {chain[0] for chain in chains.values()} - {
            f for c in chains.values() for f in c[1:]
        }
        chains |= {row: (f,) for row, f in enumerate(self.flat.tolist()) if f in roots}
        for row, chain in chains.items():
            self.tree[row] = self.paths.extend(-1, chain)
        self._ending_in = defaultdict(set)
        for row, chain in chains.items():
            self._ending_in[chain[-1]].add((chain, int(self.tree[row])))

    def timers(self, frames: list[str]) -> tuple[int, ...]:
        return tuple(self.functions.add(parse_timer(frame)) for frame in frames)

    def _path_of(self, chain: tuple[int, ...]) -> int:
        found = [p for whole, p in self._ending_in[chain[-1]] if whole[-len(chain) :] == chain]
        return found[0] if len(found) == 1 else -1

    def sample(self, frames: list[str]) -> _Sample | None:
        at = next((i for i, frame in enumerate(frames) if frame.startswith(CONTEXT)), None)
        if at is None or not frames[-1].startswith(SAMPLE):
            return None
        chain = self.timers(frames[:at] or [frames[at].removeprefix(CONTEXT)])
        if (timer := self.functions.functions[chain[-1]]).is_mpi:
            return None
        found = [parse_sampled(f) for f in frames[at:] if f.startswith((UNWIND, SAMPLE))]
        names = [function.name for function in found]
        # TAU unwinds to the start of the program, past the timer.
        start = names.index(timer.name) + 1 if timer.name in names else 0
        start = start or (names.index("main") if "main" in names else 0)
        stack = [self.functions.add(function._replace(line=0)) for function in found[start:]]
        return _Sample(chain[-1], self._path_of(chain), stack, found[-1].file, found[-1].line)


class _Changes:
    """Rows to add to a table."""

    def __init__(self, metrics: int) -> None:
        self._metrics = metrics
        self._rows: list[list[float]] = []

    def add(
        self, thread: int, item: int, exclusive: Floats, inclusive: Floats, calls: float = 0
    ) -> None:
        pairs = np.column_stack([exclusive, inclusive]).ravel().tolist()
        self._rows.append([thread, item, calls, 0, *pairs])

    def applied_to(self, rows: Rows) -> Rows:
        if not self._rows:
            return rows
        changed = Rows.joined([rows, Rows.of(self._rows, self._metrics)]).coalesced()
        return replace(changed, exclusive=np.maximum(changed.exclusive, 0))


class _Mover:
    def __init__(self, names: _Names, rows: Rows, metrics: int) -> None:
        self._names, self._rows = names, rows
        self.flat, self.tree, self.line_rows = (_Changes(metrics) for _ in range(3))
        self.lines: Numbering[Line] = Numbering()

    def _rows_of(self, items: list[int]) -> list[tuple[int, int, int]]:
        rows = np.flatnonzero(np.isin(self._rows.item, items)) if items else np.zeros(0, int)
        columns = (rows, self._rows.thread[rows], self._rows.item[rows])
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def _starting_with(self, prefix: str) -> list[int]:
        rows = enumerate(self._names.frames)
        return [row for row, frames in rows if len(frames) == 1 and frames[0].startswith(prefix)]

    def _move(self, thread: int, sample: _Sample, value: Floats, count: float) -> None:
        nothing, leaf = value * 0, (sample.timer, *sample.stack)[-1]
        self.flat.add(thread, sample.timer, -value, nothing)
        self.flat.add(thread, leaf, value, nothing)
        for function in set(sample.stack) - {sample.timer}:
            self.flat.add(thread, function, nothing, value)
        if (path := sample.timer_path) >= 0:
            self.tree.add(thread, path, -value, nothing)
            for function in sample.stack:
                path = self._names.paths[path, function]
                self.tree.add(thread, path, nothing, value)
            self.tree.add(thread, path, value, nothing)
        line = self.lines[Line(path, leaf, sample.file, sample.line, True)]
        self.line_rows.add(thread, line, value, value, count)

    def move_samples(self) -> None:
        names, exclusive = self._names, self._rows.exclusive
        samples = {row: s for row, frames in enumerate(names.frames) if (s := names.sample(frames))}
        if not any(frames[-1].startswith(SAMPLE) for frames in names.frames if frames[1:]):
            self._move_samples_without_paths()
            return
        timers = {sample.timer for sample in samples.values()}
        own = self._rows_of([row for row, f in enumerate(names.flat.tolist()) if f in timers])
        available = {(thread, int(names.flat[item])): exclusive[row] for row, thread, item in own}
        sampled: defaultdict[tuple[int, int], Floats] = defaultdict(lambda: exclusive[0] * 0)
        rows = self._rows_of(list(samples))
        for row, thread, item in rows:
            sampled[thread, samples[item].timer] += exclusive[row]
        for row, thread, item in rows:
            # Samples are an estimate, and can add up to more than their timer has.
            key = thread, samples[item].timer
            scale = np.minimum(1, available.get(key, 0) / np.maximum(sampled[key], 1e-300))
            self._move(thread, samples[item], exclusive[row] * scale, self._rows.calls[row])

    def _move_samples_without_paths(self) -> None:
        names, rows = self._names, self._rows
        for row, thread, item in self._rows_of(self._starting_with(CONTEXT)):
            [timer] = names.timers([names.frames[item][0].removeprefix(CONTEXT)])
            self.flat.add(thread, timer, -rows.inclusive[row], rows.inclusive[row] * 0)
        timed = set(names.flat.tolist())
        for row, thread, item in self._rows_of(self._starting_with(SAMPLE)):
            found, value = parse_sampled(names.frames[item][0]), rows.exclusive[row]
            function = names.functions.add(found._replace(line=0))
            self.flat.add(thread, function, value, value * (function not in timed))
            line = self.lines[Line(-1, function, found.file, found.line, True)]
            self.line_rows.add(thread, line, value, value, rows.calls[row])

    def add_call_sites(self) -> None:
        names, rows = self._names, self._rows
        by_name = {function.name: f for f, function in enumerate(names.functions.functions)}
        for row, thread, item in self._rows_of(self._starting_with(CALL_SITE)):
            callee, _, site = names.frames[item][0].removeprefix(CALL_SITE).partition(" [@] ")
            if site and (function := by_name.get(parse_timer(callee).name)) is not None:
                at = parse_timer(site)
                line = self.lines[Line(-1, function, at.file, at.line, False)]
                self.line_rows.add(
                    thread, line, rows.exclusive[row], rows.inclusive[row], rows.calls[row]
                )


def _in_order(timers: Timers) -> Timers:
    order: Ints = np.lexsort(timers.threads.T[::-1])
    if (np.diff(order) > 0).all():
        return timers
    position, events = np.argsort(order).astype(np.int32), timers.events
    return replace(
        timers,
        threads=timers.threads[order],
        rows=replace(timers.rows, thread=position[timers.rows.thread]),
        events=replace(events, thread=position[events.thread]),
        metadata=timers.metadata.of_threads(order),
    )


def from_timers(timers: Timers) -> Profile:
    """Takes over the arrays of `timers`, which can be hundreds of megabytes."""
    timers = _in_order(timers)
    rows, names, spread = timers.rows, _Names(timers), None
    for column in (rows.exclusive, rows.inclusive):
        column /= file_units(timers.metrics)
    if timers.summarized:
        spread = rows.where(rows.thread > 0).renumbered(names.flat)
        spread, rows = replace(spread, thread=spread.thread - 1), rows.where(rows.thread == 0)
    mover = _Mover(names, rows, len(timers.metrics))
    mover.move_samples()
    mover.add_call_sites()
    flat = mover.flat.applied_to(rows.renumbered(names.flat))
    if not len(flat):
        raise TauError("the profile has no timers: its program measured nothing.")
    events, event_rows = replace(
        timers.events,
        names=[" ".join(name.split()) for name in timers.events.names],
        values=np.nan_to_num(timers.events.values, posinf=0, neginf=0),
    ).typed()
    lines, files = Lines.of(mover.lines)
    profile = Profile(
        metrics=[metric_named(name) for name in timers.metrics],
        threads=timers.threads,
        metadata=timers.metadata,
        functions=names.functions.functions,
        flat=Table.of(flat),
        tree=Table.of(mover.tree.applied_to(rows.renumbered(names.tree))),
        paths=names.paths.finish(),
        files=files,
        lines=lines,
        line_rows=Table.of(mover.line_rows.applied_to(rows.where(slice(0)))),
        shared_work=[],
        work_rows=Table.of(rows.where(slice(0))),
        events=events,
        event_rows=Table.of(event_rows),
        crashes=crashes_in(timers.metadata),
        notes=timers.notes,
        summarized=timers.summarized,
    )
    return profile if spread is None else with_stated_extremes(profile, spread)
