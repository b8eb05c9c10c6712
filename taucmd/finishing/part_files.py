"""Parts on disk. Each is whole once it has its name, so finishing that is killed keeps them.

Only the taucmd that wrote a part reads it: any other reduces the raw files again.
"""

import contextlib
import hashlib
import os
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Any

from taucmd import __version__
from taucmd.errors import TauError
from taucmd.finishing import raw, reduction
from taucmd.finishing.raw import RawFile
from taucmd.store import axis_file, drafts
from taucmd.store.array_file import Reader, Writer

_SUFFIX = ".part"
_MOST_FILES, _MOST_BYTES = 256, 16 << 20  # of raw files, in one part
_FILES_AHEAD, _BYTES_AHEAD = 32, 1 << 20


@dataclass(frozen=True)
class PartFile:
    path: Path
    files: list[str]  # the names of the raw files that it stands for
    unsettled: dict[str, str]  # the header of each one that may still change, in hex
    notes: list[str]
    references: dict[str, Any] | None  # None if none of them could be read

    def open(self) -> Reader:
        return Reader(self.path.open("rb"), str(self.path))


def _write_part(writer: Writer, files: list[RawFile]) -> dict[str, Any]:
    part = reduction.reduce(files)
    processes = [
        (
            os.path.basename(each.source),
            *(each.pid, each.start_ticks, each.start_epoch, each.end_ticks, each.seconds_per_tick),
            *(each.truncated, each.facts, each.last_sign_of_life, each.is_timed),
            *(each.sampled_ticks, each.threads.start, each.threads.stop),
        )
        for each in part.processes
    ]
    return {
        "processes": writer.json(processes),
        "names": writer.json([part.cpu_lists, part.labels, part.modules]),
        "threads": writer.columns(part.threads),
        "nodes": writer.columns(part.nodes),
        "course": part.course
        and axis_file.write_course(writer, range(len(part.threads)), part.course),
        "rows": [writer.columns(rows) for rows in part.rows],
    }


def _read_ahead(paths: Sequence[Path]) -> Iterator[tuple[Path, bytes]]:
    """Each file with its data. The kernel fetches the next few meanwhile."""
    opened: deque[tuple[Path, FileIO]] = deque()
    try:
        for index in range(len(paths)):
            for path in paths[index + len(opened) : index + _FILES_AHEAD]:
                opened.append((path, file := path.open("rb", buffering=0)))
                os.posix_fadvise(file.fileno(), 0, _BYTES_AHEAD, os.POSIX_FADV_WILLNEED)
            path, file = opened.popleft()
            with file:
                data = file.read()
            yield path, data
    finally:
        for _, file in opened:
            file.close()


def _reduce_some(paths: Sequence[Path], folder: Path) -> int:
    """Makes a part of the first few, and says how many those were."""
    files, names, unsettled, notes, size = [], [], {}, [], 0
    for path, data in _read_ahead(paths[:_MOST_FILES]):
        names.append(path.name)
        try:
            files.append(file := raw.parse(data, str(path)))
            is_settled = bool(file.process.end_ticks) and not file.process.truncated
        except TauError as error:
            notes.append(str(error))
            is_settled = False
        if not is_settled:
            unsettled[path.name] = data[: raw.SLOT].hex()
        if (size := size + len(data)) >= _MOST_BYTES:
            break
    if any(file.process.truncated for file in files):
        notes.append("Some data is missing: the disk was full while the program ran.")
    name = hashlib.sha256(ascii(names).encode()).hexdigest()[:32]
    with drafts.replacing(folder / f"{name}{_SUFFIX}") as draft:
        writer = Writer(draft)
        references = _write_part(writer, files) if files else None
        writer.close_with([__version__, names, unsettled, notes, references])
    return len(names)


def reduce_all(paths: Sequence[Path], folder: Path) -> Iterator[int]:
    """After each part, yields how many files it took."""
    done = 0
    while done < len(paths):
        done += (count := _reduce_some(paths[done : done + _MOST_FILES], folder))
        yield count


def usable(folder: Path, paths: Sequence[Path]) -> tuple[list[PartFile], list[Path]]:
    """The parts for these files in a folder or below it, and the files that none of them covers."""
    pending, found = {path.name: path for path in paths}, []
    for path in sorted(folder.rglob(f"*{_SUFFIX}")):
        with contextlib.suppress(TauError):
            version, *fields = Reader(path.open("rb"), str(path)).document()
            if version != __version__:
                continue
            part = PartFile(path, *fields)
            if all(name in pending for name in part.files):
                found.append(part)
                for name in part.files:
                    del pending[name]
    return sorted(found, key=lambda part: part.files[0]), list(pending.values())


def drop_outdated(folder: Path, paths: Sequence[Path]) -> None:
    """Of the parts that earlier finishing left, those of which a file has changed since."""
    for part in usable(folder, paths)[0]:
        if raw.has_changed(paths[0].parent, part.unsettled):
            part.path.unlink(missing_ok=True)
