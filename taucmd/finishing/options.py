"""How a run is to be finished."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from taucmd import select_file
from taucmd.select_file import SelectFile


@dataclass(frozen=True)
class Options:
    depth: int = 100
    resolution: str = "line"
    merge_metadata: bool = True
    selection: SelectFile = field(default_factory=SelectFile)
    compensate: bool = False
    call_sites: bool = False
    synchronize_clocks: bool = True
    message_sizes: bool = True
    unresolved_addresses: bool = False
    analyses_loops: bool = True
    keeps_source: bool = True
    notes: tuple[str, ...] = ()  # on the selection file's requests
    # For a run that did not end well: when it was last alive, and whether it ended by itself.
    cut_off: float | None = None
    crashed: bool = False
    lost_a_rank: bool = False  # its launcher said that one was killed, as for lack of memory

    @staticmethod
    def of(measurement: Mapping[str, Any], selection: str) -> "Options":
        parsed = select_file.parse(selection, "the selection file")
        return Options(
            measurement["callpath"],
            measurement["sample_resolution"],
            measurement["metadata_merge"],
            parsed,
            measurement["compensate"],
            measurement["callsite"],
            measurement["synchronize_clocks"],
            measurement["track_message"] or measurement["comm_matrix"] or measurement["shmem"],
            measurement["keep_unresolved_addr"],
            measurement.get("loop_analysis", True),
            measurement.get("keep_source", True),
            tuple(parsed.notes(measurement)),
        )
