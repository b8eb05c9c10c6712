"""Writes a result in one of the formats of taucmd.formats.exports."""

from pathlib import Path

from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.data.trace.trace import Trace
from taucmd.errors import TauError
from taucmd.formats import exports


def write_profile(profile: Profile, form: str, folder: Path) -> list[Path]:
    write = exports.named(form).profile
    assert write, f"{form} is no format for profiles"
    return write(profile, folder)


def write_trace(trace: Trace, form: str, folder: Path) -> list[Path]:
    write = exports.named(form).trace
    assert write, f"{form} is no format for traces"
    return write(trace, folder)


def _measurements_forms(result: Result) -> tuple[str | None, str | None]:
    """Those of the profile and of the trace."""
    about = result.record_or_stand_in()
    profile_form, trace_form = about.setting("profile", "tau"), about.setting("trace", "otf2")
    if not result.trace:
        trace_form = None
    elif trace_form not in exports.names() or not exports.named(trace_form).trace:
        trace_form = "otf2"
    if profile_form not in exports.names() or not exports.named(profile_form).profile:
        profile_form = None if trace_form else "tau"
    return profile_form, trace_form


def _given_forms(result: Result, form: str) -> tuple[str | None, str | None]:
    """A format that has both takes the trace only if there is one."""
    chosen = exports.named(form)
    takes_trace = chosen.trace and (result.trace or not chosen.profile)
    return form if chosen.profile else None, form if takes_trace else None


def export(result: Result, form: str | None, folder: Path) -> list[Path]:
    if form and (write_whole := exports.named(form).whole):
        folder.mkdir(parents=True, exist_ok=True)
        return write_whole(result, folder)
    profile = result.require_profile()
    if profile.summarized:
        raise TauError("a summary has no threads to write. Use --format archive, or show --json.")
    profile_form, trace_form = _given_forms(result, form) if form else _measurements_forms(result)
    trace = result.require_trace() if trace_form else None
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    if trace and trace_form:
        written += write_trace(trace, trace_form, folder)
    if profile_form:
        written += write_profile(profile, profile_form, folder)
    return written
