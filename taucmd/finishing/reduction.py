"""Reduces some raw files to a part. All their nodes are worked on at once, as arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taucmd.data.axis import Course
from taucmd.data.columns import Flags, Ints, sum_by
from taucmd.data.numbering import Numbering, run_starts, spans_of, stable_order
from taucmd.finishing import hashing, raw, raw_axis
from taucmd.finishing.part import (
    NO_NODE,
    NODE_FIELDS,
    CounterRows,
    NodeRows,
    Nodes,
    Part,
    Setup,
    Threads,
    ValueRows,
)
from taucmd.finishing.raw import Kind, Label, Module, Process, RawFile, ThreadRecord

_DEEPEST = 2**16 - 1
_MOST_MODULES = 2**16
_SLOT_BITS = raw.SLOT.bit_length() - 1


def _is_one_of(*kinds: Kind) -> Flags:
    """A table that is indexed by kind."""
    return np.isin(np.arange(256), kinds)


_IS_KNOWN, _IS_LABELLED = _is_one_of(*Kind), _is_one_of(*raw.LABELLED)
_IS_TIMER, _IS_FRAME = _is_one_of(*raw.TIMERS), _is_one_of(*raw.FRAMES)
_HAS_TWO_SLOTS = _is_one_of(Kind.EVENT, Kind.COUNTS)
_IS_LEAF = _is_one_of(Kind.EVENT, Kind.COUNTS, Kind.OFF_CPU)


class _Slots:
    """The files laid end to end. Their threads, too, are numbered from file to file."""

    def __init__(self, files: Sequence[RawFile]) -> None:
        self.files, self.records = files, np.frombuffer(b"".join(f.data for f in files), raw.NODE)
        lengths = np.array([len(file.data) // raw.SLOT for file in files])
        self.starts = np.cumsum(lengths) - lengths
        self.file_of = np.repeat(np.arange(len(files)), [len(file.threads) for file in files])
        self.first_threads = np.searchsorted(self.file_of, np.arange(len(files) + 1))
        table = np.array([thread for file in files for thread in file.threads], np.int64)
        columns = table.reshape(-1, len(ThreadRecord._fields)).T
        self.threads = dict(zip(ThreadRecord._fields, columns, strict=True))
        # For each thread, the address that slot 0 here would have had in its process.
        bases = np.array([file.base for file in files], np.int64)
        self._bases = (bases - self.starts * raw.SLOT)[self.file_of]

    def at(self, addresses: Ints, thread: Ints) -> Ints:
        """An address that is out of range gives a slot with no node or label."""
        slots: Ints = (addresses - self._bases[thread]) >> _SLOT_BITS
        return np.clip(slots, 0, len(self.records), out=slots)

    def of_nodes(self) -> tuple[Ints, Ints]:
        """The slots that hold a node, thread by thread, and the thread of each."""
        blocks = np.array([b for f in self.files for b in f.node_blocks], np.int64).reshape(-1, 3)
        file = np.repeat(np.arange(len(self.files)), [len(f.node_blocks) for f in self.files])
        blocks[:, 0] += self.first_threads[file]
        blocks[:, 1] += self.starts[file]
        threads, firsts, counts = blocks[stable_order(blocks[:, 0])].T
        slots = spans_of(firsts, counts)
        kinds = self.records["kind"][slots]
        is_node, lasts = _IS_KNOWN[kinds], np.cumsum(counts)[counts > 0] - 1
        is_node[lasts] &= ~_HAS_TWO_SLOTS[kinds[lasts]]  # A full disk can cut one in half.
        return slots[is_node], np.repeat(threads, counts)[is_node]


class _Rows:
    """A row for each node of each thread."""

    def __init__(self, slots: _Slots) -> None:
        self.slots = slots
        self.slot, self.thread = slots.of_nodes()
        self.records = slots.records.take(self.slot)
        self.kind = self.records["kind"].astype(np.int64)
        self._row_of = np.full(len(slots.records) + 1, -1, np.int32)
        self._row_of[self.slot] = np.arange(len(self.slot), dtype=np.int32)
        self.roots = self.of_threads("root")
        self.has_root = self.roots >= 0
        self.has_root[self.has_root] = self.kind[self.roots[self.has_root]] == Kind.ROOT

    def at(self, addresses: Ints, thread: Ints) -> Ints:
        """The rows of those threads' nodes at those addresses; -1 where they have none."""
        rows = self._row_of[self.slots.at(addresses, thread)].astype(np.int64)
        if len(self.thread):
            rows[self.thread[rows] != thread] = -1
        return rows

    def of_threads(self, field: str) -> Ints:
        return self.at(self.slots.threads[field], np.arange(len(self.slots.file_of)))

    def sums(self, wanted: Flags, field: str) -> NDArray[np.float64]:
        """For each thread."""
        values = np.where(wanted, self.records[field], 0)
        return sum_by(self.thread, values, len(self.slots.file_of))


