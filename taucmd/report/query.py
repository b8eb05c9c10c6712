"""What a user asks of a view."""

from dataclasses import dataclass

from taucmd.data.functions import Function


@dataclass(frozen=True)
class Query:
    metric: int = 0
    statistic: str = "mean"
    sort: str = "exclusive"
    pattern: str = ""  # shown names contain it, in any case
    limit: int = 20  # rows; 0 for all
    # A profile is narrowed to these beforehand. A trace is not: its threads wait for each other.
    rank: int | None = None
    thread: int | None = None

    def matches(self, name: str) -> bool:
        return self.pattern.casefold() in name.casefold()

    def matches_function(self, function: Function) -> bool:
        return self.matches(function.name) or self.matches(function.symbol)

    @property
    def rows(self) -> slice:
        return slice(self.limit or None)
