"""Records that are kept as one array for each field."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

C = TypeVar("C", bound="Columns")


@dataclass(frozen=True)
class Columns:
    """Each field of a subclass is an array, and all have the same length."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def columns(self) -> dict[str, NDArray[Any]]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def where(self: C, index: Flags | Ints | slice) -> C:
        if not isinstance(index, slice) and index.dtype == bool:
            index = np.flatnonzero(index)
        return type(self)(*(column[index] for column in self.columns().values()))

    @classmethod
    def joined(cls: type[C], parts: Iterable[C]) -> C:
        """There must be at least one."""
        first, *others = parts
        if not others:
            return first
        columns = zip(*(part.columns().values() for part in (first, *others)), strict=True)
        return cls(*(np.concatenate(column) for column in columns))


@dataclass(frozen=True)
class Keyed(Columns):
    """A sparse table: a row for each thread that has a value for an item."""

    thread: Ints
    item: Ints


def sum_by(groups: Ints, values: NDArray[Any], count: int) -> Floats:
    return np.bincount(groups, values, count).astype(np.float64, copy=False)
