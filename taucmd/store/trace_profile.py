"""The profile that a trace adds up to."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from taucmd.data.paths import merged_by
from taucmd.data.profile import Events, Profile
from taucmd.data.rows import Rows, sum_by
from taucmd.data.trace.blocks import ENTER, RECEIVE, SEND, VALUE, Block
from taucmd.data.trace.states import spans
from taucmd.store.trace_file import Trace


def _values(trace: Trace, block: Block) -> list[tuple[str, np.typing.NDArray[np.float64]]]:
    items = block.item[block.kind == VALUE]
    found = [(trace.names[item], block.values[items == item]) for item in np.unique(items)]
    for kind, verb in ((SEND, "sent to"), (RECEIVE, "received from")):
        parts = block.transfers[block.transfers["kind"] == kind]
        sizes, name = parts["bytes"].astype(np.float64), f"Message size {verb}"
        found += [(f"{name} all nodes", sizes)] * bool(len(sizes))
        peers = np.unique(parts["peer"][parts["peer"] >= 0])
        found += ((f"{name} node {peer}", sizes[parts["peer"] == peer]) for peer in peers)
    return found


def profile_of(trace: Trace) -> Profile:
    """Of its timers and events; samples are left out."""
    paths, count = trace.profile.paths, len(trace.profile.paths)
    totals: defaultdict[int, np.typing.NDArray[np.float64]] = defaultdict(
        lambda: np.zeros((count, 4))
    )
    events = defaultdict(list)
    for part in spans(trace.each_block("Adding up")):
        block = part.block
        totals[part.thread][:, 0] += np.bincount(block.item[block.kind == ENTER], minlength=count)
        totals[part.thread][:, 2] += sum_by(part.path, (block.time - part.start) / 1e9, count)
        for name, v in _values(trace, block):
            events[part.thread, name].append((len(v), v.max(), v.min(), v.sum(), v @ v))
    parts = []
    for thread, table in totals.items():
        table[:, 3] = table[:, 2]
        for path in np.flatnonzero(paths.parent >= 0)[::-1].tolist():
            table[paths.parent[path], 1::2] += table[path, ::3]
        used = np.flatnonzero(table.any(axis=1))
        parts.append(Rows.of(np.column_stack([np.full(len(used), thread), used, table[used]])))
    rows = []
    for (thread, name), each in events.items():
        counts, most, least, sums, squares = zip(*each, strict=True)
        rows.append(
            (
                thread,
                name,
                (sum(counts), max(most), min(least), sum(sums) / sum(counts), sum(squares)),
            )
        )
    tree = Rows.joined(parts)
    flat = merged_by(paths, tree, paths.function.tolist())
    return replace(trace.profile, tree=tree, flat=flat, events=Events.of(rows))
