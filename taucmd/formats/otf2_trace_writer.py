"""Writes OTF2, for Vampir and its kin, through the OTF2 library's low-level bindings."""

import ctypes
from collections import defaultdict
from pathlib import Path
from typing import Any

import _otf2
import numpy as np

from taucmd.data.functions import MPI_CALLS, OPENMP_CONSTRUCTS, OPENMP_WAITS, Function
from taucmd.data.numbering import Numbering
from taucmd.data.trace import blocks
from taucmd.data.trace.trace import Trace
from taucmd.errors import TauError
from taucmd.formats import otf2_requests
from taucmd.formats.spelling.events import name_of
from taucmd.formats.timers import one_line

_UNDEFINED = 2**32 - 1
_PARADIGMS = dict.fromkeys(MPI_CALLS, "MPI") | dict.fromkeys(
    OPENMP_CONSTRUCTS | OPENMP_WAITS, "OPENMP"
)


def _direct(name: str) -> Any:
    """The bindings declare a function's types anew at each call, which takes most of its time."""
    signature = ctypes.CFUNCTYPE(
        ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint32
    )
    return signature((f"OTF2_EvtWriter_{name}", _otf2.Config.conf.lib))


class _Communicators:
    """A communicator's members are the ranks that are seen in it, in the order of the world's."""

    def __init__(self, trace: Trace) -> None:
        ranks = trace.profile.threads[:, 0]
        seen = defaultdict(set, {0: set(ranks.tolist())})
        for thread, block in trace.each_block("Reading") if trace.transfer_counts.any() else ():
            pairs = np.unique(block.transfers[["communicator", "peer"]]).tolist()
            for communicator, peer in pairs:
                seen[communicator] |= {int(ranks[thread]), peer}
        self.world = sorted(set().union(*seen.values()) & set(ranks.tolist()))
        self.numbers = {key: number for number, key in enumerate(seen)}
        known = set(self.world)
        self.places = {k: {r: i for i, r in enumerate(sorted(seen[k] & known))} for k in seen}


def _write_transfer(
    writer: Any, time: int, row: Any, request: int, name: str, communicators: _Communicators
) -> None:
    kind, _, _, _, _, peer, tag, key, size, _ = row
    place, number = communicators.places[key].get(peer), communicators.numbers[key]
    if kind == blocks.COLLECTIVE:
        operation = getattr(
            _otf2,
            f"COLLECTIVE_OP_{name[4:].removesuffix('_c').upper()}",
            _otf2.COLLECTIVE_OP_BARRIER,
        )
        root = _UNDEFINED if place is None else place
        _otf2.EvtWriter_MpiCollectiveEnd(writer, None, time, operation, number, root, size, size)
    elif place is None:
        return
    elif request == otf2_requests.NONE:
        if kind != blocks.SEND_DONE:
            write = _otf2.EvtWriter_MpiSend if kind == blocks.SEND else _otf2.EvtWriter_MpiRecv
            write(writer, None, time, place, number, tag, size)
    elif kind == blocks.SEND_DONE:
        _otf2.EvtWriter_MpiIsendComplete(writer, None, time, request)
    else:
        write = _otf2.EvtWriter_MpiIsend if kind == blocks.SEND else _otf2.EvtWriter_MpiIrecv
        write(writer, None, time, place, number, tag, size, request)


