"""Places in the source."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from taucmd.data.columns import Columns, Flags, Ints
from taucmd.data.numbering import Numbering


class Site(NamedTuple):
    """A line of the program's own source."""

    function: int
    file: str
    line: int


class Line(NamedTuple):
    """Where samples fell in a function, or from where a timed call was made."""

    path: int  # -1 if unknown
    function: int
    file: str
    line: int
    sampled: bool
    # For a library's code, and for all native code below Python: the program's line that called it.
    site: Site | None = None
    loop: int = -1  # of the profile's code: the innermost one around these samples


class SharedWork(NamedTuple):
    """A part of a parallel region: a loop that the team shares out, or else one line."""

    region: int  # a function
    file: str
    line: int
    directive: str  # the loop's, as the source has it; empty for a line


_NO_SITE = Site(-1, "", 0)


@dataclass(frozen=True)
class Lines(Columns):
    """Many of `Line`. A file is a number in a list of files, where 0 is the empty name."""

    path: Ints
    function: Ints
    file: Ints
    line: Ints
    sampled: Flags
    site_function: Ints  # -1 without a site
    site_file: Ints
    site_line: Ints
    loop: Ints

    @staticmethod
    def of(lines: Iterable[Line]) -> tuple["Lines", list[str]]:
        """Also gives the list of files."""
        files, rows = Numbering({"": 0}), []
        for path, function, file, line, sampled, site, loop in lines:
            caller, caller_file, caller_line = site or _NO_SITE
            own = (path, function, files[file], line, sampled)
            rows.append((*own, caller, files[caller_file], caller_line, loop))
        table = np.array(rows, np.int64).reshape(-1, 9).T.astype(np.int32, order="C")
        columns: list[Any] = [*table[:4], table[4] > 0, *table[5:]]
        return Lines(*columns), list(files)

    def each(self, files: list[str]) -> Iterator[Line]:
        rows = zip(*(column.tolist() for column in self.columns().values()), strict=True)
        for path, function, file, line, sampled, caller, caller_file, caller_line, loop in rows:
            site = Site(caller, files[caller_file], caller_line) if caller >= 0 else None
            yield Line(path, function, files[file], line, sampled, site, loop)
