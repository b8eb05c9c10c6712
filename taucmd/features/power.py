"""Each host's power and energy, from RAPL's counters."""

import os
from pathlib import Path
from typing import Annotated

from taucmd.errors import TauError
from taucmd.features.feature import Feature, Launch, when_linked_in
from taucmd.settings.declaration import BOOLEAN, Setting


class Settings:
    power: Annotated[
        bool,
        Setting(BOOLEAN, "Read each host's power and energy.", "TAU_TRACK_POWER", records=True),
    ] = False


_NOTES = {
    "no power": "Power was not recorded: nothing readable matches {value}.",
}


def _zones() -> str:
    folder = Path(os.environ.get("TAUCMD_POWERCAP") or "/sys/class/powercap")
    if not (counters := list(folder.glob("*-rapl:*/energy_uj"))):
        raise TauError(
            f"--power needs RAPL counters, and {folder} has none. An administrator can load the "
            "intel_rapl_msr module; virtual machines rarely have them."
        )
    if not (readable := [path.parent.name for path in counters if os.access(path, os.R_OK)]):
        raise TauError(f"--power cannot read {counters[0]}. An administrator can make it readable.")
    return ", ".join(sorted(readable))


def _prepare(launch: Launch) -> None:
    if launch.measurement.power and launch.runs_here:
        _zones()


FEATURE = Feature(
    "power",
    Settings,
    is_asked=lambda measurement: measurement.power,
    is_of_use=when_linked_in,
    needs=("sampling",),
    order=9,
    prepare=_prepare,
    probes={"power": lambda bench: _zones()},
    notes=_NOTES,
)
