"""The mean of some repeats of a trial, as one result."""

import itertools
import statistics
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from taucmd.analysis.wording import seconds
from taucmd.data import metadata as keys
from taucmd.data.code import Build, Code, Loop
from taucmd.data.columns import Flags, Ints
from taucmd.data.events import Event, EventRows
from taucmd.data.functions import FunctionTable
from taucmd.data.lines import Line, Lines, SharedWork
from taucmd.data.metadata import Metadata, Numbers
from taucmd.data.numbering import Numbering
from taucmd.data.paths import PathTable
from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.data.rows import Rows
from taucmd.data.summaries import Summaries
from taucmd.data.table import Table
from taucmd.errors import TauError


def _numbers(each: Iterable[int]) -> Ints:
    return np.array(list(each), np.int32)


class _Code:
    """Collects the loops of all repeats. Each is described as the first repeat that had it."""

    def __init__(self, first: Code) -> None:
        self._first = first
        self._builds: list[Build] = []
        self._loops: list[Loop] = []
        self._numbers: Numbering[tuple[int, str, int, int]] = Numbering()
        self._unoptimized: dict[int, int | None] = {}

    def add(self, code: Code, functions: list[int]) -> list[int]:
        """Gives the number that each of its loops has here."""
        self._builds += (build for build in code.builds if build not in self._builds)
        builds = {old: self._builds.index(build) for old, build in enumerate(code.builds)}
        for function, build in code.unoptimized:
            self._unoptimized[functions[function]] = None if build is None else builds[build]
        numbers: list[int] = []
        for loop in code.loops:
            function = functions[loop.function]
            numbers.append(self._numbers[function, loop.file, loop.line, loop.offset])
            if numbers[-1] == len(self._loops):
                outer = None if loop.outer is None else numbers[loop.outer]
                build = None if loop.build is None else builds[loop.build]
                self._loops.append(replace(loop, function=function, outer=outer, build=build))
        return numbers

    def finish(self) -> Code:
        unoptimized = list(self._unoptimized.items())
        return replace(self._first, loops=self._loops, builds=self._builds, unoptimized=unoptimized)


