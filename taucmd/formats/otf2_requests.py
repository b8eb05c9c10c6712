"""Numbers the requests of nonblocking messages, which OTF2 has a record for at both ends.

A trace keeps no request handles. A send is paired with the SEND_DONE that has the same message, and
a receive with the call that was entered at the time when it was posted. A message that lacks one of
its ends gets no number. Any thread of a process may complete a request, so the numbers are those of
the process.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from taucmd.data.columns import Ints
from taucmd.data.numbering import numbered
from taucmd.data.trace.blocks import ENTER, RECEIVE, SEND, SEND_DONE, Block, Transfers
from taucmd.data.trace.trace import Trace

NONE = -1

_STARTS_SEND = re.compile(r"MPI_(I[bsr]?send|Start)")
_POSTS_RECEIVE = re.compile(r"MPI_(Im?recv|Start)")
_COMPLETES = re.compile(r"MPI_(Wait|Test)")


@dataclass(frozen=True)
class OfBlock:
    of_transfers: Ints  # a request for each transfer, or NONE
    posted: Ints  # the receives that this block's calls posted
    posting_events: Ints  # for each of those, the index of its call's ENTER

    def posted_by_event(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for event, request in zip(self.posting_events.tolist(), self.posted.tolist(), strict=True):
            found[event].append(request)
        return found


@dataclass(frozen=True)
class _Calls:
    """For each call path, whether it ends in such a call."""

    starts_send: Ints
    posts_receive: Ints
    completes: Ints


def _paths_ending_in(trace: Trace, names: re.Pattern[str]) -> Ints:
    matches = np.array([bool(names.match(function.name)) for function in trace.profile.functions])
    return np.asarray(matches[trace.profile.paths.function])


def _pair_sends(transfers: Transfers, sends: Ints, done: Ints) -> tuple[Ints, Ints]:
    """The rows of the sends that completed and, in the same order, those of their completions.
    Messages that were never received have no id; those that look alike are paired in turn."""
    rows = np.concatenate([sends, done])
    message, _ = numbered(*(transfers[key][rows] for key in ("id", "peer", "tag", "communicator")))
    side = 2 * message + (transfers["kind"][rows] == SEND_DONE)
    order = np.lexsort((transfers["end"][rows], side))
    turn = np.empty(len(rows), np.int64)
    turn[order] = np.arange(len(rows)) - np.searchsorted(side[order], side[order])
    started, completed = np.split(numbered(message, turn)[0], [len(sends)])
    _, first, second = np.intersect1d(started, completed, return_indices=True)
    return sends[first], done[second]


def _posting_events(block: Block, calls: _Calls) -> Ints:
    enters = np.flatnonzero(block.kind == ENTER)
    return np.asarray(enters[calls.posts_receive[block.item[enters]]])


def _of_process(trace: Trace, threads: list[int], calls: _Calls) -> Iterator[OfBlock]:
    block_transfers, block_posts, block_times = [], [], []
    for block in (block for thread in threads for block in trace.blocks(thread)):
        block_transfers.append(block.transfers)
        block_posts.append(_posting_events(block, calls))
        block_times.append(block.time[block_posts[-1]])
    if not block_transfers:
        return
    transfers, post_times = np.concatenate(block_transfers), np.concatenate(block_times)
    kind, path = transfers["kind"], transfers["path"]
    has_peer = np.isin(transfers["peer"], trace.profile.threads[:, 0])

    # A request's number is the row of its send or its receive.
    requests = np.full(len(transfers), NONE)
    sends, done = _pair_sends(
        transfers,
        np.flatnonzero((kind == SEND) & calls.starts_send[path] & has_peer),
        np.flatnonzero(kind == SEND_DONE),
    )
    requests[sends] = requests[done] = sends
    was_posted = np.isin(transfers["posted"], post_times)
    receives = np.flatnonzero((kind == RECEIVE) & calls.completes[path] & was_posted & has_peer)
    requests[receives] = receives

    by_time = np.argsort(post_times, kind="stable")
    posts = by_time[np.searchsorted(post_times[by_time], transfers["posted"][receives])]
    first_row = first_post = 0
    for rows, events in zip(block_transfers, block_posts, strict=True):
        here = (posts >= first_post) & (posts < first_post + len(events))
        own_requests = requests[first_row : first_row + len(rows)]
        yield OfBlock(own_requests, receives[here], events[posts[here] - first_post])
        first_row += len(rows)
        first_post += len(events)


def of_each_block(trace: Trace) -> Iterator[OfBlock]:
    """In the order of `Trace.each_block`. One process's messages are in memory at a time."""
    calls = _Calls(
        *(_paths_ending_in(trace, names) for names in (_STARTS_SEND, _POSTS_RECEIVE, _COMPLETES))
    )
    processes = trace.profile.threads[:, :2].tolist()
    for _, threads in groupby(range(len(processes)), key=processes.__getitem__):
        yield from _of_process(trace, list(threads), calls)
