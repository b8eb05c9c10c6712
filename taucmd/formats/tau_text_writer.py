"""Writes TAU's profile.NODE.CONTEXT.THREAD files."""

import re
from pathlib import Path

import numpy as np

from taucmd.formats.tau_common import ThreadRows, each_thread, metadata_xml, numbers
from taucmd.formats.timers import Timers, one_line
from taucmd.progress import tracked


def _text(timers: Timers, thread: ThreadRows, metric: int) -> str:
    rows, name = thread.rows, one_line(timers.metrics[metric])
    metadata = {"Metric Name": name, **thread.metadata}
    metadata["Metric Name"] = name
    lines = [
        f"{len(rows)} templated_functions_MULTI_{name}",
        f"# Name Calls Subrs Excl Incl ProfileCalls # {metadata_xml(metadata)}",
    ]
    columns = (rows.calls, rows.child_calls, rows.exclusive[:, metric], rows.inclusive[:, metric])
    for item, values in zip(rows.item.tolist(), np.column_stack(columns).tolist(), strict=True):
        lines.append(
            f'"{timers.names[item]}" {numbers(values, 3)} 0 GROUP="{timers.groups[item]}" '
        )
    lines.append("0 aggregates")
    if thread.events:
        lines += [f"{len(thread.events)} userevents", "# eventname numevents max min mean sumsqr"]
        names = timers.events.names
        lines += (f'"{one_line(names[item])}" {numbers(values)}' for item, values in thread.events)
    return "\n".join(lines) + "\n"


def write(timers: Timers, folder: Path) -> list[Path]:
    folders = [folder / f"MULTI__{re.sub(r'[^A-Za-z0-9_]', '_', name)}" for name in timers.metrics]
    folders = folders if len(folders) > 1 else [folder]
    for each in folders:
        each.mkdir(exist_ok=True)
    written = []
    for thread in tracked(each_thread(timers), len(timers.threads), "Writing"):
        for metric, each in enumerate(folders):
            written.append(each / f"profile.{thread.identity}")
            written[-1].write_text(_text(timers, thread, metric), encoding="utf-8")
    return written
