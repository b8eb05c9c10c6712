"""What the writers of TAU's text and XML formats share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape

import numpy as np

from taucmd.data.rows import Rows
from taucmd.formats.timers import Timers, one_line


@dataclass(frozen=True)
class ThreadRows:
    identity: str  # NODE.CONTEXT.THREAD
    index: int
    rows: Rows
    events: list[tuple[int, list[float]]]
    metadata: dict[str, str]


def each_thread(timers: Timers) -> Iterator[ThreadRows]:
    events = timers.events
    order = np.argsort(events.thread, kind="stable")
    starts = np.searchsorted(events.thread[order], np.arange(len(timers.threads) + 1))
    for index, rows in enumerate(timers.rows.by_thread(len(timers.threads))):
        own = order[starts[index] : starts[index + 1]]
        pairs = zip(events.item[own].tolist(), events.values[own].tolist(), strict=True)
        identity = ".".join(map(str, timers.threads[index]))
        metadata = timers.metadata.shared | timers.metadata.by_thread[index]
        yield ThreadRows(identity, index, rows, list(pairs), metadata)


def numbers(values: Iterable[float], decimals: int | None = None) -> str:
    return " ".join(f"{v if decimals is None else round(v, decimals):.16G}" for v in values)


def xml_text(text: str) -> str:
    return escape(one_line(text), quote=False)


def metadata_xml(metadata: dict[str, str]) -> str:
    attributes = (
        f"<attribute><name>{xml_text(name)}</name><value>{xml_text(value)}</value></attribute>"
        for name, value in metadata.items()
    )
    return f"<metadata>{''.join(attributes)}</metadata>"
