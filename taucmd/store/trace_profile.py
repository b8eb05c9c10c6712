"""The profile that a trace adds up to."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

import numpy as np

from taucmd.data import intervals
from taucmd.data.columns import Flags, Floats, Ints, sum_by
from taucmd.data.events import NO_PEER, Event, EventRows
from taucmd.data.numbering import Numbering
from taucmd.data.paths import Paths
from taucmd.data.profile import Profile
from taucmd.data.rows import Rows
from taucmd.data.summaries import Summaries
from taucmd.data.table import Table
from taucmd.data.trace.blocks import ENTER, RECEIVE, SEND, VALUE
from taucmd.data.trace.states import Spans, spans
from taucmd.data.trace.trace import Trace
from taucmd.event_kinds import EventKind


def _noted(thread: int, item: Ints | int, peer: Ints | int, values: Floats) -> EventRows:
    ones = np.ones(len(values), np.int32)
    columns = np.column_stack([ones, values, values, values, values * values])
    return EventRows.of(thread * ones, item * ones, peer * ones, columns).coalesced()


def _is_inside(times: Ints, wanted: Ints) -> Flags:
    return intervals.overlaps(times, times + 1, wanted) > 0


def _events(
    part: Spans, of_values: Ints, events: Numbering[Event], wanted: Ints
) -> Iterable[EventRows]:
    block = part.block
    rows = np.flatnonzero(block.kind == VALUE)
    is_kept = _is_inside(block.time[rows], wanted)
    yield _noted(part.thread, of_values[block.item[rows[is_kept]]], NO_PEER, block.values[is_kept])
    transfers = block.transfers[_is_inside(block.transfers["begin"], wanted)]
    for side, kind in ((SEND, EventKind.SENT), (RECEIVE, EventKind.RECEIVED)):
        messages = transfers[transfers["kind"] == side]
        sizes, peers = messages["bytes"].astype(np.float64), messages["peer"]
        yield _noted(part.thread, events[Event(kind)], NO_PEER, sizes)
        by_peer = events[Event(kind, by_peer=True)]
        yield _noted(part.thread, by_peer, peers[peers >= 0], sizes[peers >= 0])


def _tree(thread: int, paths: Paths, calls: Floats, seconds: Floats) -> Rows:
    has_parent = paths.parent >= 0
    child_calls = sum_by(paths.parent[has_parent], calls[has_parent], len(paths))
    table = np.column_stack([calls, child_calls, seconds, paths.forest.summed_up(seconds)])
    used = np.flatnonzero(table.any(axis=1))
    return Rows.of(np.column_stack([np.full(len(used), thread), used, table[used]]))


def profile_of(trace: Trace, only: Ints | None = None) -> Profile:
    """Of its timers and events, in all its time or `only` in some intervals. Samples and the lines
    of calls are left out."""
    wanted = intervals.between(0, intervals.FOREVER) if only is None else only
    paths, trees, event_rows = trace.profile.paths, [], list[EventRows]()
    events: Numbering[Event] = Numbering()
    of_values = np.array([events[event] for event in trace.events], np.int32)
    for thread, parts in groupby(spans(trace.each_block("Adding up")), lambda part: part.thread):
        calls, seconds = np.zeros((2, len(paths)))
        for part in parts:
            block = part.block
            is_call = (block.kind == ENTER) & _is_inside(block.time, wanted)
            calls += np.bincount(block.item[is_call], minlength=len(paths))
            lengths = intervals.overlaps(part.start, block.time, wanted)
            seconds += sum_by(part.path, lengths / 1e9, len(paths))
            event_rows += _events(part, of_values, events, wanted)
        trees.append(_tree(thread, paths, calls, seconds))
    tree = Rows.joined(trees)
    return replace(
        trace.profile,
        tree=Table.of(tree),
        flat=Table.of(paths.flattened(tree)),
        events=list(events),
        event_rows=Table.of(EventRows.joined(event_rows).coalesced()),
        summarizer=Summaries,
        is_partial=only is not None,
    )
