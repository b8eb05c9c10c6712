"""What a trace says of waiting: where it was, what caused it, and the critical path."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from taucmd.data.columns import Floats, Ints, Keyed


class WaitKind(IntEnum):
    LATE_SENDER = 0
    LATE_RECEIVER = 1
    COLLECTIVE = 2

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


NO_WAIT = -1


@dataclass(frozen=True)
class Shares(Keyed):
    """The item is a call path."""

    seconds: Floats
    kind: Ints  # a WaitKind, or NO_WAIT
    count: Ints  # of waits; 0 for their causes

    @staticmethod
    def largest_first(parts: Iterable["Shares"]) -> "Shares":
        none = np.zeros(0, np.int32)
        shares = Shares.joined([Shares(none, none, np.zeros(0), none, none), *parts])
        return shares.where(np.argsort(-shares.seconds, kind="stable"))


class Causes(NamedTuple):
    """Each has the largest first."""

    waits: Shares  # where threads waited
    causes: Shares  # what they waited for
    critical_path: Shares
