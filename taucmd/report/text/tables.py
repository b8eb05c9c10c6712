"""Aligned text that fits COLUMNS; or else the terminal, or 80 columns in a file."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence

from tabulate import tabulate

from taucmd.analysis.short_names import short_names

_GAP = 2
_NARROWEST, _NARROWEST_WRAPPED, _NARROWEST_NAME = 40, 20, 12
_FAIR_NAME = 28


def width() -> int:
    return max(_NARROWEST, shutil.get_terminal_size().columns)


def printable(text: str) -> str:
    """Names come from files, and must not steer the terminal."""
    return re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def bold(text: str) -> str:
    return f"\033[1m{text}\033[0m" if sys.stdout.isatty() and not os.getenv("NO_COLOR") else text


def paragraph(text: str, first: str = "", columns: int | None = None) -> str:
    """Wraps at spaces, but not before a unit. Later lines are indented as far as `first`."""
    if not first and len(text) <= (columns or width()):
        return printable(text).rstrip()
    return textwrap.fill(
        re.sub(r"(?<=\d) (?=[mu]?s\b)", "\0", printable(text)),
        columns or width(),
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_long_words=False,
        break_on_hyphens=False,
    ).replace("\0", " ")


def _widths(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> list[int]:
    # tabulate gives a header two more columns than it needs.
    padded = [header + "  " for header in headers]
    return [max(map(len, column)) for column in zip(padded, *rows, strict=True)]


def room_for_last(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> int:
    """How wide a last column can be after these."""
    return max(_NARROWEST_WRAPPED, width() - sum(each + _GAP for each in _widths(headers, rows)))


def table(headers: Sequence[str], rows: Sequence[Sequence[str]], align: str = "") -> str:
    """`align` has an l or r for each column; the default is l."""
    sides = ["right" if side == "r" else "left" for side in align.ljust(len(headers), "l")]
    widths = _widths(headers, rows)
    # tabulate lays out the heading. It would take a second for ten thousand rows.
    widest = [["x" * each for each in widths]]
    heading = tabulate(widest, headers, disable_numparse=True, colalign=sides).splitlines()[:2]
    cells = (
        f"{{:{'>' if side == 'right' else '<'}{each}}}"
        for side, each in zip(sides, widths, strict=True)
    )
    line = (" " * _GAP).join(cells)
    return "\n".join(text.rstrip() for text in (*heading, *(line.format(*row) for row in rows)))


def wrapped_table(headers: Sequence[str], rows: Sequence[Sequence[str]], align: str = "") -> str:
    """The last column wraps at spaces."""
    front = [[printable(cell) for cell in row[:-1]] for row in rows]
    room = room_for_last(headers[:-1], front)
    lines = []
    for cells, row in zip(front, rows, strict=True):
        first, *rest = paragraph(row[-1], columns=room).splitlines() or [""]
        lines += [[*cells, first], *([*[""] * len(cells), line] for line in rest)]
    return table(headers, lines, align)


def split_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Columns that do not fit go into further tables, each of which repeats the first column."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = _widths(headers, rows)
    groups: list[list[int]] = [[0]]
    for column in range(1, len(headers)):
        used = sum(widths[each] + _GAP for each in groups[-1])
        if len(groups[-1]) > 1 and used + widths[column] > width():
            groups.append([0])
        groups[-1].append(column)
    return "\n\n".join(
        table([headers[c] for c in group], [[row[c] for c in group] for row in rows])
        for group in groups
    )


def rest_note(hidden: int, qualifier: str = "") -> str:
    return f"\n({qualifier}{hidden:,} more; --limit 0 shows all)" if hidden > 0 else ""


def _fitted(names: Sequence[tuple[str, str]], room: int) -> list[str]:
    whole = [printable(name) for _, name in names]
    prefixes = [printable(prefix) for prefix, _ in names]
    for index, (prefix, name) in enumerate(zip(prefixes, whole, strict=True)):
        allowed = max(room - min(len(name), _NARROWEST_NAME), 3)
        if len(prefix) > allowed:  # It would leave its name no room.
            prefixes[index] = (
                prefix[-allowed:] if prefix[0] == " " else f"..{prefix[2 - allowed :]}"
            )
    short = {size: short_names(whole, room - size) for size in set(map(len, prefixes))}
    return [prefix + short[len(prefix)][index] for index, prefix in enumerate(prefixes)]


def named_table(
    headers: Sequence[str],
    rows: list[list[str]],
    names: Sequence[tuple[str, str]],
    hidden: int = 0,
    spare: Sequence[str] = (),
    fair_name: int = _FAIR_NAME,
) -> str:
    """Numbers, then a last column of names. Each is a prefix that stays, and a part that may be
    shortened to fit. Before names are cut below `fair_name`, the columns move closer, and then
    those with `spare` headers go, in that order."""
    columns = list(zip(headers[:-1], *rows, strict=True))
    longest = max((len(prefix + name) for prefix, name in names), default=0)
    gap = _GAP

    def room() -> int:
        return width() - sum(max(map(len, column)) + gap for column in columns)

    if room() < min(longest, fair_name + _GAP * len(columns)):
        gap = 1
    for header in spare:
        if room() < min(longest, fair_name):
            columns = [column for column in columns if column[0] != header]
    last = [headers[-1], *_fitted(names, max(room(), _NARROWEST_NAME))]
    last[0] = last[0][: max(room(), _NARROWEST_NAME)]
    widths = [max(map(len, column)) for column in (*columns, last)]
    cells = [
        [cell.rjust(size) for cell in column] for column, size in zip(columns, widths, strict=False)
    ]
    lines = [(" " * gap).join(row).rstrip() for row in zip(*cells, last, strict=True)]
    lines.insert(1, (" " * gap).join("-" * size for size in widths))
    return "\n".join(lines) + rest_note(hidden)