def _links(rows: _Rows) -> tuple[Ints, Ints]:
    """Each row's parent and depth. One whose parent was lost hangs below its thread's root."""
    addresses, roots = rows.records["parent"], rows.roots[rows.has_root]
    is_child = addresses != 0
    is_child[roots] = False
    depth = np.where(is_child, np.clip(rows.records["depth"], 1, _DEEPEST), 0).astype(np.uint16)
    can_be_parent = is_child & ~_IS_LEAF[rows.kind]
    can_be_parent[roots] = True
    parent = rows.at(addresses, rows.thread)
    is_lost = (parent < 0) | ~can_be_parent[parent] | (depth[parent] >= depth)
    parent[is_lost] = rows.roots[rows.thread[is_lost]]
    parent[~is_child] = NO_NODE
    return parent, depth


def _labels(rows: _Rows) -> tuple[Ints, list[Label]]:
    slots, labels = rows.slots, Numbering({Label(): 0})
    by_slot = np.zeros(len(slots.records) + 1, np.int32)
    for file, start in zip(slots.files, slots.starts.tolist(), strict=True):
        by_slot[start:][list(file.labels)] = [labels[label] for label in file.labels.values()]
    found, labelled = np.full(len(rows.kind), -1), np.flatnonzero(_IS_LABELLED[rows.kind])
    found[labelled] = by_slot[slots.at(rows.records["address"][labelled], rows.thread[labelled])]
    return found, list(labels)


def _addresses(rows: _Rows) -> tuple[Ints, Ints, list[Module]]:
    """Each row's module, and its address in that. Ranks load one module at different addresses."""
    modules: Numbering[Module] = Numbering()
    table, starts = [(-1, 0)], []  # of each file's modules in turn: its number here, and its bias
    for file in rows.slots.files:
        starts.append(len(table))
        table += [(-1, 0)] * (min(max(file.modules, default=0), _MOST_MODULES) + 1)
        for number, (module, bias) in file.modules.items():
            if 0 < number < _MOST_MODULES:
                table[starts[-1] + number] = modules[module], bias
    bounds = np.array([*starts, len(table)])
    entry = bounds[rows.slots.file_of][rows.thread] + rows.records["module"]
    entry[(entry >= bounds[rows.slots.file_of + 1][rows.thread]) | _IS_LABELLED[rows.kind]] = 0
    numbers, biases = np.array(table, np.int64).T.copy()
    module = numbers[entry]
    address = np.where(module >= 0, rows.records["address"] - biases[entry], 0)
    scripts = np.flatnonzero(rows.kind == Kind.SCRIPT)
    address[scripts] = (~rows.records["key"][scripts] >> raw.SCRIPT_LINE_SHIFT) & 0xFFFF
    return module, address, list(modules)


def _hashes_of(subjects: Sequence[tuple[Any, ...]]) -> hashing.Hashes:
    """With a last one for -1."""
    return np.array([*map(hashing.hash_of, subjects), 0], np.uint64)


def _setup_of(process: Process) -> int:
    return sum(
        flag.value for name, flag in Setup.__members__.items() if name.lower() in process.facts
    )


