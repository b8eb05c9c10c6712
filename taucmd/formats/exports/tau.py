"""TAU's profile.N.C.T files, and its traces."""

from pathlib import Path

from taucmd.data.profile import Profile
from taucmd.formats import tau_text_writer, tau_trace_writer
from taucmd.formats.exports import Format
from taucmd.formats.to_timers import to_timers


def _write(profile: Profile, folder: Path) -> list[Path]:
    return tau_text_writer.write(to_timers(profile), folder)


FORMAT = Format(profile=_write, trace=tau_trace_writer.write)
