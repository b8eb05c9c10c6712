"""The numbers behind the page's timeline. Their amount does not grow with the trace: a thread with
too many events is cut into equal slices of time, each with the function that has the most of it."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from taucmd.analysis.short_names import short_name
from taucmd.data.columns import Ints, sum_by
from taucmd.data.numbering import Numbering
from taucmd.data.paths import Paths
from taucmd.data.trace import matching
from taucmd.data.trace.blocks import LEAVE, RESUME, SAMPLE
from taucmd.data.trace.states import Spans, spans
from taucmd.data.trace.trace import Trace
from taucmd.report.page.items import MOST_NAME
from taucmd.report.query import Query
from taucmd.report.text import trace_shares

MAX_ROWS = 256
MAX_SPANS = 250_000  # shared among the rows
MAX_MESSAGES = 20_000
MAX_SHARES = 200
_SHORT_NAME, _MOST_FRAMES = 48, 4
_NOTHING = -1
_MOST = 0.75


class _Gaps:
    """Names one thread's time between two calls, or between a call's start and its end.

    A sample stands for the time around it. Most short gaps have no sample, and are put down to
    what the samples show of other gaps between the same two calls. Without such samples, a gap that
    ends in a call is at least known to be in the caller.
    """

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._votes: defaultdict[int, Counter[int]] = defaultdict(Counter)

    def _agreed(self, votes: Counter[int]) -> int:
        """The deepest path that holds most of the samples."""
        below: Counter[int] = Counter()
        for path, count in votes.items():
            while path >= 0:
                below[path] += count
                path = int(self._paths.parent[path])
        return max(path for path, count in below.items() if count >= _MOST * votes.total())

    def functions(self, part: Spans) -> Ints:
        block, path = part.block, part.path.copy()
        enters, is_timer = block.kind <= RESUME, block.kind <= LEAVE
        path[enters] = np.maximum(self._paths.parent[block.item[enters]], 0)
        if not len(samples := np.flatnonzero(block.kind == SAMPLE)) and not self._votes:
            return self._paths.function[path]
        # A gap is known by the timer events on its two sides. A block's ends are no such events.
        sides = np.concatenate([[0], (2 * block.item.astype(np.int64) + enters + 1)[is_timer], [0]])
        gap: Ints = np.cumsum(is_timer) - is_timer
        kind = sides[gap] << 32 | sides[gap + 1]
        for key, sampled in zip(kind[samples].tolist(), block.item[samples].tolist(), strict=True):
            self._votes[key][sampled] += 1
        keys = np.array(sorted(self._votes))
        agreed = np.array([self._agreed(self._votes[key]) for key in keys.tolist()])
        nearest = np.minimum(np.searchsorted(keys, kind), len(keys) - 1)
        path = np.where(keys[nearest] == kind, agreed[nearest], path)
        following = samples[samples + 1 < len(path)]
        path[following + 1] = block.item[following]
        path[samples] = block.item[samples]
        return self._paths.function[path]


class _Row:
    """Keeps exact spans while they are few enough, and slices all along."""

    def __init__(self, edges: Ints) -> None:
        self._edges, self._count = edges, 0
        self._exact: list[tuple[Ints, Ints]] = []
        self._longest, self._best = np.zeros(len(edges) - 1), np.full(len(edges) - 1, _NOTHING)
        self._end = 0

    def add(self, start: Ints, end: Ints, function: Ints) -> None:
        start, end = (np.clip(times, self._edges[0], self._edges[-1]) for times in (start, end))
        start, end, function = (column[end > start] for column in (start, end, function))
        if not len(start):
            return
        self._count, self._end = self._count + len(start), int(end[-1])
        self._exact += [(start, function)] * (self._count < len(self._edges))
        inner = self._edges[
            np.searchsorted(self._edges, start[0]) : np.searchsorted(self._edges, end[-1])
        ]
        cuts = np.sort(np.concatenate([start, inner]), kind="stable")
        slices = np.searchsorted(self._edges, cuts, "right") - 1
        keys = slices << 32 | function[np.searchsorted(start, cuts, "right") - 1]
        pairs, group = np.unique(keys, return_inverse=True)
        lengths = sum_by(group, np.diff(cuts, append=end[-1]).astype(np.float64), len(pairs))
        order = np.argsort(lengths, kind="stable")
        order = order[lengths[order] > self._longest[pairs[order] >> 32]]
        self._longest[pairs[order] >> 32] = lengths[order]  # The last to be written stays.
        self._best[pairs[order] >> 32] = pairs[order] & 0xFFFFFFFF

    def finish(self, names: Numbering[int]) -> dict[str, Any]:
        exact = self._count < len(self._edges)
        parts = self._exact if exact else [(self._edges[:-1], self._best)]
        closing = (np.array([self._end if exact else self._edges[-1]]), np.array([_NOTHING]))
        start, function = (np.concatenate(column) for column in zip(*parts, closing, strict=True))
        changes = np.diff(function, prepend=-2) != 0
        return {
            "exact": exact,
            "steps": np.diff(start[changes], prepend=0).tolist(),
            "functions": [f if f == _NOTHING else names[f] for f in function[changes].tolist()],
        }


def _messages(trace: Trace, shown: Ints, window: tuple[int, int]) -> dict[str, Any]:
    """Columns of some of them, and how many there are in all."""
    transfers, threads = trace, trace.transfer_threads()
    sends, receives = matching.messages(transfers)
    row = np.full(len(trace.profile.threads), -1)
    row[shown] = np.arange(len(shown))
    ends = (
        row[threads[sends]],
        transfers["begin"][sends],
        row[threads[receives]],
        transfers["end"][receives],
    )
    table = np.column_stack([*ends, transfers["bytes"][sends], transfers["tag"][sends]])
    table = table[(ends[0] >= 0) & (ends[2] >= 0) & (ends[3] >= window[0]) & (ends[1] <= window[1])]
    table = table[np.argsort(table[:, 1], kind="stable")]
    columns = table[:: -(-len(table) // MAX_MESSAGES) or 1].T.tolist()
    names = ("sender", "start", "receiver", "end", "bytes", "tag")
    return {**dict(zip(names, columns, strict=True)), "count": len(table)}


def _timeline(trace: Trace, rank: int | None, thread: int | None) -> dict[str, Any]:
    first, last = 0, trace.end
    if trace.intervals is not None:
        first, last = (min(int(each), trace.end) for each in trace.intervals.ravel()[[0, -1]])
    identities = trace.profile.threads
    chosen = np.flatnonzero(
        [rank in (None, r) and thread in (None, t) for r, _, t in identities.tolist()]
    )
    shown = chosen[:: -(-len(chosen) // MAX_ROWS)]
    edges = np.linspace(first, last, MAX_SPANS // len(shown) + 1).astype(np.int64)
    rows: defaultdict[int, _Row] = defaultdict(lambda: _Row(edges))
    gaps: defaultdict[int, _Gaps] = defaultdict(lambda: _Gaps(trace.profile.paths))
    for part in spans(trace.each_block("Drawing the timeline", shown.tolist(), False)):
        rows[part.thread].add(part.start, part.block.time, gaps[part.thread].functions(part))
    names: Numbering[int] = Numbering()
    plain = not identities[:, 1:].any()
    labels = (
        f"rank {identities[t, 0]}" + ("" if plain else f", {trace.profile.thread_title(t)}")
        for t in shown.tolist()
    )
    finished = [
        {"label": label, "rank": int(identities[t, 0]), **rows[t].finish(names)}
        for t, label in zip(shown.tolist(), labels, strict=True)
    ]
    functions = (trace.profile.functions[function] for function in names)
    return {
        "window": [first, last],
        "slice": int(edges[1] - edges[0]),
        "rows": finished,
        "threads": len(chosen),
        "functions": [
            {
                "name": short_name(f.name, MOST_NAME),
                "short": short_name(f.name, _SHORT_NAME),
                "group": f.group,
            }
            for f in functions
        ],
        "messages": _messages(trace, shown, (first, last)),
    }


def _shortened(share: dict[str, Any]) -> dict[str, Any]:
    path = [short_name(name, _SHORT_NAME) for name in share["path"][-_MOST_FRAMES:]]
    return {**share, "function": short_name(share["function"], MOST_NAME), "path": path}


def trace_document(trace: Trace, query: Query) -> dict[str, Any]:
    """Its times are nanoseconds, but for the seconds of its waits."""
    shares = trace_shares.document(trace, query, MAX_SHARES)
    return {
        **_timeline(trace, query.rank, query.thread),
        "waits": [*map(_shortened, shares["waits"])],
        "causes": [*map(_shortened, shares["causes"])],
        "criticalPath": [*map(_shortened, shares["critical_path"])],
        "criticalSeconds": float(trace.causes.critical_path.seconds.sum()),
        "aboutCriticalPath": trace_shares.CRITICAL_PATH,
        "caveat": trace_shares.caveat(trace.profile),
    }
