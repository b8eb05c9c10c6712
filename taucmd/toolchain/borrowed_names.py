"""Keeps a program that probes for a library from finding our wrappers of its functions.

glibc's loader binds a call to a symbol of a hidden version, if the call names that version, or if
it names none and the version is the library's first. dlsym passes over hidden versions. So our
wrappers get the calls, while dlsym finds the real function, or nothing, as it does without us.
"""

from collections.abc import Mapping
from pathlib import Path

UNVERSIONED = "TAUCMD"  # our first version, for the names of a library that has none

_HIDDEN = 0x8000
_GLOBAL = 1  # the index of a symbol that has no version


def versions_in(symbols: set[str], names: list[str]) -> dict[str, str]:
    """The version of each name among a library's symbols, which are spelled NAME@VERSION."""
    versions = dict(symbol.split("@", 1) for symbol in sorted(symbols) if "@" in symbol)
    return {name: versions.get(name, UNVERSIONED) for name in names}


def version_script(versions: Mapping[str, str]) -> str:
    names: dict[str, list[str]] = {UNVERSIONED: []}
    for name, version in versions.items():
        names.setdefault(version, []).append(f"{name};")
    return "".join(f"{version} {{ {' '.join(names[version])} }};\n" for version in names)


def hide_versions(library: Path) -> None:
    """A linker hides a version only if the source gives each function a second name."""
    from elftools.elf.elffile import ELFFile

    with library.open("r+b") as file:
        elf = ELFFile(file)
        [table] = elf.iter_sections("SHT_GNU_versym")
        [definitions] = elf.iter_sections("SHT_GNU_verdef")
        # The versions that we define are numbered before those that we need of libc.
        last_own = definitions["sh_info"]
        indexes = memoryview(bytearray(table.data())).cast("H")
        for symbol, index in enumerate(indexes):
            if _GLOBAL < index <= last_own:
                indexes[symbol] = index | _HIDDEN
        file.seek(table["sh_offset"])
        file.write(indexes)
