"""Who sends what to whom."""

import re
from dataclasses import dataclass

import numpy as np

from taucmd.data.profile import Profile
from taucmd.data.rows import sum_by

_SENT_TO = re.compile(r"Message size (?:sent to|fetched from) node (\d{1,9})")
SENT = "Message size sent to all nodes"


@dataclass(frozen=True)
class Traffic:
    sender: int
    receiver: int
    messages: int
    bytes: float


def matrix(profile: Profile) -> list[Traffic]:
    events = profile.events
    peers = np.array([int(m[1]) if (m := _SENT_TO.fullmatch(n)) else -1 for n in events.names], int)
    rows = np.flatnonzero(peers[events.item] >= 0)
    ends = np.column_stack([profile.threads[events.thread[rows], 0], peers[events.item[rows]]])
    fetched = np.array([" fetched " in name for name in events.names], bool)[events.item[rows]]
    ends[fetched] = ends[fetched, ::-1]
    pairs, group = np.unique(ends, axis=0, return_inverse=True)
    counts, means = events.values[rows, 0], events.values[rows, 3]
    messages, sizes = (
        sum_by(group.ravel(), v, len(pairs)).round() for v in (counts, counts * means)
    )
    columns = (*pairs.T.tolist(), messages.astype(int).tolist(), sizes.tolist())
    return [Traffic(*values) for values in zip(*columns, strict=True)]
