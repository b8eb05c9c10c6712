"""What a view is: how it is made, and which options of `tau trial show` it obeys."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.data.trace.trace import Trace
from taucmd.report.query import Query
from taucmd.report.text.optional_tables import OptionalTables

THREADS = ("rank", "thread")
ROWS = (*THREADS, "filter", "limit")
VALUES = (*ROWS, "metric", "statistic")


@dataclass(frozen=True)
class View:
    text: Callable[[Result, Query], str]
    options: tuple[str, ...]
    has_heading: bool = True  # the trial's title and notes go above it
    needs_profile: bool = True  # Without one, the heading says why there is none.
    on_page: OptionalTables | None = None

    @staticmethod
    def of_profile(text: Callable[[Profile, Query], str], options: tuple[str, ...]) -> "View":
        return View(lambda result, query: text(result.require_profile(), query), options)

    @staticmethod
    def of_trace(text: Callable[[Trace, Query], str], options: tuple[str, ...]) -> "View":
        return View(
            lambda result, query: text(result.require_trace(), query), options, needs_profile=False
        )

    @staticmethod
    def of_tables(tables: OptionalTables, options: tuple[str, ...]) -> "View":
        def text(result: Result, query: Query) -> str:
            return tables.text(result.require_profile(), query, result.record)

        return View(text, options, on_page=tables)


def ignored(style: str, obeyed: tuple[str, ...], given: Iterable[str]) -> list[str]:
    """A sentence for each of the given options that does not apply."""
    flags = ", ".join(f"--{option}" for option in obeyed)
    instead = f" It takes {flags}." if obeyed else ""
    return [
        f"--{option} does not apply to {style}, and is ignored.{instead}"
        for option in given
        if option not in obeyed
    ]
