"""pprof: TAU's text report, byte for byte."""

import argparse
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from taucmd.data.columns import Floats
from taucmd.errors import TauError, warn
from taucmd.formats import tau_text_reader
from taucmd.formats.spelling.metrics import metric_named
from taucmd.formats.tau_common import ThreadRows, each_thread
from taucmd.formats.timers import Timers
from taucmd.runner.loading import timers_at

_RULE = "-" * 87
_COLUMNS = 6
_CALLS, _CHILDREN, _EXCLUSIVE, _INCLUSIVE, _SQUARES, _DEVIATION = range(_COLUMNS)
_ORDERS: dict[str, tuple[str, Callable[[Floats], Floats]]] = {
    "c": ("calls", lambda table: table[:, _CALLS]),
    "b": ("calls made", lambda table: table[:, _CHILDREN]),
    "m": ("exclusive time", lambda table: table[:, _EXCLUSIVE]),
    "t": ("inclusive time, the default", lambda table: table[:, _INCLUSIVE]),
    "e": ("exclusive time a call", lambda t: t[:, _EXCLUSIVE] / np.maximum(t[:, _CALLS], 1e-300)),
    "i": ("inclusive time a call", lambda t: t[:, _INCLUSIVE] / np.maximum(t[:, _CALLS], 1e-300)),
    "v": ("the standard deviation of a call's exclusive time", lambda table: table[:, _DEVIATION]),
}
# The two rows of a heading, up to the names; and that of a dump.
_TIME_HEADING = (
    "%Time    Exclusive    Inclusive       #Call      #Subrs  Inclusive ",
    "              msec   total msec                          usec/call ",
    "%time         msec   total msec       #call      #subrs  usec/call ",
)
_COUNT_HEADING = (
    "%Time   Exclusive   Inclusive       #Call      #Subrs Count/Call ",
    "           counts total counts                            ",
    "%time       counts total counts       #call      #subrs count/call ",
)
_EVENT_HEADING = "NumSamples   MaxValue   MinValue  MeanValue  Std. Dev.  Event Name"
_SUMMARY_MARKS = {"total": "t", "min": "<", "max": ">", "mean": "m"}  # in a dump

# By thread and timer, the sum of the squares of its calls' exclusive values.
Squares = dict[tuple[int, ...], dict[str, float]]


