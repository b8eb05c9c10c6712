"""The variants that some sweeps span. Each has a number; 0, the start, has every first value."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Variants = NDArray[np.intp]
Mask = NDArray[np.bool_]  # an entry for each variant

START = 0


def are_numbers(values: list[str]) -> bool:
    return all(re.fullmatch(r"-?\d+(\.\d+)?", value) for value in values)


@dataclass(frozen=True)
class Space:
    axes: dict[str, list[str]]

    @property
    def size(self) -> int:
        return math.prod(map(len, self.axes.values()))

    @cached_property
    def grid(self) -> Variants:
        """For each axis, and each variant, the index of its value."""
        return np.indices([len(values) for values in self.axes.values()]).reshape(-1, self.size)

    def values(self, variant: int) -> dict[str, str]:
        indices = zip(self.axes.items(), self.grid[:, variant], strict=True)
        return {name: values[index] for (name, values), index in indices}

    def having(self, values: Mapping[str, str]) -> Mask:
        """Which variants have all of these values."""
        found = np.ones(self.size, bool)
        for (name, listed), row in zip(self.axes.items(), self.grid, strict=True):
            if name in values:
                found &= row == listed.index(values[name])
        return found
