"""Writes TAU's XML profiles: tauprofile.xml, merged or a summary; or snapshot.N.C.T files."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from taucmd.data.columns import Floats, Ints
from taucmd.data.numbering import Numbering
from taucmd.formats.tau_common import ThreadRows, each_thread, metadata_xml, numbers, xml_text
from taucmd.formats.timers import Timers
from taucmd.progress import tracked


def _definitions(timers: Timers, owner: str, items: Iterable[int]) -> Iterator[str]:
    yield f'<definitions thread="{owner}">'
    for number, metric in enumerate(timers.metrics):
        yield f'<metric id="{number}"><name>{xml_text(metric)}</name>'
        yield "<units>unknown</units></metric>"
    for item in items:
        name, group = xml_text(timers.names[item]), xml_text(timers.groups[item])
        yield f'<event id="{item}"><name>{name}</name><group>{group}</group></event>'
    for number, name in enumerate(timers.events.names):
        yield f'<userevent id="{number}"><name>{xml_text(name)}</name></userevent>'
    yield "</definitions>"


def _thread_document(
    timers: Timers, thread: ThreadRows, items: Iterable[int], name: str = "final"
) -> Iterator[str]:
    node, context, number = timers.threads[thread.index]
    yield "<profile_xml>"
    yield f'<thread id="{thread.identity}" node="{node}" context="{context}" thread="{number}">'
    yield metadata_xml(thread.metadata)
    yield "</thread>"
    yield from _definitions(timers, thread.identity, items)
    yield f'<profile thread="{thread.identity}">\n<name>{xml_text(name)}</name>'
    yield f'<interval_data metrics="{numbers(range(len(timers.metrics)))} ">'
    yield from (
        numbers(row, 3) + " "
        for row in np.column_stack([thread.rows.item, thread.rows.values()]).tolist()
    )
    yield "</interval_data>\n<atomic_data>"
    yield from (f"{item} {numbers(values)}" for item, values in thread.events)
    yield "</atomic_data>\n</profile>\n</profile_xml>\n"


def write_merged(timers: Timers, folder: Path) -> list[Path]:
    path = folder / "tauprofile.xml"
    with path.open("w", encoding="utf-8") as file:
        shared = _definitions(timers, "*", range(len(timers.names)))
        file.write("\n".join(["<profile_xml>", *shared, "</profile_xml>\n"]))
        for thread in tracked(each_thread(timers), len(timers.threads), "Writing"):
            file.write("\n".join(_thread_document(timers, thread, ())))
    return [path]


def write_snapshots(timers: Timers, folder: Path) -> list[Path]:
    written = []
    for thread in tracked(each_thread(timers), len(timers.threads), "Writing"):
        written.append(folder / f"snapshot.{thread.identity}")
        lines = _thread_document(timers, thread, thread.rows.item.tolist())
        written[-1].write_text("\n".join(lines), encoding="utf-8")
    return written


class SnapshotSeries:
    """Adds named profiles to snapshot.N.C.T files. A name has one number in all of them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._timers: Numbering[tuple[str, str]] = Numbering()
        self._events: Numbering[str] = Numbering()
        self._defined: dict[Path, set[int]] = {}  # the timers that each file has so far

    @property
    def written(self) -> list[Path]:
        return list(self._defined)

    def _renumbered(self, timers: Timers) -> Timers:
        pairs = zip(timers.names, timers.groups, strict=True)
        items = np.array([self._timers[pair] for pair in pairs], np.int32)
        events = np.array([self._events[name] for name in timers.events.names], np.int32)
        return replace(
            timers,
            names=[name for name, _ in self._timers],
            groups=[group for _, group in self._timers],
            rows=timers.rows.renumbered(items),
            events=replace(
                timers.events, names=list(self._events), item=events[timers.events.item]
            ),
        )

    def add(self, name: str, timers: Timers) -> None:
        timers = self._renumbered(timers)
        for thread in each_thread(timers):
            path = self._folder / f"snapshot.{thread.identity}"
            with path.open("a" if path in self._defined else "w", encoding="utf-8") as file:
                defined = self._defined.setdefault(path, set())
                new = sorted(set(thread.rows.item.tolist()) - defined)
                defined.update(new)
                file.write("\n".join(_thread_document(timers, thread, new, name)))


@np.errstate(over="ignore", invalid="ignore")
def _statistics(items: Ints, values: Floats, size: int, threads: int) -> dict[str, Floats]:
    """Each with its item in column 0. `all` counts a thread without a row as 0."""
    shape, present = (size, values.shape[1]), np.bincount(items, minlength=size)
    total, squares, least, most = (np.full(shape, start) for start in (0.0, 0.0, np.inf, -np.inf))
    for operation, table, added in (
        (np.add, total, values),
        (np.add, squares, values**2),
        (np.minimum, least, values),
        (np.maximum, most, values),
    ):
        operation.at(table, items, added)
    found = {"total": total, "min_no_null": least, "max_no_null": most}
    for name, count in (("all", threads), ("no_null", np.maximum(present, 1)[:, None])):
        found[f"mean_{name}"] = mean = total / count
        found[f"stddev_{name}"] = np.sqrt(np.maximum(squares / count - mean**2, 0))
    return {
        name: np.column_stack([np.arange(size), np.nan_to_num(table)])[present > 0]
        for name, table in found.items()
    }


def write_summary(timers: Timers, folder: Path) -> list[Path]:
    count, events = len(timers.threads), timers.events
    rows = timers.rows.coalesced()
    of_timers = _statistics(rows.item, rows.values(), len(timers.names), count)
    of_events = _statistics(events.item, events.values, len(events.names), count)
    lines = [
        "<profile_xml>",
        *_definitions(timers, "*", range(len(timers.names))),
        "</profile_xml>",
    ]
    lines += ["<profile_xml>", '<thread id="0.0.0" node="0" context="0" thread="0">']
    lines += [metadata_xml(timers.metadata.of_thread(0)), "</thread>\n</profile_xml>"]
    for name, table in of_timers.items():
        tag = f"{name}_derivedprofile" if name.startswith(("min", "max")) else "derivedprofile"
        lines += [
            f'<profile_xml>\n<derivedentity id="{name}">\n</derivedentity>',
            f'<{tag} derivedentity="{name}">',
            f'<derivedinterval_data metrics="{numbers(range(len(timers.metrics)))} ">',
            *(numbers(row) + " " for row in table.tolist()),
            "</derivedinterval_data>\n<derivedatomic_data>",
            *(numbers(row) for row in of_events[name].tolist() if name != "total"),
            f"</derivedatomic_data>\n</{tag}>\n</profile_xml>",
        ]
    (path := folder / "tauprofile.xml").write_text("\n".join([*lines, ""]), encoding="utf-8")
    return [path]
