"""A thread's user events under TAU's names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from taucmd.finishing import allocations
from taucmd.finishing.places import Places
from taucmd.finishing.raw import Label

_BY_PEER = {
    "Message size sent": "to",
    "Message size received": "from",
    "Message size fetched": "from",
}
_OF_A_FILE = re.compile(r"(.*?) <file=.*>", re.DOTALL)


def _label(places: Places, address: int) -> Label:
    return places.process.labels.get(places.thread.nodes[address].address, Label())


def names_of(places: Places, address: int, depth: int) -> list[str]:
    """An event's own name first, then those that it also counts under. The last is the fullest."""
    node, peer = places.thread.nodes[address], places.thread.events[address].peer
    name, group, *_ = _label(places, address)
    if direction := _BY_PEER.get(name):
        return [f"{name} {direction} all nodes", *[f"{name} {direction} node {peer}"] * (peer >= 0)]
    names = [name, match[1]] if (match := _OF_A_FILE.fullmatch(name)) else [name]
    if group in ("context", "allocation"):
        root, *path = places.tables.names_on(places.of(node.parent).path)
        site = allocations.site_of(places, node.parent) if group == "allocation" else ""
        names.append(f"{name}{site} : {' => '.join(path[-max(depth, 1) :]) or root}")
    return names


def events_of(places: Places, depth: int) -> Iterator[tuple[str, Sequence[float]]]:
    parts: defaultdict[str, list[Sequence[float]]] = defaultdict(list)
    for address, values in places.thread.events.items():
        count, group = places.thread.nodes[address].calls, _label(places, address).group
        if not count or group == "trace only":
            continue
        for name in (names := names_of(places, address, depth)):
            parts[name].append((count, *values[:4]))
        if group == "allocation" and (leak := allocations.leak_of(places, address)):
            parts[f"MEMORY LEAK! {names[-1]}"].append(leak)
    for name, rows in parts.items():
        counts, totals, least, most, squares = zip(*rows, strict=True)
        yield name, (sum(counts), max(most), min(least), sum(totals) / sum(counts), sum(squares))
