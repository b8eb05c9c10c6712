"""What `tau trial show` opens with, and what is printed after a run."""

import shlex
import signal
import time
from dataclasses import replace

import numpy as np

from taucmd.analysis import limits, mpi
from taucmd.analysis.efficiency import NOTABLE_CORE_WAIT, efficiency
from taucmd.analysis.findings import Finding, Overhead, findings
from taucmd.analysis.wording import counted, seconds, size
from taucmd.data.metadata import Column, text_at
from taucmd.data.profile import Profile
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.report.query import Query
from taucmd.report.text import resource_notes, tables
from taucmd.report.views import flat, groups, steps, top_down

_FUNCTION_ROWS, _TREE_ROWS, _FINDINGS = 6, 8, 5


def outcome(record: TrialRecord) -> str:
    code = record.return_code
    if record.status == "running":
        return "still running"
    if record.ending:
        return f"{record.status} ({record.ending})"
    if not code:
        return record.status
    if record.killed_by != 0 and code - 128 in list(signal.Signals):
        return f"{record.status} with {signal.Signals(code - 128).name} (exit status {code})"
    return f"{record.status} with exit status {code}"


def facts(result: Result) -> str:
    parts = [outcome(result.record)] if result.record else []
    if result.elapsed is not None:
        whole = result.record and result.record.elapsed
        is_part = whole and result.profile and result.profile.is_partial
        parts.append(seconds(result.elapsed) + (f" of {seconds(whole or 0)}" if is_part else ""))
    if profile := result.profile:
        parts.append(counted(profile.rank_count, "rank"))
        if len(profile.threads) > profile.rank_count:
            parts.append(counted(len(profile.threads), "thread"))
    if result.trace:
        parts.append(f"a trace of {counted(result.trace.event_count, 'event')}")
    return ", ".join(parts)


def caveats(result: Result) -> list[str]:
    notes = limits.notes(result.profile) if result.profile else []
    if result.record:
        notes += result.record.unmeasured
    if result.record and result.record.problem:
        notes.append(f"No profile: {result.record.problem}")
    return notes


def overhead_sentence(overhead: Overhead) -> str:
    basis = counted(overhead.baseline_trials, "baseline trial")
    return (
        f"Measured overhead: {overhead.fraction:+.1%} ({seconds(overhead.elapsed)} against "
        f"{seconds(overhead.baseline)}, from {basis})."
    )


def efficiency_sentences(profile: Profile) -> list[str]:
    if not (found := efficiency(profile)):
        return []
    overall, sentences = found.overall, []
    if found.mpi_share is not None:
        sent = mpi.sent(profile)
        messages = f"; {counted(sent.count, 'message')}, {size(sent.total)}" if sent else ""
        when = (
            "in this part of the run" if profile.is_partial else "between MPI_Init and MPI_Finalize"
        )
        sentences.append(f"MPI share: {found.mpi_share:.0%} {when}{messages}.")
    sentence = (
        f"Efficiency: parallel {overall.parallel:.2f} = load balance {overall.load_balance:.2f} x "
        f"communication {overall.communication:.2f}"
    )
    if found.of_threads and found.mpi_share is not None:
        sentence += (
            f". By level, that is ranks {found.of_ranks.parallel:.2f} x threads {found.openmp:.2f}"
        )
    if found.core_share >= NOTABLE_CORE_WAIT:
        sentence += ". The wait for a core lowers these"
    return [*sentences, sentence + "."]


def _finding(number: int, finding: Finding) -> str:
    text = tables.paragraph(finding.text, f"{number}. ")
    if finding.try_ and finding.try_ not in finding.text:
        text += "\n" + tables.paragraph(finding.try_, "   Try: ")
    return text


def title(result: Result) -> str:
    if not result.record:
        return result.label
    return f"Trial {result.label}: {shlex.join(result.record.command)}".removesuffix(": ")


def heading(result: Result) -> str:
    lines, record = (
        [tables.bold(tables.paragraph(title(result))), tables.paragraph(facts(result))],
        result.record,
    )
    if record and record.description:
        lines.append(tables.paragraph(record.description))
    return "\n".join([*lines, *(tables.paragraph(note, "Note: ") for note in caveats(result))])


def _crashes(profile: Profile) -> list[str]:
    return [
        "\n".join(map(tables.printable, lines[:13]))
        for lines in resource_notes.crash_stacks(profile)
    ]


def overview(result: Result, query: Query, overhead: Overhead | None, limited: bool) -> str:
    """With `limited`, the tables are cut to fit a screen; else to `query.limit`."""
    sections, profile = [heading(result)], result.profile
    if profile is None:
        return sections[0]
    # The heading has the note on missing debug information.
    found = [each for each in findings(result, overhead) if each.kind != "missing_debug_info"]
    if found:
        sections.append("\n".join(_finding(n, each) for n, each in enumerate(found[:_FINDINGS], 1)))
    sections += _crashes(profile)
    sections.append(
        flat.text(profile, replace(query, limit=_FUNCTION_ROWS) if limited else query, limited)
    )
    if len(profile.paths) and (profile.depth is None or profile.depth > 1):
        sections.append(
            top_down.text(profile, replace(query, limit=_TREE_ROWS) if limited else query, limited)
        )
    closing = [*efficiency_sentences(result.whole or profile), *resource_notes.sentences(profile)]
    closing += groups.for_overview(profile, query.metric)
    if found_steps := steps.found_in(profile):
        closing.append(f"{steps.sentence(profile, *found_steps)} See --view steps.")
    closing += [overhead_sentence(overhead)] if overhead else []
    closing.append(f"Next: tau trial show {shlex.quote(result.label)} --html report.html")
    return "\n\n".join([*sections, "\n".join(map(tables.paragraph, closing))])


def _first_few(column: Column) -> str:
    """Of its different values."""
    rows = np.sort(np.unique(column.values, return_index=True)[1])
    more = f" and {len(rows) - 3:,} more" if len(rows) > 3 else ""
    return ", ".join(text_at(column, row) for row in rows[:3].tolist()) + more


def described(result: Result) -> dict[str, str]:
    """The trial's record and the profile's metadata, as names and values."""
    entries: dict[str, str] = {}
    if record := result.record:
        entries = {
            "command": shlex.join(record.command),
            "description": record.description,
            "outcome": facts(result),
            "started": time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(record.started)),
            "directory": record.directory,
            "host": record.host,
            "job": (record.job or "").partition("@")[0],
            "git commit": record.git_commit or "",
            "overrides": "; ".join(record.overrides),
            **record.names,
            **record.comparable(),
            **{f"SHA-256 of {path}": digest or "" for path, digest in record.executables.items()},
        }
    if profile := result.profile:
        entries |= profile.metadata.shared
        entries |= {key: _first_few(column) for key, column in profile.metadata.varying.items()}
    return {key: value for key, value in entries.items() if value}


def after_run(result: Result, brief: bool) -> str:
    point = "".join(f" {k}={v}" for k, v in result.record.sweep.items()) if result.record else ""
    lines = [tables.paragraph(f"Trial {result.label}{point}: {facts(result)}")]
    lines += (tables.paragraph(note, "warning: ") for note in caveats(result))
    lines += _crashes(result.profile) if result.profile else ()
    if result.profile and not brief:
        lines += [flat.text(result.profile, Query(limit=5), True), "Next: tau trial show"]
    return "\n".join(lines)