def _write_block(
    writer: Any,
    trace: Trace,
    block: blocks.Block,
    requests: otf2_requests.OfBlock,
    communicators: _Communicators,
    last: int,
) -> None:
    enter, leave, handle = _direct("Enter"), _direct("Leave"), ctypes.cast(writer, ctypes.c_void_p)
    regions = trace.profile.paths.function[np.where(block.kind == blocks.VALUE, 0, block.item)]
    values = iter(block.values.tolist())
    transfers = zip(block.transfers.tolist(), requests.of_transfers.tolist(), strict=True)
    posted, failed = requests.posted_by_event(), 0
    events = zip(*(c.tolist() for c in (block.time, block.kind, block.item, regions)), strict=True)
    for index, (time, kind, item, region) in enumerate(events):
        if kind <= blocks.LEAVE:
            failed |= (leave if kind == blocks.LEAVE else enter)(handle, None, time, region)
            for request in posted.get(index, ()):
                _otf2.EvtWriter_MpiIrecvRequest(writer, None, time, request)
        elif kind == blocks.SAMPLE:
            _otf2.EvtWriter_CallingContextSample(writer, None, time, item, 1, 0)
        elif kind == blocks.VALUE:
            value = _otf2.MetricValue(floating_point=next(values))
            _otf2.EvtWriter_Metric(writer, None, time, item, [_otf2.TYPE_DOUBLE], [value])
        else:
            if kind == blocks.COLLECTIVE:
                _otf2.EvtWriter_MpiCollectiveBegin(writer, None, last)
            row, request = next(transfers)
            name = trace.profile.functions[region].name
            _write_transfer(writer, time, row, request, name, communicators)
        last = time
    if failed:
        raise TauError("the OTF2 library could not write the trace. Check the free space.")


def _write_events(archive: Any, trace: Trace, communicators: _Communicators) -> list[int]:
    counts, left, last = [], trace.event_counts.tolist(), 0
    _otf2.Archive_OpenEvtFiles(archive)
    _otf2.Archive_OpenDefFiles(archive)
    requests = otf2_requests.of_each_block(trace)
    for thread, block in trace.each_block("Writing"):
        writer = _otf2.Archive_GetEvtWriter(archive, thread)
        _write_block(writer, trace, block, next(requests), communicators, last)
        last = int(block.time[-1])
        left[thread] -= len(block.time)
        if not left[thread]:
            counts.append(_otf2.EvtWriter_GetNumberOfEvents(writer))
            _otf2.Archive_CloseEvtWriter(archive, writer)
            _otf2.Archive_CloseDefWriter(archive, _otf2.Archive_GetDefWriter(archive, thread))
    _otf2.Archive_CloseEvtFiles(archive)
    _otf2.Archive_CloseDefFiles(archive)
    return counts


