"""Giving equal things the same small number."""

from collections.abc import Hashable
from typing import Generic, TypeVar

import numpy as np

from taucmd.data.columns import Ints

K = TypeVar("K", bound=Hashable)

_LARGEST_KEY = 2**62


class Numbering(dict[K, int], Generic[K]):
    """Numbers its keys from 0, as they are first looked up."""

    def __missing__(self, key: K) -> int:
        self[key] = number = len(self)
        return number


def combined(*columns: Ints) -> Ints:
    """One key for each row, from 0 up, which sorts as the columns do in turn."""
    keys, room = np.zeros(len(columns[0]), np.int64), 1
    for column in columns if len(keys) else ():
        least = int(column.min())
        span = int(column.max()) - least + 1
        if room * span >= _LARGEST_KEY:
            keys, column = (np.unique(each, return_inverse=True)[1] for each in (keys, column))
            least, room, span = 0, len(keys), len(keys)
        if span > 1:
            keys *= span
            keys += column
            keys -= least
            room *= span
    return keys


def numbered(*columns: Ints) -> tuple[Ints, Ints]:
    """For each row a number from 0 without gaps, and for each number its first row."""
    _, firsts, numbers = np.unique(combined(*columns), return_index=True, return_inverse=True)
    return numbers, firsts


def stable_order(keys: Ints) -> Ints:
    """Of keys from 0 up. numpy sorts 16-bit numbers by their digits, which is far faster."""
    if keys.max(initial=0) < 1 << 16:
        keys = keys.astype(np.uint16)
    return np.argsort(keys, kind="stable")


def run_starts(keys: Ints) -> Ints:
    """Where each run of equal keys begins."""
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    return np.flatnonzero(is_first)


def spans_of(starts: Ints, lengths: Ints) -> Ints:
    """The numbers in each of these ranges, one range after another."""
    numbers = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    numbers += np.arange(len(numbers))
    return numbers
