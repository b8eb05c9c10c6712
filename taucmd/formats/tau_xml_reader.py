"""Reads TAU's merged, summary and snapshot profiles: several XML documents in a row."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

import numpy as np

from taucmd.data.columns import Floats
from taucmd.data.metadata import Metadata
from taucmd.data.numbering import Numbering
from taucmd.data.rows import Rows
from taucmd.errors import TauError
from taucmd.formats.spelling.events import NamedEvents
from taucmd.formats.timers import Timers, unreadable_notes
from taucmd.progress import tracked

_CHUNK = 1 << 20
_STATISTICS = ("total", "min_no_null", "max_no_null", "stddev_all")
_SHARED = "*"

Identity = tuple[int, ...]


def _sections(path: Path) -> Iterator[Element]:
    """The children of each document. Inside our outer element, a DOCTYPE is an error."""
    parser: Any = XMLPullParser(["end"])
    parser.feed("<documents>")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        chunks = iter(lambda: file.read(_CHUNK), "")
        for chunk in tracked(chunks, path.stat().st_size // _CHUNK + 1, "Reading"):
            parser.feed(re.sub(r"\0|\A\s*<\?xml[^>]*>", "", chunk))
            for _, element in parser.read_events():
                if element.tag in ("thread", "definitions") or element.tag.endswith("profile"):
                    yield element
                    element.clear()
    parser.feed("</documents>")
    list(parser.read_events())
    parser.close()


def _table(element: Element | None, columns: int) -> Floats:
    words = (element.text or "").split() if element is not None else []
    return np.array(words, np.float64).reshape(-1, columns)


class _Reader:
    def __init__(self) -> None:
        self.metrics: Numbering[str] = Numbering()
        self.names: Numbering[str] = Numbering()
        self.groups: dict[int, str] = {}
        self.identities: dict[str, Identity] = {}
        self.metadata: dict[Identity, dict[str, str]] = {}
        self.defined: dict[tuple[str, str, int], str] = {}  # by thread, tag and id
        # By thread or statistic. Of several snapshots, the last has the whole run.
        self.timers: dict[Identity | str, tuple[list[int], Floats]] = {}
        self.events: dict[Identity | str, list[tuple[str, list[float]]]] = {}

    def add(self, section: Element) -> None:
        if section.tag == "thread":
            identity = tuple(int(section.attrib[key][:9]) for key in ("node", "context", "thread"))
            self.identities[section.attrib["id"]] = identity
            pairs = (
                (a.findtext("name", ""), a.findtext("value", "")) for a in section.iter("attribute")
            )
            self.metadata.setdefault(identity, {}).update(pairs)
        elif section.tag == "definitions":
            self._define(section)
        elif section.tag == "profile":
            owner = section.attrib["thread"]
            self._add_values(section, owner, self.identities[owner], "")
        else:
            self._add_values(section, _SHARED, section.attrib["derivedentity"], "derived")

    def _define(self, section: Element) -> None:
        for entry in section:
            name = " ".join(entry.findtext("name", "").split())
            self.defined[section.attrib["thread"], entry.tag, int(entry.attrib["id"])] = name
            if entry.tag == "event":
                self.groups[self.names[name]] = entry.findtext("group", "")

    def _name(self, owner: str, tag: str, number: float) -> str:
        own = self.defined.get((owner, tag, int(number)))
        return self.defined[_SHARED, tag, int(number)] if own is None else own

    def _add_values(self, section: Element, owner: str, key: Identity | str, prefix: str) -> None:
        if (intervals := section.find(f"{prefix}interval_data")) is not None:
            ids = intervals.attrib["metrics"].split()
            metrics = [self.metrics[self._name(owner, "metric", int(each))] for each in ids]
            table = _table(intervals, 3 + 2 * len(metrics))
            if not np.isfinite(table).all():
                raise ValueError("a value is not a finite number")
            table[:, 0] = [self.names[self._name(owner, "event", n)] for n in table[:, 0].tolist()]
            self.timers[key] = metrics, table
        atomic = _table(section.find(f"{prefix}atomic_data"), 6).tolist()
        self.events[key] = [(self._name(owner, "userevent", row[0]), row[1:]) for row in atomic]

    def rows(self, key: Identity | str, thread: int) -> Rows:
        metrics, table = self.timers.get(key, ([], np.zeros((0, 3))))
        full = np.zeros((len(table), 4 + 2 * len(self.metrics)))
        full[:, 0], full[:, 1:4] = thread, table[:, :3]
        full[:, [4 + 2 * metric + side for metric in metrics for side in (0, 1)]] = table[:, 3:]
        return Rows.of(full, len(self.metrics))

    def timers_of(self, problems: list[str]) -> Timers:
        threads = sorted(key for key in self.timers if isinstance(key, tuple))
        keys: list[Identity | str] = [*threads]
        events = [(t, *event) for t, key in enumerate(keys) for event in self.events[key]]
        metadata, count = [self.metadata[thread] for thread in threads], 0
        if not threads:  # The summary format, which does not say how many threads there were.
            total, mean = (self.timers[key][1][:, 1].sum() for key in ("total", "mean_all"))
            count, keys, threads = round(total / mean), [*_STATISTICS], [(0, 0, 0)]
            metadata = [next(iter(self.metadata.values()), {})]
            scale = np.array([count, 1, 1, 1, count])
            events = [(0, name, list(v * scale)) for name, v in self.events["mean_all"]]
        return Timers(
            metrics=list(self.metrics),
            threads=np.array(threads, np.int32),
            names=list(self.names),
            groups=[self.groups[number] for number in range(len(self.names))],
            rows=Rows.joined(self.rows(key, thread) for thread, key in enumerate(keys)),
            events=NamedEvents.of(events),
            metadata=Metadata.of(metadata),
            notes=problems,
            summarized=count,
        )


def read(paths: list[Path]) -> Timers:
    reader, problems = _Reader(), []
    for path in tracked(paths, len(paths), "Reading"):
        try:
            for section in _sections(path):
                reader.add(section)
        except ParseError as error:
            cause = str(error).partition(":")[0]
            problems.append(
                f"{path}:{error.position[0]}: the rest is cut off or damaged ({cause})."
            )
        except (KeyError, ValueError, OverflowError) as error:
            problems.append(f"{path}: the rest has a wrong number or an undefined id ({error}).")
    has_summary = "mean_all" in reader.timers and reader.timers["mean_all"][1][:, 1].any()
    has_threads = any(isinstance(key, tuple) for key in reader.timers)
    if not reader.metrics or not (has_threads or (has_summary and "total" in reader.timers)):
        cause = problems[0] if problems else f"{paths[0]} holds no profile."
        raise TauError(f"{cause} Copy it again, or run the program again.")
    return reader.timers_of(unreadable_notes(problems))
