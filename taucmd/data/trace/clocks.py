"""Bringing hosts' clocks together, from what the trace itself proves: a message arrives after it
left, and no rank leaves a barrier before all have entered. So ranks exchange nothing for us.

A clock that breaks no such rule is left alone. Any other gets the offset, and if need be the drift,
that leaves the most room. What a straight line cannot mend is mended by steps forward.
"""

from dataclasses import dataclass, field

import numpy as np

from taucmd.data.columns import Columns, Floats, Ints
from taucmd.data.numbering import stable_order
from taucmd.data.trace import matching
from taucmd.data.trace.blocks import TransferColumns

_MAX_DRIFT = 2e-3
_MAX_ROUNDS = 1000


@dataclass
class Correction:
    origin: int = 0
    offset: float = 0
    drift: float = 0
    step_times: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    steps: Ints = field(default_factory=lambda: np.zeros(1, np.int64))  # from 0, and never less

    def straight(self, times: Ints) -> Ints:
        return times + np.floor(self.offset + self.drift * (times - self.origin)).astype(np.int64)

    def __call__(self, times: Ints) -> Ints:
        if not (self.offset or self.drift or len(self.step_times)):
            return times
        return self.straight(times) + self.steps[np.searchsorted(self.step_times, times, "right")]


@dataclass(frozen=True)
class _Bounds:
    """At each time of a clock, the least or the most that may be added to it."""

    times: Floats
    amounts: Floats

    def without(self, drift: float) -> Floats:
        return self.amounts - drift * self.times


def _fit(least: _Bounds, most: _Bounds, origin: int) -> Correction:
    def room(drift: float) -> tuple[float, float]:
        return least.without(drift).max(initial=-np.inf), most.without(drift).min(initial=np.inf)

    low, high = room(0)
    if low <= 0 <= high:
        return Correction()
    if np.isinf(low) or np.isinf(high):
        return Correction(origin, high if np.isinf(low) else low)
    left, right = (-_MAX_DRIFT, _MAX_DRIFT) if low > high else (0.0, 0.0)
    for _ in range(60 if low > high else 0):  # The room is concave in the drift.
        first, second = (2 * left + right) / 3, (left + 2 * right) / 3
        is_better = np.subtract(*room(first)) < np.subtract(*room(second))
        left, right = (left, second) if is_better else (first, right)
    return Correction(origin, sum(room(left)) / 2, left)


def _rows_by_clock(clock: Ints, count: int) -> list[Ints]:
    order = stable_order(clock)
    return list(np.split(order, np.searchsorted(clock[order], np.arange(1, count))))


@dataclass(frozen=True)
class _Joins(Columns):
    """The calls that make up barriers."""

    id: Ints
    begin: Ints
    end: Ints


class _Evidence:
    """Messages and barriers, with the times of the clocks that have been placed."""

    def __init__(self, transfers: TransferColumns, clock: Ints, count: int) -> None:
        sends, receives = matching.messages(transfers)
        apart = clock[sends] != clock[receives]
        sends, receives, joins = sends[apart], receives[apart], matching.joins_all(transfers)
        self.left, self.arrived = transfers["begin"][sends], transfers["end"][receives]
        self.sender, self.receiver = clock[sends], clock[receives]
        self.sent_by, self.received_by = (
            _rows_by_clock(c, count) for c in (self.sender, self.receiver)
        )
        of_all = _Joins(*(transfers[key][joins] for key in ("id", "begin", "end")))
        self._joins = [of_all.where(rows) for rows in _rows_by_clock(clock[joins], count)]
        barriers = int(of_all.id.max(initial=-1)) + 1
        self._all_in, self._first_out = np.zeros(barriers, np.int64), np.full(barriers, 2**63 - 1)
        self._left, self._arrived = self.left.copy(), self.arrived.copy()
        self._placed = np.zeros(count, bool)

    def bounds(self, clock: int, origin: int) -> tuple[_Bounds, _Bounds]:
        inward = self.received_by[clock][self._placed[self.sender[self.received_by[clock]]]]
        outward = self.sent_by[clock][self._placed[self.receiver[self.sent_by[clock]]]]
        joins = self._joins[clock].where(self._all_in[self._joins[clock].id] > 0)
        pairs = (
            ((self.arrived[inward], joins.end), (self._left[inward], self._all_in[joins.id])),
            (
                (self.left[outward], joins.begin),
                (self._arrived[outward], self._first_out[joins.id]),
            ),
        )
        joined = ((np.concatenate(own), np.concatenate(other)) for own, other in pairs)
        least, most = (_Bounds((own - origin) * 1.0, (other - own) * 1.0) for own, other in joined)
        return least, most

    def place(self, clock: int, correct: Correction) -> None:
        self._placed[clock] = True
        self._left[self.sent_by[clock]] = correct(self.left[self.sent_by[clock]])
        self._arrived[self.received_by[clock]] = correct(self.arrived[self.received_by[clock]])
        joins = self._joins[clock]
        np.maximum.at(self._all_in, joins.id, correct(joins.begin))
        np.minimum.at(self._first_out, joins.id, correct(joins.end))


def _add_steps(evidence: _Evidence, corrections: list[Correction]) -> None:
    left = evidence.left.copy()
    for _ in range(_MAX_ROUNDS):
        for correct, rows in zip(corrections, evidence.sent_by, strict=True):
            left[rows] = correct(evidence.left[rows])
        mended = False
        for correct, rows in zip(corrections, evidence.received_by, strict=True):
            if (left[rows] > correct(evidence.arrived[rows])).any():
                rows = rows[np.argsort(evidence.arrived[rows], kind="stable")]
                correct.step_times = evidence.arrived[rows]
                early = left[rows] - correct.straight(correct.step_times)
                correct.steps = np.maximum.accumulate(np.concatenate([[0], early]))
                mended = True
        if not mended:
            return


def corrections(transfers: TransferColumns, clock: Ints, count: int) -> list[Correction]:
    """For each of `count` clocks. `clock` is that of each transfer, and they are matched."""
    found = [Correction() for _ in range(count)]
    if count < 2 or not len(clock):
        return found
    evidence, origin = _Evidence(transfers, clock, count), int(transfers["begin"].min())
    waiting = list(range(count))
    while waiting:  # Next comes one that has talked to those before it, if there is one.
        candidates = ((each, evidence.bounds(each, origin)) for each in waiting)
        heard = ((each, pair) for each, pair in candidates if any(len(b.times) for b in pair))
        chosen, pair = next(heard, (waiting[0], None))
        found[chosen] = _fit(*pair, origin) if pair else Correction()
        evidence.place(chosen, found[chosen])
        waiting.remove(chosen)
    _add_steps(evidence, found)
    return found
