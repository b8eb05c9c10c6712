"""The finishing step: the raw files of a run become one profile, with names.

It has two stages. The first reduces the raw files to parts, and can run on the hosts that wrote
them. The second merges the parts. Neither has more than a few processes' values in memory.
"""

import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from taucmd.data.metadata import DEAD_RANKS, MISSING_RANKS
from taucmd.data.profile import Profile
from taucmd.finishing import processes, workers
from taucmd.finishing.merge import Merge
from taucmd.finishing.options import Options
from taucmd.finishing.reduced_run import ReducedRun


def reduced(files: Sequence[Path], parts_folder: Path) -> ReducedRun:
    """The files are all in one folder."""
    return ReducedRun(files[0].parent, workers.parts_of(files, parts_folder))


@contextmanager
def reduced_for_now(files: Sequence[Path]) -> Iterator[ReducedRun]:
    with tempfile.TemporaryDirectory(prefix="taucmd-", ignore_cleanup_errors=True) as folder:
        yield reduced(files, Path(folder))


def _as_ranges(numbers: list[int]) -> str:
    """Such as 0-3, 8."""
    runs = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    ranges = ([number for _, number in run] for _, run in runs)
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in ranges)


def _named(ranks: list[int]) -> str:
    return f"{'Ranks' if ranks[1:] else 'Rank'} {textwrap.shorten(_as_ranges(ranks), 200)}"


def merged(run: ReducedRun, options: Options, draft_folder: Path | None = None) -> Merge:
    """For a run that is expected to have all its ranks."""
    notes = list(run.notes)
    members, metadata = processes.members(run.processes, options, notes), {}
    if missing := processes.missing_ranks(members):
        seen, metadata[MISSING_RANKS] = len({each.node for each in members}), _as_ranges(missing)
        notes.append(
            f"Only {seen} of {seen + len(missing)} ranks left data. {_named(missing)} did not. A "
            "rank needs LD_PRELOAD and the TAU variables from the launcher, and must see the "
            "project folder and the cache. Data that arrives later is added."
        )
    dead, seconds = processes.died_early(members)
    if dead:
        metadata[DEAD_RANKS] = _as_ranges(dead)
        notes.append(
            f"{_named(dead)} did not exit, and last ran up to {seconds:.1f} s before the others "
            "ended. As those may have waited in vain, no efficiency is given."
        )
    merge = Merge(run, members, options, notes, draft_folder)
    merge.profile.metadata.shared.update(metadata)
    return merge


def finish_files(files: Sequence[Path], options: Options) -> Profile:
    """Nothing is stored."""
    with reduced_for_now(files) as run:
        return merged(run, options).profile
