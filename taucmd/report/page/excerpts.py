"""The parts of the source that a page shows."""

from collections.abc import Iterable
from typing import Any

_AROUND = 12  # lines
_SHORT_FILE = 200  # lines; it is shown whole
_MOST_LINES, _WIDEST = 3000, 240


def excerpts(texts: dict[str, str], places: Iterable[tuple[str, int]]) -> list[dict[str, Any]]:
    """The lines around those places, the first of which matter most."""
    files = {file: text.split("\n") for file, text in texts.items()}
    wanted: dict[str, set[int]] = {}
    for file, line in places:
        if file not in files or not line or sum(map(len, wanted.values())) >= _MOST_LINES:
            continue
        count = len(files[file])
        reach = count if count <= _SHORT_FILE else _AROUND
        near = range(max(line - reach, 1), min(line + reach, count) + 1)
        wanted.setdefault(file, set()).update(near)
    return [
        {
            "file": file,
            "lines": sorted(lines),
            "texts": [files[file][n - 1].rstrip().expandtabs(4)[:_WIDEST] for n in sorted(lines)],
        }
        for file, lines in wanted.items()
    ]
