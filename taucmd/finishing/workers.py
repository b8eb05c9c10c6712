"""Reduces raw files to parts on this machine, in a few processes side by side."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from pathlib import Path

from taucmd.concurrency import cores
from taucmd.finishing import part_files
from taucmd.finishing.part_files import PartFile
from taucmd.progress import tracked

_FILES_A_WORKER = 32  # at the least


def _work(paths: Sequence[Path], folder: Path, reader: int, writer: int) -> None:
    """It ends at its next part when nobody listens any more. Whatever it fails at, its parent
    tries again, and reports."""
    try:
        os.close(reader)
        for count in part_files.reduce_all(paths, folder):
            os.write(writer, bytes(count))
    finally:
        os._exit(0)


def _side_by_side(paths: Sequence[Path], folder: Path, count: int) -> Iterator[int]:
    """Yields once for each file."""
    reader, writer = os.pipe()
    size, children = -(-len(paths) // count), []
    with contextlib.suppress(BlockingIOError):  # The user may start no more processes.
        for first in range(0, len(paths), size):
            if not (child := os.fork()):
                _work(paths[first : first + size], folder, reader, writer)
            children.append(child)
    os.close(writer)
    with open(reader, "rb", buffering=0) as reports:
        while report := reports.read(4096):
            yield from report
    for child in children:
        with contextlib.suppress(ChildProcessError):  # We were started with SIGCHLD ignored.
            os.waitpid(child, 0)


def _run(steps: Iterator[object], count: int) -> None:
    for _ in tracked(steps, count, "Reading"):
        pass


def parts_of(paths: Sequence[Path], folder: Path) -> list[PartFile]:
    """The parts that `folder` has already are kept."""
    parts, pending = part_files.usable(folder, paths)
    count = min(cores(), len(pending) // _FILES_A_WORKER)
    if count > 1:
        _run(_side_by_side(pending, folder, count), len(pending))
        parts, pending = part_files.usable(folder, paths)
    if pending:
        counts = part_files.reduce_all(pending, folder)
        _run(chain.from_iterable(repeat(None, count) for count in counts), len(pending))
        parts += part_files.usable(folder, pending)[0]
    return sorted(parts, key=lambda part: part.files[0])
