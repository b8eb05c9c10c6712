"""The files that a program outside a trial asks for while it runs; see runtime/api/dumps.c."""

import glob
import tempfile
from collections.abc import Callable
from pathlib import Path

from taucmd.data.profile import Profile
from taucmd.finishing import finish
from taucmd.finishing.reduced_run import ReducedRun
from taucmd.formats import export
from taucmd.formats.tau_common import each_thread
from taucmd.formats.tau_xml_writer import SnapshotSeries
from taucmd.formats.to_timers import to_timers

_ONLY_NAMES = "dump_functionnames_n,c,t"


def _write_names(profile: Profile, folder: Path) -> None:
    timers = to_timers(profile)
    for thread in each_thread(timers):
        names = [timers.names[item] for item in dict.fromkeys(thread.rows.item.tolist())]
        text = "\n".join([f"number of functions {len(names)}", *names, ""])
        (folder / f"{_ONLY_NAMES}.{thread.identity}").write_text(text, errors="surrogateescape")


def write_dump(profile: Profile, folder: Path, prefix: str) -> None:
    if prefix == _ONLY_NAMES:
        _write_names(profile, folder)
        return
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for path in export.write_profile(profile, "tau", Path(scratch)):
            inside = path.relative_to(scratch)
            (folder / inside.parent).mkdir(exist_ok=True)
            path.replace(folder / inside.parent / (prefix + path.name.removeprefix("profile")))


def snapshots_of(raw_file: Path) -> list[Path]:
    """The copies that the process made of its raw file, oldest first."""
    copies = raw_file.parent.glob(f"{glob.escape(raw_file.name)}.*.snapshot")
    return sorted(copies, key=lambda path: int(path.suffixes[-2][1:]))


def write_snapshots(raw_file: Path, profile_of: Callable[[ReducedRun], Profile]) -> list[Path]:
    """Each of the process's snapshots, and then its whole run, as TAU's snapshot.N.C.T."""
    series = SnapshotSeries(raw_file.parent)
    copies = snapshots_of(raw_file)
    for path in [*copies, raw_file] if copies else ():
        with finish.reduced_for_now([path]) as run:
            name = "final" if path == raw_file else run.processes[0].facts.get("snapshot", "")
            series.add(name, to_timers(profile_of(run)))
    for path in copies:
        path.unlink()
    return series.written
