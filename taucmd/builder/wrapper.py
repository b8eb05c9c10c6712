"""`tau COMPILER ...`: adds our flags to a compile line, and becomes the compiler.

This runs once per source file, so it imports none of typer, SQLAlchemy, pydantic and Alembic. What
to add is worked out by taucmd.builder.plan in another process, and kept in the project for as long
as nothing that it depends on changes.
"""

from __future__ import annotations

import os
import sys

from taucmd import __version__, location
from taucmd.builder import compiler_names
from taucmd.errors import TauError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from taucmd.builder.compile_line import CompileLine

_PLAN_VARIABLES = (
    "TAUCMD_CACHE",
    "TAUCMD_CFLAGS",
    "XDG_CACHE_HOME",
    "HOME",
    "LOADEDMODULES",
    "PATH",
    "TAU_MAKEFILE",
    "TAU_COMPILER_SELECT_FILE",
    "TAU_COMPILER_MIN_INSTRUCTION_COUNT",
)
_SELECTED_SETTINGS = """
    SELECT t.settings, a.settings, m.settings, (SELECT version_num FROM alembic_version)
    FROM experiments e
    JOIN projects p ON p.id = e.project_id AND p.selected
    JOIN targets t ON t.id = e.target_id
    JOIN applications a ON a.id = e.application_id
    JOIN measurements m ON m.id = e.measurement_id
    WHERE CASE WHEN :name IS NULL THEN e.selected ELSE e.name = :name END
"""


def _find(compiler: str) -> str:
    folders = [""] if "/" in compiler else os.get_exec_path()
    for path in (os.path.join(folder, compiler) for folder in folders):
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return os.path.abspath(path)
    raise TauError(f"no compiler '{compiler}'. Load its module, or give its path.")


def _selected_settings(project: str) -> list[tuple[str, ...]] | None:
    """None if anything is amiss: making the plan then says what."""
    import sqlite3

    from taucmd.model.connection import connect

    path = os.path.join(project, location.DATABASE)
    try:
        connection = connect(path)
        query = connection.execute(_SELECTED_SETTINGS, {"name": location.experiment_override()})
        rows = query.fetchall()
        connection.close()
    except (sqlite3.Error, OSError):
        return None
    return rows or None


def selected_target() -> dict[str, object] | None:
    """Its settings as they are stored; None outside a project."""
    import json

    if not (project := location.project_to_build_for()):
        return None
    if rows := _selected_settings(project):
        return dict(json.loads(rows[0][0]))
    from taucmd.model.store import open_store  # It puts the project right, or says what is amiss.

    with open_store(os.path.dirname(project)).read() as catalog:
        return catalog.selected().target.settings.given()


def _make_plan(request: list[str]) -> bytes:
    import subprocess

    from taucmd.invocation import python_command

    command = [*python_command("taucmd.builder.plan"), *request]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    if result.returncode:
        sys.exit(result.returncode)
    return result.stdout


def _unpack(plan: bytes) -> list[list[str]]:
    """A plan is six lists of words: the fields of taucmd.builder.plan.Plan."""
    parts = os.fsdecode(plan).split("\1")
    return [[word for word in part.split("\0") if word] for part in parts]


def _plan(request: list[str], in_project: bool) -> list[list[str]]:
    import zlib

    project = location.project_to_build_for() if in_project else None
    settings = project and _selected_settings(project)
    if project and not settings:
        return _unpack(_make_plan(request))
    stamps = [os.stat(path).st_mtime_ns for path in (request[0], __file__)]
    variables = [os.environ.get(name) for name in _PLAN_VARIABLES]
    key = ascii([__version__, sys.executable, request, stamps, settings, variables]).encode()
    path = os.path.join(project or location.cache_folder(), "plans", f"{zlib.crc32(key):08x}")
    if os.path.exists(path):
        with open(path, "rb") as file:
            stored_key, _, plan = file.read().partition(b"\n")
        if stored_key == key and all(map(os.path.exists, _unpack(plan)[0])):
            return _unpack(plan)
    plan = _make_plan(request)
    if not project or _selected_settings(project) == settings:
        _keep(path, key + b"\n" + plan)
    return _unpack(plan)


def _keep(path: str, content: bytes) -> None:
    draft = f"{path}.{os.uname().nodename}.{os.getpid()}"
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(draft, "wb") as file:
            file.write(content)
        os.replace(draft, path)
    except OSError:
        pass  # A read-only project compiles all the same, only slower.


def _request(compiler: str, line: CompileLine) -> list[str]:
    traits = {"sources": line.has_sources, "static": line.static, "debug": line.sets_debug}
    return [compiler, line.product, *(trait for trait in traits if traits[trait])]


def _step_aside_of_ccache(line: CompileLine) -> None:
    """A ccache that runs us cannot see the flags that we add, and would hand back objects of
    another measurement. If its preprocessing fails, it stores nothing, and runs the whole line."""
    try:
        parent = os.readlink(f"/proc/{os.getppid()}/exe")
    except OSError:
        return
    if os.path.basename(parent) != "ccache" or not line.has_sources:
        return
    if "-E" in line.options:
        sys.exit(1)
    raise TauError(
        "ccache runs before tau, in a mode that would mix up the objects of two measurements. Put "
        "tau first, as in `tau ccache gcc`, or use `tau build`."
    )


def become(command: list[str]) -> NoReturn:
    import signal

    from taucmd.invocation import SIGNALS_TO_RESTORE, user_environment

    path = _find(command[0])
    for number in SIGNALS_TO_RESTORE:
        signal.signal(number, signal.SIG_DFL)
    os.execve(path, command, user_environment())


def run(command: list[str], measurement: str = "") -> NoReturn:
    """With a measurement, as JSON, no project has a say."""
    from taucmd.builder.compile_line import CompileLine

    # A cache stays in front of the compiler, where it sees our flags.
    cache = command[:1] if compiler_names.is_cache(command[0]) else []
    if cache and (len(command) == 1 or command[1].startswith("-")):
        become(command)
    command = command[len(cache) :]
    compiler, line = _find(command[0]), CompileLine(command[1:])
    if line.product == "nothing":
        become([*cache, *command])
    _step_aside_of_ccache(line)
    request = _request(compiler, line) + [measurement] * bool(measurement)
    _, first, last, each_source, instead, remarks = _plan(request, in_project=not measurement)
    if instead:
        become([*instead, *command[1:]])
    if each_source:
        from taucmd.builder.source.each_source import compile_each

        sys.exit(compile_each(compiler, line, each_source[0], first, last))
    if remarks and not cache:  # A cache would keep the object, and not the remarks.
        from taucmd.builder.remarks import flags_for

        last += flags_for(line, *remarks)
    become([*cache, command[0], *first, *command[1:], *last])
