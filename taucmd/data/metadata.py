"""What is known about each thread besides its measurements, kept by key and not by thread."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from taucmd.data.columns import Floats, Ints
from taucmd.data.numbering import Numbering

# The keys that analyses read.
DEAD_RANKS = "Ranks That Died Early"
MISSING_RANKS = "Ranks Without Data"
MPI_WINDOW = "Seconds Between MPI_Init And MPI_Finalize"
MPI_WINDOW_CORE_WAIT = "Seconds Waiting For A Core Between MPI_Init And MPI_Finalize"
HOST, HOST_CPUS, LAUNCHER = "Hostname", "CPUs Online", "Launcher"
CPUS_ALLOWED, CPUS_USED = "CPUs Allowed List", "CPUs Used List"
RUNNING, WAITING_FOR_CORE = "Seconds On A Core", "Seconds Waiting For A Core"
STARTED, ENDED = "Starting Timestamp", "Ending Timestamp"  # microseconds since the epoch
EXECUTABLE, INTERPRETER = "Executable", "Interpreter"
CALL_COST = "Instrumentation Seconds Per Call"
DEVICE = "Device"  # of a thread that stands for one
CALL_SITES = "TAU_CALLSITE"
# Those that hold seconds of a thread's whole run.
TIMES = (MPI_WINDOW, MPI_WINDOW_CORE_WAIT, RUNNING, WAITING_FOR_CORE)

_NUMBER = re.compile(r"[0-9]{1,18}(\.[0-9]{1,18})?([eE][-+]?[0-9]{1,2})?")


def _number(text: str) -> float:
    return float(text) if _NUMBER.fullmatch(text) else math.nan


@dataclass(frozen=True)
class Texts:
    thread: Ints  # those that have the key, sorted
    values: Ints  # for each of them, a number in `texts`
    texts: list[str]

    @staticmethod
    def of(by_thread: Iterable[tuple[int, str]]) -> "Texts":
        texts: Numbering[str] = Numbering()
        pairs = np.array([(t, texts[text]) for t, text in by_thread], np.int32).reshape(-1, 2)
        return Texts(pairs[:, 0], pairs[:, 1], list(texts))

    def text(self, value: int) -> str:
        return self.texts[value]

    def numbers(self) -> Floats:
        return np.array([_number(text) for text in self.texts], np.float64)[self.values]


@dataclass(frozen=True)
class Numbers:
    thread: Ints
    values: Floats
    decimals: int

    @staticmethod
    def of(by_thread: Floats, decimals: int) -> "Numbers":
        """A thread without the key has NaN."""
        threads = np.flatnonzero(np.isfinite(by_thread)).astype(np.int32)
        return Numbers(threads, np.round(by_thread[threads], decimals), decimals)

    def text(self, value: float) -> str:
        return f"{value:.{self.decimals}f}"

    def numbers(self) -> Floats:
        return self.values


Column = Texts | Numbers


def text_at(column: Column, row: int) -> str:
    return column.text(column.values[row].item())


@dataclass(frozen=True)
class Metadata:
    count: int  # of threads
    shared: dict[str, str]
    varying: dict[str, Column]

    @staticmethod
    def of_columns(count: int, columns: Mapping[str, Column], merge: bool = True) -> "Metadata":
        """With `merge`, what all threads have in common is kept once."""
        found = Metadata(count, {}, {})
        for key, column in columns.items():
            is_common = len(column.thread) == count and (column.values == column.values[:1]).all()
            if merge and count and is_common:
                found.shared[key] = text_at(column, 0)
            elif len(column.thread):
                found.varying[key] = column
        return found

    @staticmethod
    def of(by_thread: Sequence[Mapping[str, str]], merge: bool = True) -> "Metadata":
        shared = dict(by_thread[0]) if merge and by_thread else {}
        for own in by_thread:
            if not shared.items() <= own.items():
                shared = {key: value for key, value in shared.items() if own.get(key) == value}
        entries = defaultdict(list)
        for thread, own in enumerate(by_thread):
            for key, value in own.items():
                if key not in shared:
                    entries[key].append((thread, value))
        return Metadata(len(by_thread), shared, {key: Texts.of(entries[key]) for key in entries})

    def __contains__(self, key: str) -> bool:
        return key in self.shared or key in self.varying

    def of_thread(self, thread: int) -> dict[str, str]:
        """For a few threads. `by_thread` is faster for all."""
        found = dict(self.shared)
        for key, column in self.varying.items():
            row = int(np.searchsorted(column.thread, thread))
            if row < len(column.thread) and column.thread[row] == thread:
                found[key] = text_at(column, row)
        return found

    @cached_property
    def by_thread(self) -> list[dict[str, str]]:
        """Without what is shared."""
        found: list[dict[str, str]] = [{} for _ in range(self.count)]
        for key, column in self.varying.items():
            for thread, value in zip(column.thread.tolist(), column.values.tolist(), strict=True):
                found[thread][key] = column.text(value)
        return found

    def numbers(self, key: str) -> Floats:
        """For each thread; NaN where it has no number."""
        found = np.full(self.count, _number(self.shared.get(key, "")))
        if column := self.varying.get(key):
            found[column.thread] = column.numbers()
        return found

    def texts(self, key: str) -> tuple[Ints, list[str]]:
        """For each thread a number in a list of texts, and that list. A text can be empty."""
        numbers, texts = np.zeros(self.count, np.int32), [self.shared.get(key, "")]
        if column := self.varying.get(key):
            values, within = np.unique(column.values, return_inverse=True)
            numbers[column.thread] = within + 1
            texts += map(column.text, values.tolist())
        return numbers, texts

    def without(self, *keys: str) -> "Metadata":
        shared = {key: text for key, text in self.shared.items() if key not in keys}
        varying = {key: column for key, column in self.varying.items() if key not in keys}
        return Metadata(self.count, shared, varying)

    def of_threads(self, threads: Ints) -> "Metadata":
        """Only those, numbered in that order."""
        numbers = np.full(self.count, -1, np.int32)
        numbers[threads] = np.arange(len(threads))
        columns = {}
        for key, column in self.varying.items():
            new = numbers[column.thread]
            rows = np.argsort(new, kind="stable")[np.count_nonzero(new < 0) :]
            columns[key] = replace(column, thread=new[rows], values=column.values[rows])  # type: ignore[arg-type]
        found = Metadata.of_columns(len(threads), columns)
        return replace(found, shared=self.shared | found.shared)