def _options(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("pprof", description="Prints the profile.* files here.")
    for letter, (what, _) in _ORDERS.items():
        parser.add_argument(
            f"-{letter}",
            dest="order",
            action="store_const",
            const=letter,
            default="t",
            help=f"sort by {what}",
        )
    switches = {
        "a": "show source locations",
        "d": "dump every table in full, for other programs",
        "r": "reverse the order",
        "s": "print only the summary",
        "p": "print plain milliseconds",
        "l": "list the functions",
        "x": "add the minimum and maximum to the summary",
    }
    for letter, what in switches.items():
        parser.add_argument(f"-{letter}", action="store_true", help=what)
    parser.add_argument("-n", type=int, default=10**9, metavar="N", help="print only N functions")
    parser.add_argument("-f", default="profile", metavar="PREFIX", help="read PREFIX.N.C.T")
    parser.add_argument("nodes", nargs="*", type=int, help="only these nodes")
    return parser.parse_args(words)


def _read(prefix: str, nodes: list[int]) -> tuple[Timers, Squares]:
    folder, stem = Path(prefix).parent, Path(prefix).name
    files = [
        path
        for path in sorted(folder.iterdir())
        if (match := re.fullmatch(rf"{re.escape(stem)}\.(\d+)\.\d+\.\d+", path.name))
        and (not nodes or int(match[1]) in nodes)
    ]
    timers = (
        tau_text_reader.read([files])
        if files
        else None
        if nodes or stem != "profile"
        else timers_at(folder)
    )
    if not timers or timers.summarized:
        raise TauError(
            f"no {prefix}.N.C.T here. Change to the folder that has them, or give -f PREFIX."
        )
    if not files or tau_text_reader.squares_in(files[0]) is None:
        return timers, {}
    return timers, {
        tuple(map(int, path.name.split(".")[-3:])): tau_text_reader.squares_in(path) or {}
        for path in files
    }


def _with_deviations(table: Floats) -> Floats:
    calls = np.where(table[..., _CALLS] > 0, table[..., _CALLS], np.inf)
    variance = table[..., _SQUARES] / calls - (table[..., _EXCLUSIVE] / calls) ** 2
    table[..., _DEVIATION] = np.sqrt(np.abs(variance))
    return table


def _clock(microseconds: float, plain: bool) -> str:
    if plain:
        digits = 3 - sum(microseconds >= limit for limit in (1e3, 1e4, 1e5))
        return f"{microseconds / 1e3:12.{digits}f}"
    if microseconds < 1e3:
        return f"{microseconds / 1e3:12.3G}"
    seconds, part = divmod(int(microseconds / 1e3), 1000)
    hours, minutes, seconds = seconds // 3600, seconds // 60 % 60, seconds % 60
    if hours:
        return f"{hours:2}:{minutes:02}:{seconds:02}.{part:03}"
    text = (
        f"{minutes}:{seconds:02}.{part:03}"
        if minutes
        else f"{seconds},{part:03}"
        if seconds
        else str(part)
    )
    return text.rjust(12)


def _with_share(value: float, total: float) -> str:
    return f"{value:.16G} {100 * value / (total or 1):4.2f}"


def _event_line(name: str, values: list[float]) -> str:
    return " ".join(f"{value:10.4G}" for value in values) + f"  {name}"


class _Report:
    def __init__(self, timers: Timers, squares: Squares, options: argparse.Namespace) -> None:
        self._timers, self._options, self._is_time = (
            timers,
            options,
            metric_named(timers.metrics[0]).is_time,
        )
        self._squares, self._heading = squares, _TIME_HEADING if self._is_time else _COUNT_HEADING
        shown = list(map(self._shown, timers.names))
        self.names = sorted(set(shown), key=lambda name: name.encode(errors="replace"))
        numbers = {name: number for number, name in enumerate(self.names)}
        self._numbers = np.array([numbers[name] for name in shown], int)
        self._groups = dict(zip(shown, timers.groups, strict=True))

    def _shown(self, name: str) -> str:
        if not self._options.a and "Loop:" not in name:
            name = re.sub(r"\[\{.*?\}\]", "", name)
        return re.sub(" +", " ", name)

    def _line(self, name: str, row: list[float], total: float) -> str:
        calls, children, own, whole, _, deviation = row
        if self._squares:
            name = f"{deviation:10.4G} {name}"
        if whole <= 0:
            return f"  0.0 {0:12} {0:12} {calls:11G} {children:11G} {0:10} {name}"
        values = (
            _clock(v, self._options.p) if self._is_time or self._options.d else f" {v:10.4G}"
            for v in (own, whole)
        )
        return (
            f"{100 * whole / (total or 1):5.1f} {' '.join(values)} {calls:11G} {children:11G} "
            f"{whole / calls:10.0f} {name}"
        )

    def _sorted(self, table: Floats, letter: str) -> tuple[list[int], list[float]]:
        """The timers that are shown, and the sum of the rest."""
        key, limit = _ORDERS[letter][1](table), max(self._options.n, 0)
        order = np.argsort(key if self._options.r else -key, kind="stable")
        shown = order[:limit][table[order[:limit], _CALLS] > 0]
        return shown.tolist(), _with_deviations(table[order[limit:]].sum(axis=0)).tolist()

    def _table(self, title: str, table: Floats, total: float) -> Iterator[str]:
        first, second = ("  Standard ", " deviation ") if self._squares else ("", "")
        yield f"\n{title}:\n{_RULE}"
        yield f"{self._heading[0]}{first}Name\n{self._heading[1]}{second}\n{_RULE}"
        items, others = self._sorted(table, self._options.order)
        for item in items:
            yield self._line(self.names[item], table[item].tolist(), total)
        if others[_CALLS] > 0:
            yield self._line("-others-", others, total)

    def _dumped_table(self, owner: str, table: Floats, total: float) -> Iterator[str]:
        """Each timer has a line for programs, and then its usual one."""
        for letter, word, column in (("m", "excl", _EXCLUSIVE), ("t", "incl", _INCLUSIVE)):
            items, others = self._sorted(table, letter)
            for item in items:
                name, row = self.names[item], table[item].tolist()
                group = f' GROUP="{self._groups[name]}"' if any(self._timers.groups[:1]) else ""
                yield f'{owner} {item} "{name}" {word} {_with_share(row[column], total)}{group}'
                yield self._line(name, row, total)
            if others[_CALLS] > 0 or not items:
                yield f"{owner}  -1 -others- {word} {_with_share(others[column], total)}"
                yield self._line("-other-", others, total)

    def _event_rows(self, thread: ThreadRows) -> Iterator[tuple[str, list[float]]]:
        """Each with its count, maximum, minimum, mean and standard deviation."""
        names = self._timers.events.names
        rows = {self._shown(names[item]): [0.0] * 5 for item, _ in thread.events}
        for item, (count, most, least, mean, squares) in thread.events:
            was = rows[name := self._shown(names[item])]
            if count and was[0]:
                most, least, mean = (
                    max(most, was[1]),
                    min(least, was[2]),
                    (mean * count + was[3] * was[0]) / (count + was[0]),
                )
            rows[name] = [count + was[0], most, least, mean, squares + was[4]] if count else was
        for name in sorted(rows, key=lambda name: name.encode(errors="replace")):
            count, most, least, mean, squares = rows[name]
            deviation = math.sqrt(abs(squares / count - mean * mean)) if count else 0
            yield name, [count, most, least, mean, deviation]

    def _events(self, thread: ThreadRows) -> Iterator[str]:
        owner = "NODE {}, CONTEXT {}, THREAD {}".format(*self._timers.threads[thread.index])
        yield f"{_RULE}\n\nUSER EVENTS Profile :{owner}\n{_RULE}\n{_EVENT_HEADING}\n{_RULE}"
        yield from (_event_line(name, values) for name, values in self._event_rows(thread))
        yield _RULE

    def _dumped_events(self, owner: str, thread: ThreadRows) -> Iterator[str]:
        rows = list(self._event_rows(thread))
        yield f"{len(rows)} userevents\n{_EVENT_HEADING}"
        for number, (name, values) in enumerate(rows):
            if values[0]:
                figures = " ".join(f"{value:#.16G}" for value in values)
                yield f'userevent {owner} {number} "{name}" {figures}'
                yield _event_line(name, values)

    def _of_thread(self, thread: ThreadRows, table: Floats, total: float) -> Iterator[str]:
        identity = self._timers.threads[thread.index]
        if self._options.d:
            owner = "{},{},{}".format(*identity)
            yield from self._dumped_table(owner, table, total)
            yield from self._dumped_events(owner, thread) if thread.events else ()
        else:
            yield from self._table("NODE {};CONTEXT {};THREAD {}".format(*identity), table, total)
            yield from self._events(thread) if thread.events else ()

    def _values_of(self, thread: ThreadRows) -> Floats:
        table, items = np.zeros((len(self.names), _COLUMNS)), thread.rows.item
        np.add.at(table[:, :_SQUARES], self._numbers[items], thread.rows.values()[:, :_SQUARES])
        if squares := self._squares.get(tuple(self._timers.threads[thread.index].tolist())):
            own = np.unique(items)
            values = [squares.get(self._timers.names[item], 0) for item in own.tolist()]
            np.add.at(table[:, _SQUARES], self._numbers[own], values)
        return _with_deviations(table) if self._squares else table

    def dump_heading(self) -> str:
        kind = f"templated_functions_MULTI_{self._timers.metrics[0]}"
        if self._squares:
            kind = f"templated_functions{'' if self._is_time else '_hw_counters'} -stddev"
        deviation = "    stddev " if self._squares else ""
        return f"default.dep\n{len(self.names)} {kind}\n{self._heading[2]}{deviation}name"

    def lines(self) -> Iterator[str]:
        timers, options, shape = self._timers, self._options, (len(self.names), _COLUMNS)
        total, least, most, tops = np.zeros(shape), np.full(shape, np.inf), np.zeros(shape), []
        for thread in sorted(
            each_thread(timers), key=lambda each: timers.threads[each.index].tolist()
        ):
            table = self._values_of(thread)
            total, least, most = total + table, np.minimum(least, table), np.maximum(most, table)
            tops.append(table[:, _INCLUSIVE].max(initial=0))
            if not options.s:
                yield from self._of_thread(thread, table, tops[-1])
        if len(tops) == 1 and not options.s and not options.d:
            return
        summaries = {"total": (_with_deviations(total), sum(tops))}
        if options.x:
            summaries |= {"min": (least, min(tops)), "max": (most, max(tops))}
        summaries["mean"] = _with_deviations(total / len(tops)), sum(tops) / len(tops)
        for name, values in summaries.items():
            if options.d:
                yield from self._dumped_table(_SUMMARY_MARKS[name], *values)
            else:
                yield from self._table(f"FUNCTION SUMMARY ({name})", *values)


def main(name: str, words: list[str]) -> None:
    options = _options(words)
    timers, squares = _read(options.f, options.nodes)
    if options.order == "v" and not squares:
        warn(
            "-v needs the column SumExclSqr, which only a TAU built with -PROFILESTATS writes. "
            "These are sorted by inclusive time."
        )
        options.order = "t"
    report = _Report(timers, squares, options)
    if not options.d:
        print(f"Reading Profile files in {options.f}.*")
    elif not options.l:
        print(report.dump_heading())
    for line in report.names if options.l else report.lines():
        print(re.sub("[\0-\t\v-\x1f\x7f]", "?", line))
    for note in timers.notes:
        warn(note)
