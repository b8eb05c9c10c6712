"""Writes TAU's traces. They count in microseconds, and an event's value is a whole number."""

from pathlib import Path

import numpy as np

from taucmd.data.columns import Ints
from taucmd.data.trace.blocks import LEAVE, RECEIVE, SAMPLE, SEND, VALUE, Block
from taucmd.data.trace.trace import Trace
from taucmd.errors import TauError
from taucmd.formats.spelling.events import name_of
from taucmd.formats.tau_trace_common import RECEIVE_NAME, RECORD, SEND_NAME, edf_text, pack_message
from taucmd.formats.timers import SAMPLE as SAMPLE_MARK
from taucmd.formats.timers import one_line, timer_name

_INIT, _CLOSE, _WALL_CLOCK, _SEND, _RECEIVE = 60000, 60003, 60005, 60007, 60008
_OWN_EVENTS = [
    f'{_INIT} TRACER 0 "EV_INIT" none',
    f'{_CLOSE} TRACER 0 "FLUSH_CLOSE" none',
    f'{_WALL_CLOCK} TRACER 0 "WALL_CLOCK" none',
    f'{_SEND} TAU_MESSAGE -7 "{SEND_NAME}" par',
    f'{_RECEIVE} TAU_MESSAGE -8 "{RECEIVE_NAME}" par',
]


def _event_id(index: Ints) -> Ints:
    """From 1, around the numbers that TAU keeps for itself."""
    return np.where(index + 1 < _INIT, index + 1, index + 20000)


def _definitions(trace: Trace) -> list[str]:
    """By index: timers, then the samples in each function, then user events."""

    def quoted(name: str) -> str:
        return '"' + one_line(name).replace('"', "'") + '"'

    functions = trace.profile.functions
    names = (timer_name(function) + " " * (not function.is_mpi) for function in functions)
    groups = ("_".join(function.group.split()) for function in functions)
    rows = [
        f"{group} 0 {quoted(name)} EntryExit" for group, name in zip(groups, names, strict=True)
    ]
    triggers = (
        *(SAMPLE_MARK + function.name for function in functions),
        *map(name_of, trace.events),
    )
    return rows + [f"TAUEVENT 0 {quoted(name)} TriggerValue" for name in triggers]


def _records(trace: Trace, block: Block, used: set[int]) -> np.typing.NDArray[np.void]:
    kind, count = block.kind, len(trace.profile.functions)
    function = trace.profile.paths.function[np.where(kind == VALUE, 0, block.item)]
    index = np.where(kind == VALUE, 2 * count + block.item, function + count * (kind == SAMPLE))
    used.update(np.unique(index[kind < SEND]).tolist())
    records = np.zeros(len(kind), RECORD)
    records["time"], records["event"] = (block.time + trace.origin) // 1000, _event_id(index)
    records["parameter"] = np.where(kind == LEAVE, -1, 1)
    records["parameter"][kind == VALUE] = np.clip(block.values, -9e18, 9e18).round()
    records["event"][kind == SEND], records["event"][kind == RECEIVE] = _SEND, _RECEIVE
    fields = {key: block.transfers[key] for key in ("bytes", "tag", "peer")}
    communicator = block.transfers["communicator"] % 63 + (block.transfers["communicator"] > 0)
    records["parameter"][kind >= SEND] = pack_message({**fields, "communicator": communicator})
    return records[kind <= RECEIVE]


def write(trace: Trace, folder: Path) -> list[Path]:
    threads, used, written = trace.profile.threads.tolist(), set[int](), []
    if max(max(node, thread) for node, _, thread in threads) > 0xFFFF:
        raise TauError("TAU's traces hold up to 65,536 ranks and threads. Use --format otf2.")
    left = trace.event_counts.tolist()
    for index, block in trace.each_block("Writing"):
        node, context, thread = threads[index]
        records = _records(trace, block, used)
        first, last = ((trace.origin + int(block.time[end])) // 1000 for end in (0, -1))
        opens = left[index] == int(trace.event_counts[index])
        left[index] -= len(block.time)
        before = [(_INIT, 0, 0, 3, first), (_WALL_CLOCK, 0, 0, first // 10**6, first)] * opens
        after = [(_CLOSE, 0, 0, 0, last), (_WALL_CLOCK, 0, 0, last // 10**6, last)] * (
            not left[index]
        )
        records = np.concatenate([np.array(before, RECORD), records, np.array(after, RECORD)])
        records["node"], records["thread"] = node, thread
        written += [folder / f"tautrace.{node}.{context}.{thread}.trc"] * opens
        with written[-1].open("wb" if opens else "ab") as file:
            file.write(records.tobytes())
    definitions = _definitions(trace)
    rows = [
        f"{_event_id(np.array(index))} {definitions[index]}" for index in sorted(used)
    ] + _OWN_EVENTS
    # A process that is finished alone has its own numbers, so a forked one needs its own file.
    contexts = {context for _, context, _ in threads}
    suffix = f".{min(contexts)}" * (0 not in contexts)
    for node in sorted({node for node, _, _ in threads}):
        written.append(folder / f"events.{node}{suffix}.edf")
        written[-1].write_text(edf_text(rows), encoding="utf-8")
    return written
