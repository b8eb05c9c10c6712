"""Tables of what only some measurements record. The page shows them too."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from taucmd.data.profile import Profile
from taucmd.data.record import TrialRecord
from taucmd.report.query import Query
from taucmd.report.text import tables


@dataclass(frozen=True)
class Table:
    headers: list[str]
    rows: list[list[str]]  # numbers, then a name
    hidden: int = 0
    places: list[tuple[str, int]] = field(default_factory=list)  # each row's file and line, if any

    def cut(self, query: Query) -> "Table":
        matching = [at for at, row in enumerate(self.rows) if query.matches(row[-1])]
        kept = matching[query.rows]
        places = [self.places[at] for at in kept] if self.places else []
        return Table(
            self.headers, [self.rows[at] for at in kept], len(matching) - len(kept), places
        )

    def text(self) -> str:
        numbers = [row[:-1] for row in self.rows]
        names = [("", row[-1]) for row in self.rows]
        return tables.named_table(self.headers, numbers, names, self.hidden)


def _is_on(flag: str, record: TrialRecord) -> bool:
    if flag.startswith("--metrics"):
        return len(record.setting("metrics", [])) > 1
    return bool(record.setting(flag.removeprefix("--").replace("-", "_")))


@dataclass(frozen=True)
class OptionalTables:
    title: str
    make: Callable[[Profile, Query], Iterator[Table]]
    flags: tuple[str, ...]  # of `tau measurement edit`, that have this recorded
    notes: Callable[[Profile, TrialRecord | None], list[str]] = lambda profile, record: []

    def tables(self, profile: Profile, query: Query) -> list[Table]:
        return [table.cut(query) for table in self.make(profile, query) if table.rows]

    def text(self, profile: Profile, query: Query, record: TrialRecord | None) -> str:
        """`record` tells which settings were on. A profile from elsewhere has none."""
        parts = [table.text() for table in self.tables(profile, query)]
        if not parts:
            return self._why_empty(record)
        return "\n\n".join([*parts, *map(tables.paragraph, self.notes(profile, record))])

    def _why_empty(self, record: TrialRecord | None) -> str:
        on = [flag for flag in self.flags if record and _is_on(flag, record)]
        off = " ".join(flag for flag in self.flags if flag not in on)
        if not on:
            return f"Nothing of this was recorded. To do so: tau measurement edit {off}"
        names = " and ".join(flag.split()[0] for flag in on)
        sentence = f"Nothing of this was seen, though the trial ran with {names}."
        return f"{sentence} For more: tau measurement edit {off}" if off else sentence
