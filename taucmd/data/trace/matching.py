"""Which send a receive belongs to, and which calls make up one collective.

There can be many millions of transfers, so few of their fields are in memory at a time.
"""

import numpy as np

from taucmd.data.columns import Flags, Ints
from taucmd.data.numbering import combined, numbered, run_starts, spans_of, stable_order
from taucmd.data.trace.blocks import COLLECTIVE, RECEIVE, SEND, SEND_DONE, TransferColumns


def _narrow(values: Ints) -> Ints:
    """Of values from 0 up."""
    return values.astype(np.min_scalar_type(-int(values.max(initial=0)) - 1))


def rows_where(flags: Flags) -> Ints:
    return np.flatnonzero(flags).astype(np.min_scalar_type(-len(flags) - 1))


def _in_turn(rows: Ints, groups: Ints, times: Ints) -> Ints:
    """Those rows by group, and then by time. They nearly always come in the order of time."""
    rows = rows[stable_order(groups[rows])]
    groups, times = groups[rows], times[rows]
    if ((times[1:] < times[:-1]) & (groups[1:] == groups[:-1])).any():
        return rows[np.lexsort((times, groups))]
    return rows


def _message_pairs(transfers: TransferColumns, rank: Ints, context: Ints) -> tuple[Ints, Ints]:
    """MPI delivers a sender's messages with one tag in the order that the receives were posted."""
    kind, peer = transfers["kind"], transfers["peer"]
    is_send = kind == SEND
    ends = np.where(is_send, rank, peer), np.where(is_send, peer, rank)
    channel = _narrow(combined(*ends, context, transfers["communicator"], transfers["tag"]))
    posted = transfers["posted"]
    sends, receives = (
        _in_turn(rows_where((kind == side) & (peer >= 0)), channel, posted)
        for side in (SEND, RECEIVE)
    )
    del posted
    starts = [run_starts(channel[rows]) for rows in (sends, receives)]
    _, sent, received = np.intersect1d(
        channel[sends[starts[0]]], channel[receives[starts[1]]], True, return_indices=True
    )
    lengths = np.minimum(
        np.diff(starts[0], append=len(sends))[sent],
        np.diff(starts[1], append=len(receives))[received],
    )
    return (
        sends[spans_of(starts[0][sent], lengths)],
        receives[spans_of(starts[1][received], lengths)],
    )


def _sends_of(transfers: TransferColumns, rank: Ints, context: Ints) -> tuple[Ints, Ints]:
    """The rows where a nonblocking send was waited for, and the rows of those sends."""
    kind = transfers["kind"]
    done, sends = rows_where(kind == SEND_DONE), rows_where(kind == SEND)
    if not len(done) or not len(sends):
        return done[:0], sends[:0]
    request = combined(rank, context, transfers["id"])
    sends = sends[np.argsort(request[sends], kind="stable")]
    found = sends[np.searchsorted(request[sends], request[done], "right") - 1]
    is_same = request[found] == request[done]
    return done[is_same], found[is_same]


def _collectives(transfers: TransferColumns, rank: Ints, context: Ints) -> tuple[Ints, Ints]:
    """Their rows and ids. The ranks of a communicator call its collectives in the same order."""
    rows = rows_where(transfers["kind"] == COLLECTIVE)
    if not len(rows):
        return rows, rows
    communicator = combined(context[rows], transfers["communicator"][rows])
    caller = combined(communicator, rank[rows])
    order = _in_turn(np.arange(len(rows)), caller, transfers["begin"][rows])
    starts = run_starts(caller[order])
    turns = spans_of(np.zeros_like(starts), np.diff(starts, append=len(rows)))
    return rows[order], numbered(communicator[order], turns)[0]


def match(transfers: TransferColumns, thread: Ints, identities: Ints, clock: Ints) -> Ints:
    """An id for each transfer. `thread` has each one's; `identities` and `clock` are by thread."""
    rank, context = (_narrow(identities[:, column])[thread] for column in (0, 1))
    sends, receives = _message_pairs(transfers, rank, context)
    # On one clock, a receive that ends before its send begins had another: threads raced for it.
    left = transfers["begin"][sends]
    is_wrong = transfers["end"][receives] < left
    del left
    is_wrong[is_wrong] = clock[thread[sends[is_wrong]]] == clock[thread[receives[is_wrong]]]
    ids = np.full(len(thread), -1, np.min_scalar_type(-len(thread) - 1))
    ids[sends] = ids[receives] = np.where(is_wrong, -1, np.arange(len(sends), dtype=ids.dtype))
    done, started = _sends_of(transfers, rank, context)
    ids[done] = ids[started]
    rows, collectives = _collectives(transfers, rank, context)
    ids[rows] = collectives
    return ids


def messages(transfers: TransferColumns) -> tuple[Ints, Ints]:
    """The rows of the sends and, in the same order, of the receives of the matched messages."""
    kind, ids = transfers["kind"], transfers["id"]
    sends, receives = (rows_where((kind == side) & (ids >= 0)) for side in (SEND, RECEIVE))
    receive_of = np.full(int(ids.max(initial=-1)) + 1, -1, receives.dtype)
    receive_of[ids[receives]] = receives
    receives = receive_of[ids[sends]]
    return sends[receives >= 0], receives[receives >= 0]


def joins_all(transfers: TransferColumns) -> Ints:
    """The rows of the collectives that no rank can leave before all have entered."""
    return np.flatnonzero((transfers["kind"] == COLLECTIVE) & (transfers["tag"] == 1))
