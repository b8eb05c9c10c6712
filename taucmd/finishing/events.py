"""Which events the values that the runtime noted count under."""

import re

import numpy as np

from taucmd.data import axis, libraries
from taucmd.data.columns import Flags, Ints
from taucmd.data.events import NO_PEER, Event, EventRows
from taucmd.data.numbering import Numbering
from taucmd.event_kinds import EventKind
from taucmd.finishing.part import ValueRows
from taucmd.finishing.places import Places
from taucmd.finishing.raw import Kind, Label, Process
from taucmd.formats.spelling.events import parse_label

_WITH_CONTEXT, _TRACE_ONLY = "context", "trace only"  # see runtime/core/label.h
_KINDS = {kind.value: kind for kind in EventKind}
_OF_SIZES = (EventKind.SENT, EventKind.RECEIVED)
_OF_MESSAGES = (*_OF_SIZES, EventKind.FETCHED)
_BY_PATH = (EventKind.BYTES_READ, EventKind.BYTES_WRITTEN, EventKind.ALLOCATED)

_LEVELS = (EventKind.HEAP_SIZE, EventKind.RESIDENT, EventKind.PEAK_RESIDENT, EventKind.POWER)
# These are noted long after their time, so a window has none.
_NOTED_LATE = (EventKind.DEVICE_BUSY, EventKind.DEVICE_IDLE, EventKind.DEVICE_KEPT_WAITING)

_PASSES_IT_ON = re.compile(
    r"/(ld|libc|libstdc\+\+|libc\+\+|libc\+\+abi|libjemalloc|libtcmalloc\w*)[.-][^/]*$"
)
# These keep memory for themselves until the process ends.
_KEEPS_ITS_OWN = re.compile(
    r"/(ld-|lib(g?omp|iomp|gfortran|mpi|pmix|open-|event|hwloc|papi|pfm|sde|pocl|LLVM|clang|cu(da|pti)))[^/]*$"
)
_BUFFERS = re.compile(
    r"_IO_file_doallocate|setlocale|tzset|__tz|pthread_create|getpw|iconv|_GLOBAL__sub_I_eh_alloc"
)
# With these facts, a block that we saw allocated may have been freed where we could not see it.
_FREES_UNSEEN = ("own allocator", "unseen free")

# The columns of a node's events. Any can be -1.
_OWN, _OF_ALL_FILES, _IN_CONTEXT, _BY_PEER, _LEAKED = range(5)


def event_of(label: Label) -> Event:
    if label.version == 1:
        return parse_label(label.name)
    return Event(_KINDS.get(label.group, EventKind.NAMED), label.name, label.file)


def can_have_leaks(process: Process) -> bool:
    """One that was killed has none."""
    return bool(process.end_ticks) and not any(fact in process.facts for fact in _FREES_UNSEEN)


def _allocating_line(places: Places, node: int) -> tuple[str, int]:
    """The innermost of the program's own."""
    for function, file, line in places.names.frames_above(node):
        passes_it_on = file.startswith("/usr/include") or _PASSES_IT_ON.search(function.library)
        if line and not passes_it_on and not function.name.startswith("operator new"):
            return file, line
    return "", 0


def _is_the_programs_to_free(places: Places, node: int) -> bool:
    for function, _, _ in places.names.frames_above(node):
        if _BUFFERS.search(function.name) or _KEEPS_ITS_OWN.search(function.library):
            return False
        if not _PASSES_IT_ON.search(function.library):
            return True
    return False


def _at_own_code(places: Places, node: int, event: Event) -> Event:
    """Its path ends at the program's innermost function, or at the timed call or the function of a
    device's runtime that this was in."""
    place = places.of(node)
    innermost = places.function_at(place)
    if not place.site:
        return event._replace(path=(innermost.name,))
    own = places.tables.functions.functions[place.site.function]
    called = None if innermost.is_code else innermost
    for function, _, _ in places.names.frames_above(node) if innermost.is_code else ():
        if function.name == own.name:
            break
        if libraries.is_device_runtime(function):
            called = function
    names = places.tables.names_on(place.path)[1:]
    last = max((at for at, name in enumerate(names) if name == own.name), default=0)
    path = (*names[:last], own.name, *([called.name] if called else []))
    return event._replace(path=path, file=place.site.file, line=place.site.line)


