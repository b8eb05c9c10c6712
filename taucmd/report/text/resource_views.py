"""The tables of memory, I/O, metrics, call sites and power, for the text views and the page."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from taucmd.analysis import crashes, files, memory, power, ratios, source, summary
from taucmd.analysis.wording import counted, ranks, seconds, short_name, size
from taucmd.data.profile import CALL_SITES, Profile, is_time
from taucmd.data.record import TrialRecord
from taucmd.formats.timers import ARROW
from taucmd.report.text import tables, views
from taucmd.report.text.views import Query


@dataclass(frozen=True)
class Table:
    headers: list[str]
    rows: list[list[str]]  # numbers, then a name
    hidden: int = 0

    def cut(self, query: Query) -> "Table":
        rows = [row for row in self.rows if query.matches(row[-1])]
        return replace(self, rows=rows[query.rows], hidden=len(rows) - len(rows[query.rows]))


def _path_end(path: str) -> str:
    frames = path.split(ARROW)
    return ARROW.join(["..."] * (len(frames) > 3) + [short_name(f, 36) for f in frames[-3:]])


def _memory(profile: Profile, query: Query) -> Iterator[Table]:
    found = memory.summarize(profile)
    for title, peaks in (("rank", found.ranks), ("host: the sum of its ranks", found.hosts)):
        rows = [
            [
                *(size(v) if v else "-" for v in (p.heap, p.resident, p.high_water)),
                p.host if p.rank is None else f"{p.rank} on {p.host}",
            ]
            for p in sorted(peaks, key=lambda each: -(each.high_water or each.heap))
        ]
        yield Table(["peak heap", "VmRSS", "VmHWM", title], rows)
    for title, sites in (("leaked at", found.leaks), ("allocated at", found.allocations)):
        rows = [
            [
                f"{s.bytes:,}",
                f"{s.count:,}",
                f"{s.file.rpartition('/')[2]}:{s.line} " * bool(s.line) + _path_end(s.path),
            ]
            for s in sites
        ]
        yield Table(["bytes", "blocks", title], rows)


def _io(profile: Profile, query: Query) -> Iterator[Table]:
    rows = [
        [
            f"{a.bytes:,}",
            f"{a.calls:,}",
            seconds(a.seconds),
            f"{a.bandwidth / 1e6:,.1f}",
            f"{a.kind} {a.file}",
        ]
        for a in files.summarize(profile)
    ]
    yield Table(["bytes", "calls", "time", "MB/s", "file"], rows)


def _value(metric: str, value: float) -> str:
    return seconds(value) if is_time(metric) else f"{value:,.0f}" if value < 1e7 else f"{value:.3g}"


def _metrics(profile: Profile, query: Query) -> Iterator[Table]:
    if len(profile.metrics) < 2:
        return
    values = [summary.functions(profile, metric) for metric in range(len(profile.metrics))]
    columns = dict(
        zip(profile.metrics, (v.exclusive.of(query.statistic) for v in values), strict=True)
    )
    derived = ratios.derived(profile)
    rows = [
        [
            *(_value(metric, column[f]) for metric, column in columns.items()),
            *(f"{column[f]:.3g}" for column in derived.values()),
            profile.functions[f].name,
        ]
        for f in views.function_order(profile, values[query.metric], query)
    ]
    yield Table([*columns, *derived, "function"], rows)


def _call_sites(profile: Profile, query: Query) -> Iterator[Table]:
    metric = profile.metrics[query.metric]
    rows = [
        [
            _value(metric, s.inclusive),
            _value(metric, s.exclusive),
            f"{s.calls:,}",
            f"{s.file.rpartition('/')[2]}:{s.line} calls {s.function}",
        ]
        for s in source.call_sites(profile, query.metric, query.statistic)
    ]
    yield Table(["incl", "self", "calls", "call site"], rows)


def _power(profile: Profile, query: Query) -> Iterator[Table]:
    rows = [
        [f"{z.joules:,.2f}", f"{z.peak_watts:,.1f}", f"{z.zone} on {z.host}"]
        for z in power.summarize(profile)
    ]
    yield Table(["joules", "peak watts", "zone"], rows)


# Each view's title, its tables, and the flags that record them.
VIEWS: dict[str, tuple[str, Callable[[Profile, Query], Iterator[Table]], str]] = {
    "memory": ("Memory", _memory, "--memory-alloc --heap-usage --track-memory-footprint"),
    "io": ("I/O", _io, "--io"),
    "metrics": ("Metrics", _metrics, "--metrics TIME CPU_TIME"),
    "callsites": ("Call sites", _call_sites, "--callsite"),
    "power": ("Power", _power, "--power"),
}


def tables_of(view: str, profile: Profile, query: Query) -> list[Table]:
    return [table.cut(query) for table in VIEWS[view][1](profile, query) if table.rows]


def _is_on(flag: str, record: TrialRecord) -> bool:
    if flag.startswith("--metrics"):
        return len(record.setting("metrics", [])) > 1
    return bool(record.setting(flag.removeprefix("--").replace("-", "_")))


def _why_empty(view: str, record: TrialRecord | None) -> str:
    flags = re.split(r" (?=--)", VIEWS[view][2])
    on = [flag for flag in flags if record and _is_on(flag, record)]
    off = " ".join(flag for flag in flags if flag not in on)
    if not on:
        return f"Nothing of this was recorded. To do so: tau measurement edit {off}"
    names = " and ".join(flag.split()[0] for flag in on)
    sentence = f"Nothing of this was seen, though the trial ran with {names}."
    return f"{sentence} For more: tau measurement edit {off}" if off else sentence


def text(view: str, profile: Profile, query: Query, record: TrialRecord | None = None) -> str:
    """`record` tells which settings were on. A profile from elsewhere has none."""
    parts = (
        tables.named_table(
            t.headers, [row[:-1] for row in t.rows], [("", row[-1]) for row in t.rows], t.hidden
        )
        for t in tables_of(view, profile, query)
    )
    return "\n\n".join(parts) or _why_empty(view, record)


def crash_stacks(profile: Profile) -> list[list[str]]:
    """For each crash, a title and then its frames."""
    return [
        [f"{crash.signal} on {ranks(crash.ranks)}:", *(f"  {frame}" for frame in crash.stack)]
        for crash in crashes.summarize(profile)[:3]
    ]


def sentences(profile: Profile) -> Iterator[str]:
    """A line for each of these views that has something."""
    held = memory.summarize(profile)
    peaks = {
        "heap": max((p.heap for p in held.ranks), default=0),
        "VmHWM": max((p.high_water for p in held.ranks), default=0),
    }
    parts = [f"peak {name} {size(value)}" for name, value in peaks.items() if value]
    parts += [counted(sum(site.count for site in held.allocations), "allocation")] * bool(
        held.allocations
    )
    if parts:
        yield f"Memory: {', '.join(parts)}. See --view memory."
    if moved := files.summarize(profile):
        read, written = (
            size(sum(a.bytes for a in moved if a.kind.endswith(k))) for k in ("read", "write")
        )
        yield f"I/O: {read} read, {written} written. See --view io."
    if packages := [zone for zone in power.summarize(profile) if zone.zone.startswith("package")]:
        yield (
            f"Energy: {sum(zone.joules for zone in packages):,.1f} J in the processors. See "
            "--view power."
        )
    if profile.metrics[1:]:
        yield f"Metrics: {', '.join(profile.metrics)}. See --view metrics."
    if CALL_SITES in profile.metadata.shared and any(not line.sampled for line in profile.lines):
        yield "Timers are split by the line that called them. See --view callsites."
