"""Writing a result where TAU would have, under TAU's variables."""

from collections.abc import Mapping
from pathlib import Path

from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.errors import TauError, say, warn
from taucmd.model.overrides import is_on


def write_profile(result: Result, form: str, folder: Path) -> list[Path]:
    from taucmd.formats import export

    folder.mkdir(parents=True, exist_ok=True)
    return export.write_profile(result.require_profile(), form, folder)


def write_trace(result: Result, form: str, user: Mapping[str, str]) -> list[Path]:
    from taucmd.formats import export, tau_trace_merge

    folder, name = Path(user.get("TRACEDIR") or "."), user.get("TAU_TRACEFILE")
    keeps = is_on(user, "TAU_KEEP_TRACEFILES")
    folder.mkdir(parents=True, exist_ok=True)
    written = export.write_trace(result.require_trace(), form, folder)
    if form == "tau" and name:
        parts, merged = written, folder / name
        tau_trace_merge.merge(
            [p for p in parts if p.suffix == ".trc"], merged, merged.with_suffix(".edf")
        )
        for path in parts if not keeps else ():
            path.unlink()
        return [merged]
    if form == "otf2" and name:  # An archive is two files and a folder, of one stem.
        stem = name.removesuffix(".otf2")
        written = [
            (folder / f"traces{end}").replace(folder / f"{stem}{end}")
            for end in (".otf2", ".def", "")
        ]
    elif name:
        written = [written[0].replace(folder / name)]
    return written + (
        export.write_trace(result.require_trace(), "tau", folder) if keeps and form != "tau" else []
    )


def announce(written: list[Path], user: Mapping[str, str]) -> None:
    for path in written if is_on(user, "TAU_VERBOSE") else ():
        say(f"tau: wrote {path}")


def copy_trial(folder: Path, about: TrialRecord, user: Mapping[str, str]) -> None:
    """A job script that sets PROFILEDIR or TRACEDIR looks for the files there."""
    if not user.get("PROFILEDIR") and not user.get("TRACEDIR"):
        return
    from taucmd.store import trial_folder

    try:
        result = trial_folder.load("", folder, about)
        if result.profile and user.get("PROFILEDIR") and about.setting("profile") != "none":
            announce(
                write_profile(result, about.setting("profile"), Path(user["PROFILEDIR"])), user
            )
        if result.trace and user.get("TRACEDIR"):
            announce(write_trace(result, about.setting("trace"), user), user)
    except (TauError, OSError) as error:
        warn(f"the trial is stored, but its copy was not written: {error}")