class EventTargets:
    def __init__(self, places: Places, depth: int, message_sizes: bool) -> None:
        self.events: Numbering[Event] = Numbering()
        self._places, self._depth, self._message_sizes = places, max(depth, 1), message_sizes
        self._items = np.full((len(places.nodes), _LEAKED + 1), -1, np.int32)
        for number in places.by_node:
            if places.nodes[number].kind == Kind.EVENT:
                for column, event in self._events_at(number).items():
                    self._items[number, column] = self.events[event]

    def _events_at(self, number: int) -> dict[int, Event]:
        places, label = self._places, self._places.nodes[number].label
        own = event_of(label)
        if label.group == _TRACE_ONLY or (own.kind in _OF_SIZES and not self._message_sizes):
            return {}
        if own.kind == EventKind.DEVICE_KEPT_WAITING:
            return {_IN_CONTEXT: _at_own_code(places, number, own)}
        found = {_OWN: own}
        if own.kind in _OF_MESSAGES:
            found[_BY_PEER] = own._replace(by_peer=True)
        if own.file:
            found[_OF_ALL_FILES] = own._replace(file="")
        if label.group == _WITH_CONTEXT or own.kind in _BY_PATH:
            root, *path = places.tables.names_on(places.of(number).path)
            found[_IN_CONTEXT] = own._replace(path=tuple(path[-self._depth :] or [root]))
        if own.kind == EventKind.ALLOCATED:
            file, line = _allocating_line(places, number)
            found[_IN_CONTEXT] = found[_IN_CONTEXT]._replace(file=file, line=line)
            if _is_the_programs_to_free(places, number):
                found[_LEAKED] = found[_IN_CONTEXT]._replace(kind=EventKind.LEAKED)
        return found

    def for_axis(self) -> axis.EventTargets:
        places = self._places
        nodes = [number for number in places.by_node if places.nodes[number].kind == Kind.EVENT]
        paths = np.array([places.of(number).path for number in nodes], np.int64)
        kinds = [event_of(places.nodes[number].label).kind for number in nodes]
        is_level = np.array([kind in _LEVELS for kind in kinds], np.int64)
        items = self._items[nodes, :_LEAKED]
        items[np.array([kind in _NOTED_LATE for kind in kinds], bool)] = -1
        return axis.EventTargets(np.array(nodes, np.int64), paths, is_level, *items.T)

    def leaks_among(self, rows: EventRows) -> EventRows:
        return rows.where(np.isin(rows.item, self._items[:, _LEAKED]))

    def _leaks(self, thread: Ints, noted: ValueRows, can_leak: Flags) -> EventRows:
        item, count = self._items[noted.node, _LEAKED], noted.count - noted.freed[:, 0]
        rows = np.flatnonzero((item >= 0) & (count > 0) & can_leak)
        total, least, most, _ = noted.sums[rows].T
        count, total = count[rows], total - noted.freed[rows, 1]
        extremes = np.where(count == 1, total, [most, least])
        values = np.column_stack([count, *extremes, total / count, total * total / count])
        return EventRows.of(thread[rows], item[rows], np.full(len(rows), NO_PEER), values)

    @np.errstate(over="ignore", invalid="ignore")
    def rows(self, thread: Ints, noted: ValueRows, can_leak: Flags) -> EventRows:
        """The other two have an entry for each row of `noted`."""
        total, least, most, squares = noted.sums.T
        mean = total / np.maximum(noted.count, 1)
        values = np.column_stack([noted.count, most, least, mean, squares])
        parts = [self._leaks(thread, noted, can_leak)]
        for column in (_OWN, _OF_ALL_FILES, _IN_CONTEXT, _BY_PEER):
            item, peer = self._items[noted.node, column], np.full(len(noted), NO_PEER)
            if column == _BY_PEER:
                item, peer = np.where(noted.peer == NO_PEER, -1, item), noted.peer
            parts.append(EventRows.of(thread, item, peer, values).where(item >= 0))
        return EventRows.joined(parts).coalesced()
