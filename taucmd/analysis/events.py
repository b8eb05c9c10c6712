"""Events over all threads."""

import math
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from taucmd.data.events import Event, EventRows
from taucmd.data.metadata import HOST
from taucmd.data.profile import Profile
from taucmd.event_kinds import EventKind
from taucmd.formats.spelling.events import name_of


class Statistics(NamedTuple):
    count: int  # type: ignore[assignment]
    total: float
    mean: float
    min: float
    max: float
    stddev: float | None  # None where the squares overflow


class Named(NamedTuple):
    """An event for one peer, or for none, as it is listed."""

    name: str
    item: int
    peer: int
    statistics: Statistics


@np.errstate(over="ignore", invalid="ignore")
def _statistics(rows: EventRows) -> Iterator[Statistics]:
    variances = (rows.squares / rows.count - rows.mean**2).tolist()
    table = np.nan_to_num(
        np.column_stack([rows.count * rows.mean, rows.mean, rows.least, rows.most])
    )
    deviations = [math.sqrt(max(each, 0)) if math.isfinite(each) else None for each in variances]
    return map(Statistics, map(int, rows.count.tolist()), *table.T.tolist(), deviations)


def totals(profile: Profile, kinds: Container[EventKind]) -> dict[Event, Statistics]:
    """Those that are split by peer are left out."""
    wanted = np.array([each.kind in kinds and not each.by_peer for each in profile.events], bool)
    rows = profile.summaries.events.where(wanted[profile.summaries.events.item])
    return dict(zip((profile.events[item] for item in rows.item), _statistics(rows), strict=True))


def listed(profile: Profile) -> list[Named]:
    """All of them, by name."""
    is_split = np.array([event.by_peer for event in profile.events], bool)
    whole, split = profile.summaries.events, profile.event_rows.of_items(is_split)
    split = replace(split, thread=np.zeros_like(split.thread)).coalesced()
    rows = EventRows.joined([whole.where(~is_split[whole.item]), split])
    found = zip(rows.item.tolist(), rows.peer.tolist(), _statistics(rows), strict=True)
    named = (Named(name_of(profile.events[each[0]], each[1]), *each) for each in found)
    return sorted(named, key=lambda each: each.name)


def by_process(
    profile: Profile, event: Event, total: bool = False
) -> dict[tuple[str, int, int], float]:
    """An event's maximum, or its total, for each host, rank and context that has it."""
    if event not in profile.events:
        return {}
    rows = profile.event_rows.of_items(np.array([each == event for each in profile.events]))
    rows = rows.where(np.argsort(rows.thread, kind="stable"))
    (numbers, hosts), found = profile.metadata.texts(HOST), dict[tuple[str, int, int], float]()
    for host, (rank, context, _), value in zip(
        numbers[rows.thread].tolist(),
        profile.threads[rows.thread].tolist(),
        (rows.count * rows.mean if total else rows.most).tolist(),
        strict=True,
    ):
        key = hosts[host], rank, context
        found[key] = found.get(key, 0) + value if total else max(found.get(key, 0), value)
    return found
