"""Which options of `tau trial show` each of its views and styles obeys."""

from collections.abc import Iterable

_THREADS = ("rank", "thread")
_ROWS = (*_THREADS, "filter", "limit")
_VALUES = (*_ROWS, "metric", "statistic")

_OBEYED = {
    "the overview": (*_VALUES, "sort"),
    "--view flat": (*_VALUES, "sort"),
    "--view top-down": _VALUES,
    "--view bottom-up": _VALUES,
    "--view lines": _VALUES,
    "--view callsites": _VALUES,
    "--view metrics": _VALUES,
    "--view threads": (*_ROWS, "metric"),
    "--view placement": _ROWS,
    "--view events": _ROWS,
    "--view matrix": (*_THREADS, "limit"),
    "--view memory": _ROWS,
    "--view io": _ROWS,
    "--view power": _ROWS,
    "--view waits": _ROWS,
    "--view critical-path": _ROWS,
    "--view metadata": (*_THREADS, "filter"),
    "--json": (*_VALUES, "sort"),
    "--html": (*_THREADS, "metric"),
    "--suggest-select-file": _THREADS,
    "--output": (),
}


def ignored(style: str, given: Iterable[str]) -> list[str]:
    """A sentence for each of the given options that does not apply."""
    obeyed = ", ".join(f"--{option}" for option in _OBEYED[style])
    instead = f" It takes {obeyed}." if obeyed else ""
    return [
        f"--{option} does not apply to {style}, and is ignored.{instead}"
        for option in given
        if option not in _OBEYED[style]
    ]
