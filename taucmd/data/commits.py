"""A commit of the user's git repository."""

from dataclasses import dataclass

_SHORT = 9  # Enough for git to tell it from the others in all but the largest repositories.


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str = ""
    author: str = ""
    date: str = ""  # like 2025-01-31

    @property
    def short(self) -> str:
        return self.id[:_SHORT]