class _Definitions:
    def __init__(self, archive: Any, trace: Trace) -> None:
        self._writer, self._trace = _otf2.Archive_GetGlobalDefWriter(archive), trace
        self._strings: dict[str, int] = {}
        self._write("ClockProperties", 10**9, 0, trace.end + 1, trace.origin)

    def _write(self, kind: str, *fields: object) -> None:
        """A text among the fields is defined first, and then stands as its number."""
        for text in (one_line(field) for field in fields if isinstance(field, str)):
            if text not in self._strings:
                self._strings[text] = len(self._strings)
                _otf2.GlobalDefWriter_WriteString(self._writer, self._strings[text], text)
        numbers = (self._strings[one_line(f)] if isinstance(f, str) else f for f in fields)
        getattr(_otf2, f"GlobalDefWriter_Write{kind}")(self._writer, *numbers)

    def locations(self, counts: list[int]) -> None:
        profile, hosts, processes = (
            self._trace.profile,
            Numbering[str](),
            Numbering[tuple[int, int]](),
        )
        self._write("SystemTreeNode", 0, "machine", "machine", _UNDEFINED)
        for index, (node, context, thread) in enumerate(profile.threads.tolist()):
            if (host := profile.metadata.of_thread(index).get("Hostname", "host")) not in hosts:
                self._write("SystemTreeNode", hosts[host] + 1, host, "node", 0)
            if (node, context) not in processes:
                name = f"rank {node}" + f", context {context}" * bool(context)
                self._write(
                    "LocationGroup",
                    processes[node, context],
                    name,
                    _otf2.LOCATION_GROUP_TYPE_PROCESS,
                    hosts[host] + 1,
                    _UNDEFINED,
                )
            self._write(
                "Location",
                index,
                f"thread {thread}",
                _otf2.LOCATION_TYPE_CPU_THREAD,
                counts[index],
                processes[node, context],
            )

    def _region(self, number: int, function: Function) -> None:
        paradigm = getattr(_otf2, f"PARADIGM_{_PARADIGMS.get(function.role, 'USER')}")
        kind = (_otf2.REGION_ROLE_FUNCTION, paradigm, _otf2.REGION_FLAG_NONE)
        self._write(
            "Region",
            number,
            function.name,
            function.name,
            function.group,
            *kind,
            function.file,
            function.line,
            function.line,
        )

    def code(self) -> None:
        profile = self._trace.profile
        for number, function in enumerate(profile.functions):
            self._region(number, function)
        for path, (parent, region) in enumerate(
            zip(profile.paths.parent.tolist(), profile.paths.function.tolist(), strict=True)
        ):
            self._write("CallingContext", path, region, _UNDEFINED, parent % 2**32)
        self._write(
            "InterruptGenerator",
            0,
            "CPU time",
            _otf2.INTERRUPT_GENERATOR_MODE_TIME,
            _otf2.BASE_DECIMAL,
            -6,
            0,
        )

    def metrics(self) -> None:
        kind = (
            _otf2.METRIC_TYPE_USER,
            _otf2.METRIC_ABSOLUTE_POINT,
            _otf2.TYPE_DOUBLE,
            _otf2.BASE_DECIMAL,
        )
        for number, name in enumerate(map(name_of, self._trace.events)):
            self._write("MetricMember", number, name, name, *kind, 0, "")
            self._write(
                "MetricClass", number, [number], _otf2.METRIC_ASYNCHRONOUS, _otf2.RECORDER_KIND_CPU
            )

    def communicators(self, found: _Communicators) -> None:
        firsts = np.searchsorted(self._trace.profile.threads[:, 0], found.world).tolist()
        common = (_otf2.PARADIGM_MPI, _otf2.GROUP_FLAG_NONE)
        self._write("Group", 0, "", _otf2.GROUP_TYPE_COMM_LOCATIONS, *common, firsts)
        for key, number in found.numbers.items():
            members = [found.places[0][rank] for rank in found.places[key]]
            self._write("Group", number + 1, "", _otf2.GROUP_TYPE_COMM_GROUP, *common, members)
            name = f"communicator {number}" if key else "MPI_COMM_WORLD"
            self._write("Comm", number, name, number + 1, _UNDEFINED, _otf2.COMM_FLAG_NONE)


def write(trace: Trace, folder: Path) -> list[Path]:
    if taken := [p for p in (folder / "traces", folder / "traces.otf2") if p.exists()]:
        raise TauError(
            f"{taken[0]} exists, and OTF2 does not overwrite. Give another --destination."
        )
    communicators = _Communicators(trace)
    flush = _otf2.FlushCallbacks(pre_flush=lambda *_: _otf2.FLUSH, post_flush=None)
    try:
        archive = _otf2.Archive_Open(
            str(folder),
            "traces",
            _otf2.FILEMODE_WRITE,
            1 << 20,
            4 << 20,
            _otf2.SUBSTRATE_POSIX,
            _otf2.COMPRESSION_NONE,
        )
        _otf2.Archive_SetFlushCallbacks(archive, flush, None)
        _otf2.Archive_SetSerialCollectiveCallbacks(archive)
        counts = _write_events(archive, trace, communicators)
        definitions = _Definitions(archive, trace)
        definitions.locations(counts)
        definitions.code()
        definitions.metrics()
        definitions.communicators(communicators)
        _otf2.Archive_Close(archive)
    except _otf2.Error as error:
        raise TauError(f"cannot write OTF2 in {folder}: {error}. Check the free space.") from None
    return [folder / "traces.otf2"]