class _Total:
    """The sum of profiles that have the same threads and metrics."""

    def __init__(self, first: Profile) -> None:
        self._first, self._count = first, 0
        self._functions, self._paths, self._code = FunctionTable(), PathTable(), _Code(first.code)
        self._lines: Numbering[Line] = Numbering()
        self._work: Numbering[SharedWork] = Numbering()
        self._events: Numbering[Event] = Numbering()
        self._rows: dict[str, Rows] = {}
        self._event_rows = EventRows.none()
        self._times = {key: np.zeros(len(first.threads)) for key in keys.TIMES}

    def _add_rows(self, name: str, table: Table[Rows], numbers: Iterable[int]) -> None:
        rows = table.whole().renumbered(_numbers(numbers))
        earlier = [self._rows[name]] if name in self._rows else []
        self._rows[name] = Rows.joined([*earlier, rows]).coalesced()

    def _line(self, line: Line, functions: list[int], paths: list[int], loops: list[int]) -> int:
        return self._lines[
            line._replace(
                path=paths[line.path] if line.path >= 0 else -1,
                function=functions[line.function],
                site=line.site and line.site._replace(function=functions[line.site.function]),
                loop=loops[line.loop] if line.loop >= 0 else -1,
            )
        ]

    def add(self, profile: Profile) -> None:
        self._count += 1
        functions = [self._functions.add(function) for function in profile.functions]
        paths: list[int] = []
        for parent, function in zip(
            profile.paths.parent.tolist(), profile.paths.function.tolist(), strict=True
        ):
            paths.append(self._paths[paths[parent] if parent >= 0 else -1, functions[function]])
        loops = self._code.add(profile.code, functions)
        lines = (self._line(e, functions, paths, loops) for e in profile.lines.each(profile.files))
        work = (self._work[e._replace(region=functions[e.region])] for e in profile.shared_work)
        self._add_rows("flat", profile.flat, functions)
        self._add_rows("tree", profile.tree, paths)
        self._add_rows("lines", profile.line_rows, lines)
        self._add_rows("work", profile.work_rows, work)

        events, rows = _numbers(self._events[e] for e in profile.events), profile.event_rows.whole()
        rows = replace(rows, item=events[rows.item])
        self._event_rows = EventRows.joined([self._event_rows, rows]).coalesced()
        for key, total in self._times.items():
            total += profile.metadata.numbers(key)

    def _mean_rows(self, name: str, counts_samples: Flags | bool = False) -> Table[Rows]:
        """Samples are added up, as the errors go by how many there were in all."""
        rows, count = self._rows[name], self._count
        calls = np.where(counts_samples, rows.calls, rows.calls / count)
        values = (each / count for each in (rows.child_calls, rows.exclusive, rows.inclusive))
        return Table.of(Rows(rows.thread, rows.item, calls, *values))

    def _mean_metadata(self) -> Metadata:
        rest = self._first.metadata.without(*keys.TIMES)
        means = {key: Numbers.of(total / self._count, 9) for key, total in self._times.items()}
        known = {key: column for key, column in means.items() if len(column.thread)}
        return replace(rest, varying=rest.varying | known)

    def mean(self) -> Profile:
        lines, files = Lines.of(self._lines)
        events, count = self._event_rows, self._count
        events = replace(events, count=events.count / count, squares=events.squares / count)
        return replace(
            self._first,
            metadata=self._mean_metadata(),
            functions=self._functions.functions,
            flat=self._mean_rows("flat"),
            paths=self._paths.finish(),
            tree=self._mean_rows("tree"),
            files=files,
            lines=lines,
            line_rows=self._mean_rows("lines", lines.sampled[self._rows["lines"].item]),
            shared_work=list(self._work),
            work_rows=self._mean_rows("work", True),
            events=list(self._events),
            event_rows=Table.of(events),
            code=self._code.finish(),
            read_axis=None,
            summarizer=Summaries,
        )


def _difference(first: Result, other: Result) -> str:
    """What keeps them from being repeats, if anything does."""
    if not other.record_or_stand_in().is_repeat_of(first.record_or_stand_in()):
        return "command, build, settings or variables"
    ours, theirs = first.profile, other.profile
    if ours is None or theirs is None:
        return "" if ours is theirs else "profile"
    if ours.metrics != theirs.metrics:
        return "metrics"
    return "" if np.array_equal(ours.threads, theirs.threads) else "ranks or threads"


def mean_of(label: str, results: Iterable[Result]) -> Result:
    """There must be at least one. They are read one at a time."""
    remaining = iter(results)
    first = next(remaining)
    total = _Total(first.profile) if first.profile else None
    times, whole_times = [], []
    for result in itertools.chain([first], remaining):
        if difference := _difference(first, result):
            raise TauError(
                f"trials {first.label} and {result.label} differ in their {difference}, so they "
                f"have no mean. See: tau trial compare {first.label} {result.label}"
            )
        if total and result.profile:
            total.add(result.profile)
        times.append(result.elapsed or 0)
        whole_times.append(result.record_or_stand_in().elapsed or 0)
    if len(times) == 1:
        return first
    description = (
        f"This is the mean of {len(times)} runs, which took {seconds(min(times))} to "
        f"{seconds(max(times))}. Errors are those of sampling, and leave out that spread."
    )
    record = replace(
        first.record_or_stand_in(), elapsed=statistics.fmean(whole_times), description=description
    )
    problem = f"the mean of {label} has no trace. Name one trial."
    profile = total.mean() if total else None
    mean = Result(label, record, profile, trace_problem=problem, part=first.part, runs=len(times))
    return replace(mean, core_wait_left_out=first.core_wait_left_out)
