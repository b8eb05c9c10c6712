"""The formats that a result can be written in."""

import importlib.util
from collections.abc import Callable
from pathlib import Path

from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.errors import TauError
from taucmd.formats import archive, speedscope, table, tau_text_writer, tau_xml_writer
from taucmd.formats.to_timers import to_timers
from taucmd.store.trace_file import Trace

WRITERS: dict[str, Callable[[Profile, Path], list[Path]]] = {
    "tau": lambda profile, folder: tau_text_writer.write(to_timers(profile), folder),
    "merged": lambda profile, folder: tau_xml_writer.write_merged(to_timers(profile), folder),
    "snapshot": lambda profile, folder: tau_xml_writer.write_snapshots(to_timers(profile), folder),
    "summary": lambda profile, folder: tau_xml_writer.write_summary(to_timers(profile), folder),
    "csv": table.write_csv,
    "speedscope": speedscope.write,
}


def has_otf2() -> bool:
    return importlib.util.find_spec("_otf2") is not None


def write_trace(trace: Trace, form: str, folder: Path) -> list[Path]:
    """Only a conversion loads its module, and so the OTF2 library."""
    if form == "otf2" and not has_otf2():
        raise TauError(
            "writing OTF2 needs Python's otf2 package, which has no wheel for this Python or "
            "processor. `pip install otf2` builds it from source. Or use --format perfetto."
        )
    module = importlib.import_module(f"taucmd.formats.{form}_trace_writer")
    written: list[Path] = module.write(trace, folder)
    return written


def _forms(result: Result, form: str | None) -> tuple[str | None, str | None]:
    """Those of the profile and of the trace. By default they are what the measurement says."""
    if form:
        is_trace = form in ("otf2", "perfetto") or (form == "tau" and result.trace)
        return form if form in WRITERS else None, form if is_trace else None
    about = result.record_or_stand_in()
    profile, trace = about.setting("profile", "tau"), about.setting("trace", "otf2")
    trace = (trace if trace in ("perfetto", "tau") else "otf2") if result.trace else None
    return profile if profile in WRITERS else None if trace else "tau", trace


def export(result: Result, form: str | None, folder: Path) -> list[Path]:
    if form == "archive":
        folder.mkdir(parents=True, exist_ok=True)
        return archive.write(result, folder)
    profile = result.require_profile()
    if profile.summarized:
        raise TauError("a summary has no threads to write. Use --format archive, or show --json.")
    profile_form, trace_form = _forms(result, form)
    trace = result.require_trace() if trace_form else None
    folder.mkdir(parents=True, exist_ok=True)
    written = write_trace(trace, trace_form, folder) if trace and trace_form else []
    return written + (WRITERS[profile_form](profile, folder) if profile_form else [])
