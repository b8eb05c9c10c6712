"""The finishing step outside a trial. The runtime runs this as the process exits:

python -m taucmd.runner.standalone RAW_FILE MEASUREMENT_JSON [DUMP_PREFIX]
"""

import contextlib
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from taucmd import select_file
from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.errors import TauError, say
from taucmd.finishing import finish, processes, raw, raw_trace
from taucmd.finishing.merge import Merge
from taucmd.finishing.options import Options
from taucmd.finishing.processes import Member
from taucmd.finishing.raw import Process
from taucmd.finishing.reduced_run import ReducedRun
from taucmd.model.measurement import Measurement
from taucmd.model.overrides import is_on, not_honoured, overridden
from taucmd.runner import dumps, exclusions, tau_files

_ENDED = ".ended"


def _needs_all_ranks(measurement: Measurement) -> bool:
    one_trace = measurement.trace != "none" and (
        measurement.trace != "tau" or os.getenv("TAU_TRACEFILE")
    )
    return measurement.profile in ("merged", "summary") or bool(one_trace)


def _whole_run(own: Process) -> list[Path]:
    """All ranks' files, for the last of them to end; nothing for the others. No rank waits."""
    size, path = own.number("mpi size") or 1, Path(own.source)
    path.with_suffix(_ENDED).touch()
    markers = [m for m in path.parent.glob(f"*{_ENDED}") if m.with_suffix(raw.SUFFIX).exists()]
    if len(markers) < size:
        return []
    # The ranks of one run were all alive at once, in MPI_Init.
    with contextlib.suppress(FileNotFoundError):  # Another ended at the same time, and does it.
        ranks = {
            other.number("mpi rank"): other
            for other in (raw.read(marker.with_suffix(raw.SUFFIX)).process for marker in markers)
            if other.number("mpi size") == size
            and max(own.start_epoch, other.start_epoch)
            < min(p.epoch(p.end_ticks) for p in (own, other))
        }
        if len(ranks) == size:
            Path(ranks[0].source).with_suffix(_ENDED).unlink()
            return [Path(rank.source) for rank in ranks.values()]
    return []


def _is_a_scripts_helper(process: Process) -> bool:
    """Under tau_exec its profile would replace the program's."""
    started = os.environ.get("TAUCMD_EXEC", str(process.pid))
    return started != str(process.pid) and processes.is_helper(process)


def _members(run: ReducedRun, notes: list[str]) -> list[Member]:
    first = run.processes[0]
    members = processes.members(run.processes, Options(cut_off=time.time()), notes)
    if "forked" in first.facts:  # It cannot ask the others which contexts are taken.
        return [members[0]._replace(context=first.pid)]
    return members


def _options(process: Process, measurement: Measurement) -> Options:
    selection = select_file.read_text(measurement.select_file) if measurement.select_file else ""
    selection += exclusions.of_small_functions(
        [process.facts["executable"]], measurement.min_instructions
    )
    return Options.of(dict(measurement), selection)


def _write_snapshots(path: Path, measurement: Measurement) -> list[Path]:
    """All have the numbers that the process ended with, though MPI may not have started yet."""
    if not dumps.snapshots_of(path):
        return []
    with finish.reduced_for_now([path]) as whole:
        [last], options = _members(whole, []), _options(whole.processes[0], measurement)

    def profile_of(run: ReducedRun) -> Profile:
        [member] = processes.members(run.processes, Options(), [])
        return Merge(
            run, [member._replace(node=last.node, context=last.context)], options, []
        ).profile

    return dumps.write_snapshots(path, profile_of)


def _write(
    run: ReducedRun, measurement: Measurement, dump_prefix: str | None, has_snapshots: bool
) -> None:
    first, notes = run.processes[0], list(run.notes)
    path, is_child = Path(first.source), "forked" in first.facts
    members = _members(run, notes)
    merge = Merge(run, members, _options(first, measurement), notes)
    profile = merge.profile
    if dump_prefix:
        dumps.write_dump(profile, path.parent, dump_prefix)
        return
    trace_file = tempfile.TemporaryFile(dir=path.parent)  # noqa: SIM115 (the trace keeps it)
    result = Result("", None, profile, trace=raw_trace.write(merge, trace_file))
    form = "snapshot" if is_child and measurement.profile != "tau" else measurement.profile
    if measurement.profile != "none" and not (form == "snapshot" and has_snapshots):
        tau_files.announce(tau_files.write_profile(result, form, path.parent), os.environ)
    if result.trace:
        kind, user = (
            ("tau", {**os.environ, "TAU_TRACEFILE": ""})
            if is_child
            else (measurement.trace, dict(os.environ))
        )
        tau_files.announce(tau_files.write_trace(result, kind, user), user)
    is_first = not members[0].node and not is_child
    for note in [*profile.notes, *(not_honoured(os.environ) if is_first else ())]:
        say(f"tau: {note}")


def _write_files_of(path: Path, measurement: Measurement, dump_prefix: str | None) -> None:
    files, own = [path], raw.read(path).process
    snapshots = [] if dump_prefix else _write_snapshots(path, measurement)
    tau_files.announce(snapshots, os.environ)
    if not dump_prefix and (own.number("mpi size") or 1) > 1 and _needs_all_ranks(measurement):
        files = _whole_run(own)
    if not files:
        return
    with finish.reduced_for_now(files) as run:
        if not _is_a_scripts_helper(run.processes[0]):
            _write(run, measurement, dump_prefix, bool(snapshots))
    for used in files if not dump_prefix else ():
        for suffix in (_ENDED, raw.SUFFIX, f"{raw.SUFFIX}.trace"):
            used.with_suffix(suffix).unlink(missing_ok=True)


def main(path: str, settings: str, dump_prefix: str | None = None) -> None:
    try:
        measurement, _ = overridden(Measurement.checked(json.loads(settings)), os.environ)
        if is_on(os.environ, "TAU_VERBOSE"):
            say(" ".join(["tau:", *(f"{k}={v}" for k, v in measurement.variables().items())]))
        _write_files_of(Path(path), measurement, dump_prefix)
    except (TauError, OSError) as error:
        say(f"tau: {error} The data is in {path}; see `tau trial show`.")


if __name__ == "__main__":
    main(*sys.argv[1:])
