"""A profile's file while its rows are written, a batch at a time.

With a journal, it is taken up again after a kill. The journal has a line for each batch that was
written, after a first line with a key that stands for all that the rows depend on.
"""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from taucmd.data.axis import Course, Group
from taucmd.data.columns import Keyed
from taucmd.data.profile import Profile
from taucmd.data.table import Table
from taucmd.errors import TauError
from taucmd.finishing.sharing import Absences
from taucmd.store import axis_file, groups, profile_file
from taucmd.store.array_file import Reader, Writer

_MOST_IN_MEMORY = 32 << 20


class Draft:
    def __init__(self, folder: Path | None, key: str) -> None:
        """Without a folder it cannot be stored. Nobody else may write in the folder meanwhile."""
        self._path = folder / "profile.draft" if folder else None
        self._journal = folder / "journal" if folder else None
        if self._path:
            self._path.touch()
            file: IO[bytes] = self._path.open("r+b")
        else:
            file = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115 (the reader keeps it)
        self._reader = Reader(file, str(self._path or "a temporary file"), is_draft=True)
        self._batches = self._intact_batches(key)
        size = self._batches[-1]["end"] if self._batches else 0
        file.truncate(file.seek(size))
        self._writer = Writer(file, size)
        if self._journal:
            lines = [key, *map(json.dumps, self._batches), ""]
            self._journal.write_text("\n".join(lines))

    def _intact_batches(self, key: str) -> list[dict[str, Any]]:
        if not self._journal or not self._journal.exists():
            return []
        first, *lines = self._journal.read_text(errors="replace").split("\n")
        found = []
        for line in lines if first == key else ():
            try:
                batch = json.loads(line)
                self._reader.columns(Absences, batch["absences"])
                for name, kind in profile_file.TABLES.items():
                    groups.StoredGroup(self._reader, kind, batch[name]).read()
                if batch["course"]:
                    axis_file.read_course(self._reader, batch["course"])
            except (ValueError, TauError):  # A host that fails loses what it had not yet written.
                break
            found.append(batch)
        return found

    def __len__(self) -> int:
        """Its batches so far."""
        return len(self._batches)

    def add(
        self, threads: range, tables: Mapping[str, Keyed], absences: Absences, course: Course | None
    ) -> None:
        writer = self._writer
        batch: dict[str, Any] = {
            name: groups.write_group(writer, threads, tables[name]) for name in profile_file.TABLES
        }
        batch["course"] = course and axis_file.write_course(writer, threads, course)
        batch |= {"absences": writer.columns(absences), "end": writer.size}
        self._batches.append(batch)
        if self._journal:
            writer.file.flush()
            with self._journal.open("a") as journal:
                journal.write(json.dumps(batch) + "\n")

    def absences(self) -> Absences:
        return Absences.joined(self._reader.columns(Absences, b["absences"]) for b in self._batches)

    def _courses(self) -> list[axis_file.Entry]:
        return [batch["course"] for batch in self._batches if batch["course"]]

    def axis_groups(self) -> list[Group]:
        return [axis_file.group_of(self._reader, entry) for entry in self._courses()]

    def tables(self) -> dict[str, Table[Any]]:
        return {
            name: Table([groups.StoredGroup(self._reader, kind, b[name]) for b in self._batches])
            for name, kind in profile_file.TABLES.items()
        }

    def complete(self, profile: Profile) -> None:
        """With the profile that has its tables."""
        entries = {name: [batch[name] for batch in self._batches] for name in profile_file.TABLES}
        profile_file.complete(self._writer, profile, entries, self._courses())

    def move_to(self, path: Path) -> None:
        assert self._path, "it was made without a folder"
        self._path.replace(path)
