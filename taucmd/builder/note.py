"""The ELF note in which `tau` tells what an executable was built for."""

import json
from pathlib import Path

from taucmd.builder import runtime
from taucmd.invocation import python_command
from taucmd.model.configuration import Configuration
from taucmd.model.measurement import Measurement
from taucmd.toolchain import cache, compilers
from taucmd.toolchain.compilation import SOURCES, Unit, arch_of, compile_units, sources_digest


def for_finishing(measurement: Measurement) -> dict[str, str]:
    """What runtime/core/finish.c needs, outside a trial."""
    python, *_, code = python_command("taucmd.runner.standalone")
    return {
        "TAUCMD_PYTHON": python,
        "TAUCMD_FINISH": code,
        "TAUCMD_MEASUREMENT": json.dumps(measurement.given()),
    }


def compile_note(configuration: Configuration, has_runtime: bool, static: bool) -> Path:
    measurement = configuration.measurement
    entries = {"TAUCMD_BUILT": measurement.build}
    if has_runtime:
        entries |= measurement.variables()
        entries |= for_finishing(measurement)
        if static:
            entries["TAUCMD_STATIC"] = ",".join(runtime.static_features(configuration))
    text = "\0".join(f"{name}={value}" for name, value in entries.items())
    literal = "".join(f"\\{byte:03o}" for byte in text.encode(errors="surrogateescape"))
    cc = compilers.require(configuration.target.cc, "--cc")
    flags = (f'-DTAU_NOTE_TEXT="{literal}"', "-g0", "-fno-sanitize=all")

    def build(folder: Path) -> None:
        unit = Unit(cc, SOURCES / "link/note.c", flags)
        compile_units([unit], arch_of(configuration.target), folder)[0].rename(folder / "note.o")

    key = [sources_digest(), compilers.identity(cc), text]
    about = f"note for {entries['TAUCMD_BUILT']} executables"
    return cache.obtain("note", key, about, build) / "note.o"
