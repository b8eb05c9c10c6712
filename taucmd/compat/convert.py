"""tau_convert: a TAU trace as a listing, or in Vampir's text format."""

import argparse
import contextlib
import itertools
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from taucmd.errors import TauError
from taucmd.formats.tau_trace_common import (
    RECEIVE_NAME,
    SEND_NAME,
    Definition,
    batches,
    read_definitions,
    unpack_message,
)

_UNKNOWN = Definition("TRACER", "", "none")


class _Trace:
    def __init__(self, path: Path, edf: Path) -> None:
        self._path, self.definitions = path, read_definitions(edf)
        self.count, self.threads, times = 0, dict[int, int](), []  # threads: how many on each node
        for records in batches(path):
            self.count += len(records)
            times += [int(records["time"].min()), int(records["time"].max())]
            for node, thread in np.unique(records[["node", "thread"]]).tolist():
                self.threads[node] = max(self.threads.get(node, 0), thread + 1)
        if not self.count:
            raise TauError(f"{path} has no events. Copy it again.")
        self.first, self.last, self.date = min(times), max(times), time.strftime("%b-%d-%Y")

    def __iter__(self) -> Iterator[tuple[int, int, int, int, int]]:
        return itertools.chain.from_iterable(records.tolist() for records in batches(self._path))


def _listing(trace: _Trace) -> Iterator[str]:
    facts = {
        "creation program": "tau_convert -dump",
        "creation date": trace.date,
        "number records": trace.count,
        "number processors": len(trace.threads),
        "max processor num": max(trace.threads),
        "first timestamp": trace.first,
        "last timestamp": trace.last,
    }
    yield from (f"#{name:>18}: {value}" for name, value in facts.items())
    yield "\n#=NO= =======================EVENT== ==TIME [us]= =NODE= =THRD= ==PARAMETER="
    for number, (event, node, thread, parameter, at) in enumerate(trace, 1):
        name = f'"{trace.definitions.get(event, _UNKNOWN).name}"'
        yield f"{number:5} {name:>30.30} {at:12} {node:6} {thread:6} {parameter:12}"


def _vampir(trace: _Trace, by_thread: bool, messages: bool) -> Iterator[str]:
    """A CPU is a node, or with `by_thread` each of its threads. CPUs count from 1."""
    sizes = [
        trace.threads.get(node, 1) if by_thread else 1 for node in range(max(trace.threads) + 1)
    ]
    firsts = list(itertools.accumulate(sizes, initial=1))
    yield "CLKPERIOD 1.0E-06"
    yield f"NCPUS {' '.join(map(str, sizes)) if by_thread else len(sizes)}"
    yield from ["CPUNAMES" + "".join(f' "Node {node}"' for node in range(len(sizes)))] * by_thread
    yield (
        f"C CREATION PROGRAM tau_convert -pv\nC CREATION DATE {trace.date}\nC NUMBER RECORDS "
        f"{trace.count}"
    )
    yield f"C FIRST TIMESTAMP {trace.first}\nC LAST TIMESTAMP {trace.last}\nC"
    states = {
        n: f"{'_'.join(d.group.split())} {n}"
        for n, d in trace.definitions.items()
        if d.kind == "EntryExit"
    }
    yield from (f'SYMBOL {state} "{trace.definitions[n].name}"' for n, state in states.items())
    stacks = {cpu: ["IDLE -99"] for cpu in range(1, firsts[-1])}
    yield from (f"0 EXCHANGE ON CPUID {cpu} DOWNTO IDLE -99 CLUSTER 1" for cpu in stacks)
    for event, node, thread, parameter, at in trace:
        cpu, name = firsts[node] + thread * by_thread, trace.definitions.get(event, _UNKNOWN).name
        if event in states and (parameter > 0 or stacks[cpu][1:]):
            stacks[cpu][len(stacks[cpu]) - (parameter <= 0) :] = [states[event]] * (parameter > 0)
            way = "DOWNTO" if parameter > 0 else "UPTO"
            yield f"{at - trace.first} EXCHANGE ON CPUID {cpu} {way} {stacks[cpu][-1]} CLUSTER 1"
        elif messages and name in (SEND_NAME, RECEIVE_NAME):
            fields = unpack_message(parameter)
            peer = firsts[min(fields["peer"], len(sizes))]
            what = (
                f"SENDMSG {fields['tag']} FROM {cpu} TO"
                if name == SEND_NAME
                else f"RECVMSG {fields['tag']} BY {cpu} FROM"
            )
            yield f"{at - trace.first} {what} {peer} LEN {fields['bytes']}"


def main(name: str, words: list[str]) -> None:
    parser = argparse.ArgumentParser(
        name, description="For OTF2 or Perfetto, see: tau trial export", allow_abbrev=False
    )
    forms = {
        "dump": "list the records",
        "vampir": "Vampir's text format, a CPU for each thread",
        "pv": "the same, a CPU for each node",
    }
    group = parser.add_mutually_exclusive_group(required=True)
    for form, what in forms.items():
        group.add_argument(f"-{form}", dest="form", action="store_const", const=form, help=what)
    parser.add_argument("-nocomm", action="store_true", help="leave out Vampir's messages")
    parser.add_argument("trace", type=Path)
    parser.add_argument("edf", type=Path)
    parser.add_argument("output", type=Path, nargs="?", help="default: standard output")
    options = parser.parse_args(words)
    trace = _Trace(options.trace, options.edf)
    lines = (
        _listing(trace)
        if options.form == "dump"
        else _vampir(trace, options.form == "vampir", not options.nocomm)
    )
    with (
        options.output.open("w", encoding="utf-8")
        if options.output
        else contextlib.nullcontext(sys.stdout) as file
    ):
        file.writelines(f"{line}\n" for line in lines)