def _every_node(rows: _Rows) -> tuple[Nodes, Ints, list[Label], list[Module]]:
    """A node for each row, and its depth."""
    (parent, depth), (label, labels) = _links(rows), _labels(rows)
    module, address, modules = _addresses(rows)
    flags = rows.records["flags"] & (raw.THROTTLED | raw.FOR_CORE | raw.ESTIMATED)
    setups = np.array([_setup_of(file.process) for file in rows.slots.files], np.uint8)
    setup = setups[rows.slots.file_of][rows.thread]
    traits = rows.kind << 56 | (flags | setup << 4).astype(np.int64) << 48
    hashes = _hashes_of(labels)[label] + _hashes_of(modules)[module]
    hashes += (address ^ traits).view(np.uint64)
    order = stable_order(depth)
    for level in np.split(order, run_starts(depth[order])[1:]) if len(order) else ():
        above = hashes[parent[level]] if depth[level[0]] else np.uint64(0)
        hashes[level] = hashing.mixed(hashes[level] + above)
    nodes = Nodes(hashes, parent, rows.kind, flags, setup, label, module, address)
    return nodes, depth, labels, modules


def _distinct(every: Nodes, depth: Ints, kept: Ints) -> tuple[Nodes, Ints]:
    """The different nodes among the `kept` rows, and the number of each row's. A last number is
    NO_NODE, for row -1."""
    chosen = kept[hashing.one_for_each(every.path_hash[kept])]
    firsts = kept[chosen == kept]
    firsts = firsts[stable_order(depth[firsts])]
    numbers = np.full(len(every) + 1, NO_NODE, np.int32)
    numbers[firsts] = np.arange(len(firsts), dtype=np.int32)
    numbers[kept] = numbers[chosen]
    nodes = every.where(firsts)
    nodes.parent[:] = numbers[nodes.parent]
    return nodes, numbers


def _tables(
    rows: _Rows, parent: Ints, numbers: Ints, chosen: list[Ints]
) -> tuple[NodeRows, CounterRows, ValueRows]:
    plain, counted, noted = chosen
    slots, calls, ticks = rows.slots, rows.records["calls"], rows.records["ticks"]
    slot = (rows.slot - slots.starts[slots.file_of][rows.thread]).astype(np.int32)
    counts = slots.records.take(rows.slot[counted] + 1).view(np.int64).reshape(-1, 8)
    values = slots.records.take(rows.slot[noted] + 1).view(raw.EVENT)
    return (
        NodeRows(numbers[plain], slot[plain], calls[plain], ticks[plain]),
        CounterRows(numbers[parent[counted]], counts[:, : raw.MOST_COUNTERS]),
        ValueRows(
            numbers[noted],
            slot[noted],
            np.clip(values["peer"], -1, 2**31 - 1).astype(np.int32),
            calls[noted],
            np.column_stack([values[name] for name in ("total", "least", "most", "squares")]),
            np.column_stack([values["freed_count"], values["freed_bytes"]]),
        ),
    )


def _placements(slots: _Slots) -> tuple[dict[str, Ints], list[str]]:
    lists: Numbering[str] = Numbering()
    table = np.tile([0, 0, -1, -1], (len(slots.file_of), 1))
    for file, first in zip(slots.files, slots.first_threads.tolist(), strict=False):
        for thread, (running, queued, allowed, used) in file.placements.items():
            table[first + thread] = running, queued, lists[allowed], lists[used]
    return dict(zip(raw.Placement._fields, table.T, strict=True)), list(lists)


