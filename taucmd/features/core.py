"""The call tree, the raw file and the process's identity, which every runtime has."""

from taucmd import launchers
from taucmd.features.feature import WITHOUT_THREAD_SANITIZER, Build, Feature, Part


def _part(build: Build) -> Part:
    """runtime/core/identity.c takes the launchers from its flags."""
    passers = ",".join(f'"{name}"' for name in launchers.passers())
    rows = (f'{{"{e.name}","{e.mark}","{e.rank}","{e.size}"}}' for e in launchers.LAUNCHERS)
    return Part(
        ("core/*.c",),
        {"x86_64": ("unwind.c", "cfi.c"), "generic": ("unwind.c",)},
        flags=(f"-DTAU_PASSERS={passers}", f"-DTAU_LAUNCHERS={','.join(rows)}"),
        file_flags=dict.fromkeys(("signals.c", "symbols.c"), WITHOUT_THREAD_SANITIZER),
    )


FEATURE = Feature("core", is_asked=lambda measurement: True, part=_part, order=0)
