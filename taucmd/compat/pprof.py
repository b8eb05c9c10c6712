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
_CALLS, _CHILDREN, _EXCLUSIVE, _INCLUSIVE = range(4)
_ORDERS: dict[str, tuple[str, Callable[[Floats], Floats]]] = {
    "c": ("calls", lambda table: table[:, _CALLS]),
    "b": ("calls made", lambda table: table[:, _CHILDREN]),
    "m": ("exclusive time", lambda table: table[:, _EXCLUSIVE]),
    "t": ("inclusive time, the default", lambda table: table[:, _INCLUSIVE]),
    "e": ("exclusive time a call", lambda t: t[:, _EXCLUSIVE] / np.maximum(t[:, _CALLS], 1e-300)),
    "i": ("inclusive time a call", lambda t: t[:, _INCLUSIVE] / np.maximum(t[:, _CALLS], 1e-300)),
}
_TIME_HEADING = (
    "%Time    Exclusive    Inclusive       #Call      #Subrs  Inclusive Name\n"
    "              msec   total msec                          usec/call "
)
_COUNT_HEADING = (
    "%Time   Exclusive   Inclusive       #Call      #Subrs Count/Call Name\n"
    "           counts total counts                            "
)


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


def _read(prefix: str, nodes: list[int]) -> Timers:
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
    return timers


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


class _Report:
    def __init__(self, timers: Timers, options: argparse.Namespace) -> None:
        self._timers, self._options, self._is_time = (
            timers,
            options,
            metric_named(timers.metrics[0]).is_time,
        )
        shown = list(map(self._shown, timers.names))
        self.names = sorted(set(shown), key=lambda name: name.encode(errors="replace"))
        numbers = {name: number for number, name in enumerate(self.names)}
        self._numbers = np.array([numbers[name] for name in shown], int)

    def _shown(self, name: str) -> str:
        if not self._options.a and "Loop:" not in name:
            name = re.sub(r"\[\{.*?\}\]", "", name)
        return re.sub(" +", " ", name)

    def _line(self, name: str, row: list[float], total: float) -> str:
        calls, children, own, whole = row
        if whole <= 0:
            return f"  0.0 {0:12} {0:12} {calls:11G} {children:11G} {0:10} {name}"
        values = (
            _clock(v, self._options.p) if self._is_time else f" {v:10.4G}" for v in (own, whole)
        )
        return (
            f"{100 * whole / (total or 1):5.1f} {' '.join(values)} {calls:11G} {children:11G} "
            f"{whole / calls:10.0f} {name}"
        )

    def _table(self, title: str, table: Floats, total: float) -> Iterator[str]:
        key, limit = _ORDERS[self._options.order][1](table), max(self._options.n, 0)
        order = np.argsort(key if self._options.r else -key, kind="stable")
        yield f"\n{title}:\n{_RULE}\n{_TIME_HEADING if self._is_time else _COUNT_HEADING}\n{_RULE}"
        for item in order[:limit][table[order[:limit], _CALLS] > 0].tolist():
            yield self._line(self.names[item], table[item].tolist(), total)
        if (others := table[order[limit:]].sum(axis=0))[_CALLS] > 0:
            yield self._line("-others-", others.tolist(), total)

    def _events(self, thread: ThreadRows) -> Iterator[str]:
        owner = "NODE {}, CONTEXT {}, THREAD {}".format(*self._timers.threads[thread.index])
        yield f"{_RULE}\n\nUSER EVENTS Profile :{owner}\n{_RULE}"
        yield f"NumSamples   MaxValue   MinValue  MeanValue  Std. Dev.  Event Name\n{_RULE}"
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
            yield (
                " ".join(f"{value:10.4G}" for value in (count, most, least, mean, deviation))
                + f"  {name}"
            )
        yield _RULE

    def lines(self) -> Iterator[str]:
        timers, shape = self._timers, (len(self.names), 4)
        total, least, most, tops = np.zeros(shape), np.full(shape, np.inf), np.zeros(shape), []
        for thread in sorted(
            each_thread(timers), key=lambda each: timers.threads[each.index].tolist()
        ):
            np.add.at(
                table := np.zeros(shape),
                self._numbers[thread.rows.item],
                thread.rows.values()[:, :4],
            )
            total, least, most = total + table, np.minimum(least, table), np.maximum(most, table)
            tops.append(table[:, _INCLUSIVE].max(initial=0))
            if not self._options.s:
                yield from self._table(
                    "NODE {};CONTEXT {};THREAD {}".format(*timers.threads[thread.index]),
                    table,
                    tops[-1],
                )
                yield from self._events(thread) if thread.events else ()
        if len(tops) > 1 or self._options.s:
            extremes = (
                {"min": (least, min(tops)), "max": (most, max(tops))} if self._options.x else {}
            )
            summaries = {
                "total": (total, sum(tops)),
                **extremes,
                "mean": (total / len(tops), sum(tops) / len(tops)),
            }
            for name, values in summaries.items():
                yield from self._table(f"FUNCTION SUMMARY ({name})", *values)


def main(name: str, words: list[str]) -> None:
    options = _options(words)
    report = _Report(timers := _read(options.f, options.nodes), options)
    print(f"Reading Profile files in {options.f}.*")
    for line in report.names if options.l else report.lines():
        print(re.sub("[\0-\t\v-\x1f\x7f]", "?", line))
    for note in timers.notes:
        warn(note)
