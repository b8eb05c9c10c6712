"""Reads whatever kind of profile is at a path."""

import re
from pathlib import Path

from taucmd.data import record
from taucmd.data.result import Result
from taucmd.errors import TauError
from taucmd.finishing import finish, raw, raw_folder
from taucmd.finishing.options import Options
from taucmd.formats import archive, ppk, tau_text_reader, tau_trace_reader, tau_xml_reader
from taucmd.formats.from_timers import from_timers
from taucmd.formats.timers import Timers

_XML_NAME = re.compile(r"tauprofile\.xml|snapshot\.\d+\.\d+\.\d+", re.IGNORECASE)


def _matching(entries: list[Path], name: re.Pattern[str]) -> list[Path]:
    return [entry for entry in entries if name.fullmatch(entry.name)]


def _traces(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if entry.suffix.lower() == ".trc")


def _timers_in_folder(folder: Path) -> Timers | None:
    entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    metrics = [e for e in entries if e.name.upper().startswith("MULTI__") and e.is_dir()]
    groups = [entries, *(list(each.iterdir()) for each in metrics)]
    own, *by_metric = (_matching(group, tau_text_reader.FILE_NAME) for group in groups)
    if own or any(by_metric):
        return tau_text_reader.read([own] if own else [*filter(None, by_metric)])
    documents = _matching(entries, _XML_NAME)
    return tau_xml_reader.read(documents) if documents else None


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


def timers_at(path: Path) -> Timers | None:
    """TAU's rows as they are; None if the path has no profile in one of TAU's formats."""
    if path.is_dir():
        return _timers_in_folder(path)
    if not path.is_file():
        raise TauError(f"no file or folder {path}. Check the path.")
    start = _start_of(path)
    if start.startswith(b"PK") or path.suffix.lower() in (".trc", raw.SUFFIX):
        return None
    if start.startswith(b"\x1f\x8b") or path.suffix.lower() == ".ppk":
        return ppk.read(path)
    if start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<") or _XML_NAME.fullmatch(path.name):
        return tau_xml_reader.read([path])
    return tau_text_reader.read([[path]])


def load(path: Path, with_trace: bool = False) -> Result:
    """Of a folder with both profiles and traces, `with_trace` reads the traces."""
    label = str(path)
    if (path / record.NAME).exists():
        return raw_folder.load(label, path, record.read(path))
    if not (with_trace and path.is_dir() and _traces(path)) and (timers := timers_at(path)):
        unread = (
            f"the traces in {path} are not read, as it has profiles too. Put its *.trc and *.edf "
            "files in a folder of their own, and give that."
        )
        has_traces = path.is_dir() and _traces(path)
        return Result(label, None, from_timers(timers), trace_problem=unread if has_traces else "")
    entries = sorted(path.iterdir()) if path.is_dir() else [path]
    if traces := [entry for entry in entries if entry.suffix.lower() == ".trc"]:
        return tau_trace_reader.read(traces, label)
    if files := [entry for entry in entries if entry.suffix == raw.SUFFIX]:
        return Result(label, None, finish.finish_files(files, Options()))
    if path.is_file():
        return archive.read(path)
    if len(packed := [entry for entry in entries if entry.suffix.lower() in (".ppk", ".zip")]) == 1:
        return load(packed[0])
    raise TauError(
        f"no profile in {path}: it has no profile.N.C.T, MULTI__ folders, tauprofile.xml, "
        "snapshot.N.C.T or *.trc. Give the folder that holds them, a .ppk file or an archive."
    )
