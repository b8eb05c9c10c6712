"""Python's functions and lines. In any other program this does nothing."""

import re
import shutil
from typing import Annotated

from taucmd.errors import TauError
from taucmd.features.feature import Bench, Build, Feature, Launch, Part
from taucmd.settings.declaration import BOOLEAN, Setting
from taucmd.toolchain import compilers


class Application:
    python: Annotated[
        bool | None,
        Setting(BOOLEAN, "Profile Python's functions. F profiles the interpreter's own C code."),
    ] = None


_NOTES = {
    "python error": "The Python interpreter was profiled as a C program: {value}.",
    "python hooks taken": "Python calls were not counted, and running functions not timed, while "
    "the program held both sys.setprofile and sys.settrace, or took one under an audit hook. That "
    "part of the run is the timer [Python calls not counted].",
    "python hooks taken everywhere": "The program took both of Python's hooks from running "
    "threads. Their later calls may be missing, with that time in the functions that ran then.",
    "python raw thread": "Python calls were not counted in threads that were started by `_thread` "
    "and not by `threading`.",
    "python not counted": "Python calls were not counted: the interpreter refused our hook.",
}


def _part(build: Build) -> Part:
    return Part(("python/*.c",), files=("python/start_up.py", "../taucmd_regions.py"))


def _prepare(launch: Launch) -> None:
    launch.variables["TAUCMD_PYTHON_FRAMES"] = "0" if launch.application.python is False else "1"


def _probe(bench: Bench) -> str:
    python = bench.target.python_interpreter and shutil.which(bench.target.python_interpreter)
    version = compilers.version(python) if python else "no python3"
    if not re.match(r"Python 3\.(9|1[0-4])\.", version):
        raise TauError(f"{version}. Functions are named in CPython 3.9 to 3.14.")
    return f"{python}, {version}"


FEATURE = Feature(
    "python",
    application=Application,
    is_of_use=lambda build: not build.static,  # What a command will run cannot be known.
    part=_part,
    order=16,
    prepare=_prepare,
    probes={"Python": _probe},
    notes=_NOTES,
)
