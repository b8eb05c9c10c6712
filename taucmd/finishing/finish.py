"""The finishing step: the raw files of a run become one profile, with names."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from taucmd import select_file
from taucmd.data.paths import merged_by
from taucmd.data.profile import CALL_SITES, MISSING_RANKS, ROOT, Events, Metadata, Profile
from taucmd.data.rows import Rows
from taucmd.errors import TauError
from taucmd.finishing import facts, processes, raw, raw_trace, symbols
from taucmd.finishing.event_names import events_of
from taucmd.finishing.places import Places
from taucmd.finishing.processes import Member
from taucmd.finishing.raw import Kind, Module, Node, Process, Thread
from taucmd.finishing.tables import Tables
from taucmd.finishing.thread_tree import ThreadTree
from taucmd.progress import tracked
from taucmd.select_file import SelectFile

_INTERPRETER = re.compile(r"/((lib)?python[\d.]*(\.so[\d.]*)?|lib(jvm|jli)\.so)$")
_IDLE_SHARE = 0.01
_NOTEWORTHY_SHARE, _NOTEWORTHY_SECONDS = 0.05, 0.05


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
    trace_to: Path | None = None  # where to store the trace, if the run has one
    # For a run that did not end well: when it was last alive, and whether it ended by itself.
    cut_off: float | None = None
    crashed: bool = False

    @staticmethod
    def of(measurement: Mapping[str, Any], selection: str) -> "Options":
        return Options(
            measurement["callpath"],
            measurement["sample_resolution"],
            measurement["metadata_merge"],
            select_file.parse(selection, "the selection file"),
            measurement["compensate"],
            measurement["callsite"],
            measurement["synchronize_clocks"],
            measurement["track_message"] or measurement["comm_matrix"] or measurement["shmem"],
            measurement["keep_unresolved_addr"],
        )


def read_processes(files: Sequence[Path], notes: list[str]) -> list[Process]:
    found = []
    for path in tracked(files, len(files), "Reading"):
        try:
            found.append(raw.read(path))
        except TauError as error:
            notes.append(str(error))
    if any(process.truncated for process in found):
        notes.append("Some data is missing: the disk was full while the program ran.")
    return [process for process in found if process.threads]


def _code_address(process: Process, node: Node) -> tuple[Module, int] | None:
    if node.module not in process.modules:
        return None
    module, bias = process.modules[node.module]
    return module, (node.address - bias) % 2**64


def _is_interpreter(process: Process, module: Module) -> bool:
    """Its functions would bury the program's, so all its time goes under its file's name."""
    return "interpreter" in process.facts and bool(_INTERPRETER.search(module.path))


def _resolve(members: list[Member], notes: list[str]) -> dict[Module, dict[int, symbols.Stack]]:
    wanted = defaultdict(set)
    for process in (member.process for member in members):
        for thread in process.threads:
            for node in thread.nodes.values():
                if (found := _code_address(process, node)) and not _is_interpreter(
                    process, found[0]
                ):
                    wanted[found[0]].add(found[1])
    return symbols.resolve(wanted, Path(members[0].process.source).parent, notes)


def _stack_at(
    stacks: dict[Module, dict[int, symbols.Stack]], by_address: bool, process: Process, node: Node
) -> symbols.Stack:
    if not (found := _code_address(process, node)):
        return symbols.unknown("")
    stack = stacks.get(found[0], {}).get(found[1])
    unknown = symbols.unknown(found[0].path)
    if by_address and stack in (None, unknown) and node.calls:
        return symbols.unknown(found[0].path, f" ADDR {found[1]:#x}")
    return unknown if stack is None else stack


def _thread_end(member: Member, thread: Thread) -> int:
    return max(thread.end_ticks or member.end_ticks, thread.last_ticks)


def _working_threads(member: Member) -> list[Thread]:
    """Leaves out the helpers that MPI and thread pools keep asleep: they would bury the rest."""

    def works(thread: Thread) -> bool:
        life = _thread_end(member, thread) - thread.start_ticks
        absences = (node for node in thread.nodes.values() if node.kind == Kind.OFF_CPU)
        off = sum(node.ticks for node in absences if not node.flags & raw.FOR_CORE)
        ran_to_its_end = thread.checked_ticks and thread.end_ticks and off < life / 2
        busy = processes.sampled_ticks(thread) > _IDLE_SHARE * life
        return processes.has_timers(thread) or busy or bool(ran_to_its_end or thread.crash_signal)

    # Java's launcher only waits for the thread that runs `main`.
    threads, main = member.process.threads, member.process.number("main thread")
    first, *others = threads[next((i for i, t in enumerate(threads) if t.tid == main), 0) :]
    # Threads start in any order, but get ids as they are made. Ids wrap; a device's is negative.
    others.sort(key=lambda thread: (thread.tid < 0, thread.tid < first.tid, max(thread.tid, 0)))
    return [first, *filter(works, others)]


def _rows(thread: int, table: dict[int, list[float]], units: list[float]) -> Rows:
    """From calls and exclusive values. The inclusive ones start as the same."""
    values = np.array(list(table.values()), np.float64).reshape(len(table), 1 + len(units))
    items, own = np.array(list(table), np.int32), values[:, 1:] * units
    return Rows(
        np.full_like(items, thread), items, values[:, 0], np.zeros(len(items)), own, own.copy()
    )


def _tree_rows(tree: ThreadTree, parents: list[int], thread: int, units: list[float]) -> Rows:
    for path in list(tree.values):
        while (path := parents[path]) >= 0 and path not in tree.values:
            tree.values[path] = [0] * (1 + len(units))
    rows = _rows(thread, dict(sorted(tree.values.items())), units)
    above = np.searchsorted(rows.item, [parents[path] for path in rows.item.tolist()]).tolist()
    np.add.at(rows.child_calls, above[1:], rows.calls[1:])
    for column in rows.inclusive.T:
        values = column.tolist()
        for row in range(len(rows) - 1, 0, -1):
            values[above[row]] += values[row]
        column[:] = values
    return rows


def _line_rows(tree: ThreadTree, thread: int, units: list[float]) -> Rows:
    own, callees = (_rows(thread, table, units) for table in (tree.line_values, tree.line_callees))
    return Rows.joined([own, replace(callees, exclusive=callees.exclusive * 0)]).coalesced()


def _unmeasured(trees: list[ThreadTree]) -> Iterator[str]:
    """Notes on time whose place in the call tree is not known."""
    rates = np.array([tree.places.process.seconds_per_tick for tree in trees])
    life, blocked, missed = rates @ [
        (tree.life, tree.blocked_unseen, tree.missed) for tree in trees
    ]
    least = max(_NOTEWORTHY_SHARE * life, _NOTEWORTHY_SECONDS)
    if blocked >= least:
        yield (
            f"{blocked / life:.0%} of the time is off the CPU with an unknown caller, so it hangs "
            "below the innermost timer. Page faults, and system calls that bypass libc, do that."
        )
    if missed >= least:
        yield (
            f"{missed / life:.0%} of the time had few samples or none, so its functions are "
            f"uncertain, or it stays in {ROOT}. Short work that keeps step with the kernel's tick "
            "does that. Run: tau measurement edit --sampling-period 1000"
        )


def finish(members: list[Member], options: Options, notes: list[str]) -> Profile:
    stacks, tables = _resolve(members, notes), Tables(options.resolution, options.selection)
    identities, metadata, traced = [], [], []
    counters = facts.counters(members)
    counter_units = [1e-9 if name == "CPU_TIME" else 1.0 for name in counters]
    trees: list[tuple[ThreadTree, list[float]]] = []
    events: list[tuple[int, str, Sequence[float]]] = []
    for member in tracked(members, len(members), "Finishing"):
        process = member.process
        for number, thread in enumerate(_working_threads(member)):
            places = Places(
                tables,
                process,
                thread,
                partial(_stack_at, stacks, options.unresolved_addresses, process),
            )
            end = _thread_end(member, thread)
            tree = ThreadTree(places, end, len(counters), options.compensate, options.call_sites)
            events += (
                (len(trees), name, values)
                for name, values in events_of(places, options.depth)
                if options.message_sizes
                or not name.startswith(("Message size sent", "Message size received"))
            )
            trees.append((tree, [process.seconds_per_tick, *counter_units]))
            traced.append(raw_trace.TracedThread(member, places, end))
            identities.append((member.node, member.context, number))
            metadata.append(
                facts.metadata(member, tree, end)
                | ({CALL_SITES: "on"} if options.call_sites else {})
            )
    if options.trace_to:
        raw_trace.store(traced, options.trace_to, options.synchronize_clocks, notes)
    paths = tables.paths.finish()
    parents = paths.parent.tolist()
    rows = Rows.joined(_tree_rows(t, parents, i, units) for i, (t, units) in enumerate(trees))
    return Profile(
        metrics=["TIME", *counters],
        threads=np.array(identities, np.int32),
        functions=tables.functions.functions,
        flat=merged_by(paths, rows, paths.function.tolist()),
        paths=paths,
        tree=rows,
        lines=list(tables.lines),
        line_rows=Rows.joined(_line_rows(t, i, units) for i, (t, units) in enumerate(trees)),
        shared_work=list(tables.shared_work),
        work_rows=Rows.joined(_rows(i, t.work_values, units) for i, (t, units) in enumerate(trees)),
        events=Events.of(events),
        metadata=Metadata.of(metadata, options.merge_metadata),
        depth=options.depth,
        notes=[*notes, *facts.notes(members), *_unmeasured([tree for tree, _ in trees])],
    )


def _as_ranges(numbers: list[int]) -> str:
    """Such as 0-3, 8."""
    runs = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    ranges = ([number for _, number in run] for _, run in runs)
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in ranges)


def finish_files(files: Sequence[Path], options: Options) -> Profile:
    notes: list[str] = []
    found = read_processes(files, notes)
    if not found:
        raise TauError(notes[0] if notes else "no process recorded anything.")
    members = processes.members(found, options.cut_off, options.crashed, notes)
    missing = processes.missing_ranks(members)
    if not missing:
        return finish(members, options, notes)
    listed = _as_ranges(missing)
    seen, subject = len({member.node for member in members}), "Ranks" if missing[1:] else "Rank"
    notes.append(
        f"Only {seen} of {seen + len(missing)} ranks left data. {subject} "
        f"{textwrap.shorten(listed, 200)} did not. A rank needs LD_PRELOAD and the "
        "TAU variables from the launcher, and must see the project folder and the cache. Data "
        "that arrives later is added."
    )
    profile = finish(members, options, notes)
    profile.metadata.shared[MISSING_RANKS] = listed
    return profile
