"""Our archive: a zip file with a trial's record, profile, trace and output.

Members are read by their known names and never unpacked by their own, so an archive cannot choose
where anything is written.
"""

import io
import json
import re
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path

from taucmd.data import record
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.errors import TauError
from taucmd.store import profile_file, trace_file

MAX_UNPACKED_BYTES = 4 << 30

_MEMBERS = (record.NAME, profile_file.NAME, trace_file.NAME, record.OUTPUT)


def write(result: Result, folder: Path) -> list[Path]:
    path = folder / f"trial-{re.sub(r'[^A-Za-z0-9_]+', '-', result.label).strip('-')[-100:]}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(record.NAME, json.dumps(asdict(result.record_or_stand_in()), indent=1))
        if result.profile:
            with archive.open(profile_file.NAME, "w", force_zip64=True) as member:
                profile_file.write_to(result.profile, member)
        if result.trace:
            with archive.open(trace_file.NAME, "w", force_zip64=True) as member:
                result.trace.copy_to(member)
        if output := result.read_output():
            archive.writestr(record.OUTPUT, output)
    return [path]


def _check_members(archive: zipfile.ZipFile, path: Path) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise TauError(f"{path} unpacks to more than 4 GiB, the limit for an archive.")
    strays = [name for name in archive.namelist() if name not in _MEMBERS]
    if strays or record.NAME not in archive.namelist():
        cause = f"it holds {strays[0]!r}" if strays else f"it has no {record.NAME}"
        raise TauError(
            f"{path} is not a taucmd archive: {cause}. Make one with `tau trial export --format "
            "archive`, or unpack other profiles and give their folder."
        )


def _checked_record(data: bytes, source: str) -> TrialRecord:
    from pydantic import TypeAdapter

    about = record.parse(data, source)
    return TypeAdapter(TrialRecord).validate_python(asdict(about))


def read(path: Path) -> Result:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_members(archive, path)
            members = {name: archive.read(name) for name in archive.namelist()}
        about = _checked_record(members[record.NAME], str(path))
        profile = trace = None
        if profile_file.NAME in members:
            profile = profile_file.read_foreign(io.BytesIO(members[profile_file.NAME]), str(path))
        if profile and trace_file.NAME in members:
            trace = trace_file.Trace(io.BytesIO(members[trace_file.NAME]), profile, str(path))
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise TauError(f"{path} is cut off or damaged ({cause}). Copy it again.") from None
    return Result(str(path), about, profile, lambda: members.get(record.OUTPUT, b""), trace)
