"""Wait states in a trace: when a rank sat in MPI only because another had not come yet."""

from dataclasses import dataclass

import numpy as np

from taucmd.data.rows import Ints
from taucmd.data.trace import matching
from taucmd.data.trace.blocks import COLLECTIVE, SEND_DONE, Transfers
from taucmd.store.trace_file import Trace

KINDS = ("late sender", "late receiver", "collective")
_FROM_ROOT = ("MPI_Bcast", "MPI_Scatter")


@dataclass(frozen=True)
class Waits:
    """One for each call that waited, sorted by thread and time. None overlap in a thread."""

    thread: Ints
    start: Ints
    end: Ints  # when `cause` came
    kind: Ints
    path: Ints
    cause: Ints  # a thread


# Rows of the calls that may have waited, rows of what they waited for, and when that came.
_Pairs = tuple[Ints, Ints, Ints]


def _message_pairs(transfers: Transfers) -> tuple[_Pairs, _Pairs]:
    sends, receives = matching.messages(transfers)
    receive_of = np.full(len(transfers), -1)
    receive_of[transfers["id"][receives]] = receives
    done = np.flatnonzero((transfers["kind"] == SEND_DONE) & (transfers["id"] >= 0))
    done = done[receive_of[transfers["id"][done]] >= 0]
    senders = np.concatenate([sends, done])
    awaited = receive_of[transfers["id"][senders]]
    return (receives, sends, transfers["begin"][sends]), (
        senders,
        awaited,
        transfers["posted"][awaited],
    )


def _collective_pairs(trace: Trace, transfers: Transfers, threads: Ints) -> _Pairs:
    """All wait for the last to come, but in a broadcast or a scatter for the root."""
    rows = np.flatnonzero((transfers["kind"] == COLLECTIVE) & (transfers["id"] >= 0))
    parts, profile = transfers[rows], trace.profile
    from_root = np.array([function.name.startswith(_FROM_ROOT) for function in profile.functions])
    is_root = parts["peer"] == profile.threads[threads[rows], 0]
    order = np.lexsort((parts["begin"], is_root & from_root[profile.paths.function[parts["path"]]]))
    awaited = np.zeros(len(transfers), np.int64)
    awaited[parts["id"][order]] = rows[order]  # The last to be written stays.
    return rows, awaited[parts["id"]], transfers["begin"][awaited[parts["id"]]]


def find_waits(trace: Trace, transfers: Transfers, threads: Ints) -> Waits:
    pairs = (*_message_pairs(transfers), _collective_pairs(trace, transfers, threads))
    kind = np.repeat(np.arange(len(pairs)), [len(rows) for rows, _, _ in pairs])
    rows, awaited, came = (np.concatenate(column) for column in zip(*pairs, strict=True))
    start, thread = transfers["begin"][rows], threads[rows]
    # A call that ended before the other came did not need it: its message was buffered.
    waited = np.flatnonzero(
        (start < came) & (came <= transfers["end"][rows]) & (thread != threads[awaited])
    )
    waited = waited[np.lexsort((came[waited], start[waited], thread[waited]))]
    # A call that waits for several messages waits as long as for the last.
    is_last = np.ones(len(waited), bool)
    is_last[:-1] = (np.diff(thread[waited]) != 0) | (np.diff(start[waited]) != 0)
    kept = waited[is_last]
    return Waits(
        thread[kept],
        start[kept],
        came[kept],
        kind[kept],
        transfers["path"][rows[kept]],
        threads[awaited[kept]],
    )
