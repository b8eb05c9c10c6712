"""TAU's tauprofile.xml, with statistics in place of the threads."""

from pathlib import Path

from taucmd.data.profile import Profile
from taucmd.formats import tau_xml_writer
from taucmd.formats.exports import Format
from taucmd.formats.to_timers import to_timers


def _write(profile: Profile, folder: Path) -> list[Path]:
    return tau_xml_writer.write_summary(to_timers(profile), folder)


FORMAT = Format(profile=_write)
