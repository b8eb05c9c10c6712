"""A page's messages, events, placement and optional views."""

from dataclasses import asdict
from typing import Any

import numpy as np

from taucmd.analysis import events, mpi
from taucmd.analysis.placement import Placements
from taucmd.data import cpu_lists
from taucmd.data.columns import Floats, Ints, sum_by
from taucmd.data.events import EventRows
from taucmd.data.numbering import numbered
from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.report import views
from taucmd.report.page.cells import rounded
from taucmd.report.page.over_time import OverTime
from taucmd.report.page.rank_rows import RankRows
from taucmd.report.query import Query
from taucmd.report.views import matrix

_MOST_IN_MATRIX = 64  # ranks a side; past that, neighbours share a cell
_MOST_TABLE_ROWS = 1000
_MOST_EVENT_CELLS = 20_000
_MOST_OVER_TIME = 10_000  # cells of the messages, and of the events


def _counts(item: Ints, bins: Ints, counts: Floats | Ints, totals: Floats) -> dict[str, Any]:
    return {
        "item": item.tolist(),
        "bin": bins.tolist(),
        "count": np.round(counts).astype(np.int64).tolist(),
        "total": rounded(totals),
    }


def _messages_over_time(
    result: Result, pairs: list[mpi.Pair], time: OverTime
) -> dict[str, Any] | None:
    """None if there are too many, or if some threads were not read."""
    profile = result.require_profile()
    if result.trace and not len(mpi.matrix(profile)):
        by_bin = mpi.traced_between(result.trace, time.edges)
    elif time.weights.all():
        by_bin = [mpi.counted_in(profile, events) for events in time.events]
    else:
        return None
    if len(found := mpi.Traffic.joined(by_bin)) > _MOST_OVER_TIME:
        return None
    numbers = {pair[:2]: number for number, pair in enumerate(pairs)}
    items = np.array([numbers.get(pair[:2], -1) for pair in found.pairs()], np.int64)
    bins, is_shown = np.repeat(np.arange(len(by_bin)), [*map(len, by_bin)]), items >= 0
    return _counts(items[is_shown], bins[is_shown], found.messages[is_shown], found.bytes[is_shown])


def messages(result: Result, rows: RankRows, time: OverTime | None) -> dict[str, Any]:
    profile = result.require_profile()
    if not len(traffic := mpi.traffic_of(result)):
        return {"note": matrix.why_none(profile), "cells": [], "pairs": [], "overTime": None}
    count = int(max(traffic.sender.max(), traffic.receiver.max(), profile.ranks.max())) + 1
    step = -(-count // _MOST_IN_MATRIX)
    cells = mpi.by_pair(
        traffic.sender // step, traffic.receiver // step, traffic.messages, traffic.bytes
    )
    pairs = traffic.where(np.argsort(-traffic.bytes, kind="stable")[:_MOST_TABLE_ROWS]).pairs()
    first_threads = np.searchsorted(profile.rank_of, np.arange(len(profile.ranks)))
    row_of = dict(zip(profile.ranks.tolist(), rows.of_thread[first_threads].tolist(), strict=True))
    left_out = len(traffic) - len(pairs)
    return {
        "ranks": count,
        "ranksInCell": step,
        "cells": [pair._asdict() for pair in cells.pairs()],
        "pairs": [
            {**pair._asdict(), "rows": [row_of.get(rank, -1) for rank in pair[:2]]}
            for pair in pairs
        ],
        "leftOut": left_out,
        "overTime": _messages_over_time(result, pairs, time) if time and not left_out else None,
    }


def _events_over_time(found: list[events.Named], rows: RankRows, time: OverTime) -> dict[str, Any]:
    """Of as many of the first as fit."""
    numbers = {(each.item, each.peer): number for number, each in enumerate(found)}
    values = EventRows.joined(time.events)
    bins = np.repeat(np.arange(len(time.events)), [*map(len, time.events)])
    keys = zip(values.item.tolist(), values.peer.tolist(), strict=True)
    items = np.array([numbers.get(key, len(found)) for key in keys], np.int64)
    cells, firsts = numbered(items, rows.of_thread[values.thread], bins)
    weighted = values.count * time.weights[values.thread]
    counts, totals = (
        sum_by(cells, each, len(firsts)) for each in (weighted, weighted * values.mean)
    )
    fitting = int(items[firsts[_MOST_OVER_TIME:]].min(initial=len(found)))
    kept = firsts[is_kept := items[firsts] < fitting]
    return {
        **_counts(items[kept], bins[kept], counts[is_kept], totals[is_kept]),
        "row": rows.of_thread[values.thread[kept]].tolist(),
        "leftOut": len(found) - fitting,
    }


@np.errstate(over="ignore", invalid="ignore")
def user_events(profile: Profile, rows: RankRows, time: OverTime | None) -> dict[str, Any]:
    """Those without a calling context come first."""
    listed = sorted(events.listed(profile), key=lambda each: bool(profile.events[each.item].path))
    found = listed[: min(_MOST_TABLE_ROWS, _MOST_EVENT_CELLS // len(rows))]
    items, peers = np.array([(each.item, each.peer) for each in found], int).reshape(-1, 2).T
    values = profile.event_rows.of_items(np.isin(np.arange(len(profile.events)), items))
    numbers, firsts = numbered(
        np.concatenate([items, values.item]), np.concatenate([peers, values.peer])
    )
    cells = numbers[len(found) :] * len(rows) + rows.of_thread[values.thread]
    counts, totals = (
        sum_by(cells, each, len(firsts) * len(rows)).reshape(-1, len(rows))
        for each in (values.count, values.count * values.mean)
    )
    entries = [
        {
            "name": event.name,
            "least": event.statistics.min,
            "most": event.statistics.max,
            "counts": np.round(counts[number]).tolist(),
            "totals": rounded(totals[number]),
        }
        for number, event in zip(numbers.tolist(), found, strict=False)
    ]
    return {
        "entries": entries,
        "leftOut": len(listed) - len(found),
        "overTime": time and _events_over_time(found, rows, time),
    }


def placement(profile: Profile, rows: RankRows) -> dict[str, Any]:
    """Of a large run, the threads that waited longest for a core."""
    placements = Placements(profile)
    known = placements.known
    shown = np.sort(known[np.argsort(-placements.waiting[known], kind="stable")[:_MOST_TABLE_ROWS]])
    entries = [
        {
            **asdict(each),
            "allowed": cpu_lists.text_of(each.allowed),
            "used": cpu_lists.text_of(each.used),
            "row": row,
        }
        for each, row in zip(placements.of(shown), rows.of_thread[shown].tolist(), strict=True)
    ]
    return {"entries": entries, "leftOut": len(known) - len(shown)}


def optional_views(result: Result, metric: int) -> list[dict[str, Any]]:
    """Those that have something to show."""
    profile, query, found = result.require_profile(), Query(metric, limit=_MOST_TABLE_ROWS), []
    for name in views.names():
        if (optional := views.named(name).on_page) and (tables := optional.tables(profile, query)):
            notes = optional.notes(profile, result.record)
            entries = [asdict(table) for table in tables]
            found.append({"name": name, "title": optional.title, "notes": notes, "tables": entries})
    return found
