"""Our archive: a zip file with a trial's record, profile, trace and output.

Members are read by their known names and never unpacked by their own, so an archive cannot choose
where anything is written.
"""

import io
import re
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import IO

from taucmd.data import record
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.errors import TauError
from taucmd.store import PROFILE, profile_file, trial_folder

MAX_UNPACKED_BYTES = 4 << 30

_MEMBERS = (record.NAME, *trial_folder.PROFILES, *trial_folder.TRACES, record.OUTPUT)


def write(result: Result, folder: Path) -> list[Path]:
    path = folder / f"trial-{re.sub(r'[^A-Za-z0-9_]+', '-', result.label).strip('-')[-100:]}.zip"
    for _ in result.trace.each_block("Checking the trace") if result.trace else ():
        pass  # It is copied unread, and damage must not wait until the original is gone.
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(record.NAME, record.as_text(result.record_or_stand_in()))
        if result.profile:
            with archive.open(PROFILE, "w", force_zip64=True) as member:
                profile_file.write_to(result.profile, member)
        if result.trace:
            with archive.open(result.trace.file_name, "w", force_zip64=True) as member:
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
    from taucmd.store.checking import check

    try:
        with zipfile.ZipFile(path) as archive:
            _check_members(archive, path)
            members = {name: archive.read(name) for name in archive.namelist()}
        about = _checked_record(members[record.NAME], str(path))

        def opened(name: str) -> tuple[IO[bytes], str]:
            return io.BytesIO(members.pop(name)), str(path)

        trace = None
        if profile := trial_folder.read_profile(members, opened):
            check(profile)
            trace = trial_folder.read_trace(members, opened, profile)
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise TauError(f"{path} is cut off or damaged ({cause}). Copy it again.") from None
    return Result(str(path), about, profile, lambda: members.get(record.OUTPUT, b""), trace)