def _course(rows: _Rows, parent: Ints, numbers: Ints, is_kept: Flags) -> Course | None:
    """Its threads are numbered as those of the part are."""
    slots = rows.slots
    if not any(raw.HAS_AXIS in file.process.facts for file in slots.files):
        return None
    is_in_tree = is_kept & ((parent != NO_NODE) | (rows.kind == Kind.ROOT))
    number = np.where(rows.kind == Kind.COUNTS, numbers[parent], numbers[:-1])
    columns = ((np.cumsum(rows.has_root) - 1)[rows.thread], rows.slot, rows.kind, number)
    axes = [file.axes.get(thread) for file in slots.files for thread in range(len(file.threads))]
    threads = np.flatnonzero(rows.has_root)
    owners = raw_axis.Owners(
        [axes[thread] for thread in threads.tolist()],
        slots.starts[slots.file_of[threads]],
        slots.threads["slot"][threads],
        slots.threads["start_ticks"][threads],
    )
    nodes = raw_axis.Nodes(*(column[is_in_tree & (number >= 0)] for column in columns))
    return raw_axis.course_of(slots.records.view(np.int64), nodes, owners)


def _threads(rows: _Rows, numbers: Ints, chosen: list[Ints]) -> tuple[Threads, list[str]]:
    fields: dict[str, Any] = rows.slots.threads | {
        field: numbers[rows.of_threads(field)] for field in NODE_FIELDS
    }
    placements, cpu_lists = _placements(rows.slots)
    everyone = np.arange(len(rows.roots) + 1)
    bounds = np.column_stack([np.searchsorted(rows.thread[each], everyone) for each in chosen])
    is_blocked = (rows.kind == Kind.OFF_CPU) & (rows.records["flags"] & raw.FOR_CORE == 0)
    threads = Threads(
        **fields,
        **placements,
        has_timers=rows.sums(_IS_TIMER[rows.kind], "calls") > 0,
        sampled_ticks=rows.sums(_IS_FRAME[rows.kind], "ticks"),
        blocked_ticks=rows.sums(is_blocked, "ticks"),
        first_rows=bounds[:-1],
        row_counts=np.diff(bounds, axis=0),
        axis_rows=np.zeros(len(rows.roots), np.int64),
    )
    return threads.where(rows.has_root), cpu_lists


def _processes(files: Sequence[RawFile], file_of: Ints, threads: Threads) -> list[Process]:
    """Those that have a thread, with what their threads say of them."""
    seen = np.max([threads.last_ticks, threads.checked_ticks, threads.end_ticks], axis=0).tolist()
    timed, sampled = threads.has_timers.tolist(), threads.sampled_ticks.tolist()
    bounds = np.searchsorted(file_of, np.arange(len(files) + 1)).tolist()
    for file, first, stop in zip(files, bounds, bounds[1:], strict=False):
        process = file.process
        process.threads, own = range(first, stop), slice(first, stop)
        process.last_sign_of_life = max(process.start_ticks, process.end_ticks, *seen[own])
        process.is_timed, process.sampled_ticks = any(timed[own]), sum(sampled[own])
    return [file.process for file in files if file.process.threads]


def reduce(files: Sequence[RawFile]) -> Part:
    rows = _Rows(slots := _Slots(files))
    every, depth, labels, modules = _every_node(rows)
    # A node without a parent that is no root has a function's totals, and says if it was throttled.
    is_kept = (every.parent != NO_NODE) | (every.flags & raw.THROTTLED > 0) & _IS_TIMER[rows.kind]
    is_kept[rows.roots[rows.has_root]] = True
    is_kept &= rows.has_root[rows.thread]
    is_counts, is_event = rows.kind == Kind.COUNTS, rows.kind == Kind.EVENT
    nodes, numbers = _distinct(every, depth, np.flatnonzero(is_kept & ~is_counts))
    kinds = (~is_counts & ~is_event, is_counts, is_event)
    chosen: list[Ints] = [np.flatnonzero(is_kept & is_of_kind) for is_of_kind in kinds]
    threads, cpu_lists = _threads(rows, numbers, chosen)
    processes = _processes(files, slots.file_of[rows.has_root], threads)
    tables = _tables(rows, every.parent, numbers, chosen)
    course = _course(rows, every.parent, numbers, is_kept)
    for table in course or ():
        threads.axis_rows[:] += np.bincount(table.thread, minlength=len(threads))
    return Part(processes, threads, cpu_lists, nodes, labels, modules, tables, course)
