"""A bisect, as text and as JSON."""

import statistics
from typing import Any

from taucmd.analysis.bisection import Bisection, Duel, Findings, Step
from taucmd.analysis.wording import counted, seconds
from taucmd.data.commits import Commit
from taucmd.report import commits, studies
from taucmd.report.commits import titled
from taucmd.report.text import tables

_MOST_LISTED = 5


def round_line(found: Findings, event: Duel | Step) -> str:
    times = [seconds(each) for each in event.rounds[-1]]
    if isinstance(event, Step):
        return (
            f"{counted(len(found.suspects), 'commit')} left, round {len(event.rounds)}: "
            f"{event.middle.short} {times[1]}, the ends {times[0]} and {times[2]}."
        )
    names = ("GOOD", "BAD") if event is found.whole else (event.earlier.short, event.later.short)
    return (
        f"Round {len(event.rounds)}: {names[0]} {times[0]}, {names[1]} {times[1]}. So far "
        f"{event.ratio.value - 1:+.1%}{commits.interval_note(event.ratio.interval)}."
    )


def _figures(duel: Duel) -> str:
    return f"{duel.ratio.value - 1:+.1%}{commits.interval_note(duel.ratio.interval)}"


def _slower_than(duel: Duel, other: str) -> str:
    ratio = duel.ratio
    return f"{ratio.value - 1:.1%} slower than {other}{commits.interval_note(ratio.interval)}"


def verdict_sentence(found: Findings) -> str:
    whole, last = found.whole, found.last
    if last and found.verdict == "found":
        return f"{titled(last.later)} is {_slower_than(last, 'its parent')}."
    if last and found.verdict == "range":
        return (
            f"The slowdown came with one of {len(found.suspects)} commits, and skipped ones hide "
            f"which: {last.later.short} is {_slower_than(last, last.earlier.short)}."
        )
    if found.verdict == "unconfirmed":
        return f"BAD is {_slower_than(whole, 'GOOD')}, but no single commit was shown to cause it."
    if found.verdict == "not slower":
        return f"BAD is not slower than GOOD by {100 * whole.margin:g}% or more: {_figures(whole)}."
    if whole.judgement == "slower":
        return f"Unfinished, as the budget is spent. BAD is {_slower_than(whole, 'GOOD')}."
    rounds = counted(len(whole.rounds), "round")
    opening = "Inconclusive" if found.verdict == "inconclusive" else "The budget is spent"
    return f"{opening}: after {rounds}, BAD may or may not be slower than GOOD: {_figures(whole)}."


def _about_the_culprit(found: Findings) -> list[str]:
    whole, sentences = found.whole, []
    if culprit := found.culprit:
        sentences.append(f"The commit is by {culprit.author}, of {culprit.date}.")
    if found.branch == "not slower":
        sentences.append("It is a merge, and the branch that it merged is not slow by itself.")
    elif found.branch:
        sentences.append("It is a merge, and the cause may be on the branch that it merged.")
    if found.merges:
        sentences.append(f"It came in with the merge {titled(found.merges[0])}.")
    if found.last is not whole:
        sentences.append(f"BAD is {_slower_than(whole, 'GOOD')}.")
    if found.is_partly_explained:
        sentences.append("So other commits may have a part in it.")
    return sentences


def explanation(bisection: Bisection) -> list[str]:
    """The sentences after the verdict."""
    found, sentences = bisection.findings, []
    if bisection.shift:
        cause = commits.cause_sentence(bisection.shift)
        is_narrower = found.is_placed or not bisection.shift.causes
        sentences.append(cause if is_narrower else f"From GOOD to BAD, {cause}")
    if found.is_placed:
        sentences += _about_the_culprit(found)
    elif found.verdict == "unconfirmed" and (last := found.last):
        doubt = "The noise may hide it."
        if last.judgement != "inconclusive":
            doubt = "The slowdown may be spread over many commits."
        sentences.append(
            f"The search led to {last.later.short}, whose time against {last.earlier.short} is "
            f"{_figures(last)}. {doubt}"
        )
    elif found.verdict == "inconclusive":
        sentences.append("Try on a quieter machine, or with an input that shows it more clearly.")
    elif found.verdict == "unfinished" and found.suspects:
        first, last_one = found.suspects[0].short, found.suspects[-1].short
        place = f"{len(found.suspects)} commits, {first} to {last_one}"
        sentences.append(
            f"So far the search points to {place if found.suspects[1:] else first}, which is not "
            "confirmed."
        )
    if bisection.same_program:
        sentences.append(f"GOOD and BAD ran the same executable, {bisection.same_program}.")
    if file := bisection.shared_source:
        sentences.append(f"All commits ran {file} from your own checkout, so it was not tested.")
    return sentences


def facts(bisection: Bisection) -> str:
    found = bisection.findings
    runs = sum(len(each.trials) for each in bisection.tested)
    return (
        f"GOOD is {found.good.short}, and BAD is {found.bad.short}, "
        f"{counted(found.commits, 'commit')} later. {counted(len(bisection.tested), 'commit')} "
        f"were timed in {counted(runs, 'run')}."
    )


def next_command(bisection: Bisection, again: str) -> str:
    """`again` has the options and the command that were given, ready for a shell."""
    found = bisection.findings
    if found.verdict == "unfinished":
        return f"tau trial bisect {found.good.short} {found.bad.short} {again}"
    if found.rest:
        return f"tau trial bisect {found.rest[0].short} {found.rest[1].short} {again}"
    if found.last and found.verdict == "range":
        return f"git diff {found.last.earlier.short} {found.last.later.short}"
    if found.last and found.verdict == "found":
        if found.branch:  # Of a merge, `git show` has only the conflicts.
            return f"git diff {found.last.earlier.short} {found.last.later.short}"
        return f"git show {found.last.later.short}"
    trials = {each.commit: each.trials for each in bisection.tested}
    if found.verdict == "unconfirmed":
        return f"tau trial history {max(trials[found.bad])}"
    good, bad = (commits.as_ranges(trials[end]) for end in (found.good, found.bad))
    return f"tau trial compare {good} {bad}" if len(good + bad) < 50 else "tau trial list"


def listed(found: Findings) -> tuple[str, list[tuple[Commit, str]]]:
    """A heading, and the commits under it, each with a remark."""
    if found.verdict == "range":
        return "It is one of these:", [(c, found.skipped.get(c, "is slow")) for c in found.suspects]
    return "Skipped:", [*found.skipped.items()]


def _list_text(found: Findings, is_whole: bool) -> str:
    heading, entries = listed(found)
    shown = entries if is_whole else entries[:_MOST_LISTED]
    lines = [tables.paragraph(f"{titled(commit)} {remark}", "  ") for commit, remark in shown]
    return "\n".join([heading, *lines]) + tables.rest_note(len(entries) - len(shown))


def bisection_text(bisection: Bisection, limit: int, again: str) -> str:
    found, shift = bisection.findings, bisection.shift
    conclusion = [tables.bold(tables.paragraph(verdict_sentence(found)))]
    conclusion += filter(None, [tables.paragraph(" ".join(explanation(bisection)))])
    sections = [tables.paragraph(facts(bisection)), "\n".join(conclusion)]
    if shift and (shown := shift.comparison.functions[: limit or None]):
        headers = ["before s", "after s", *studies.function_headers("s")[2:], "function"]
        rows, names = [*map(studies.function_cells, shown)], [("", each.name) for each in shown]
        hidden = len(shift.comparison.functions) - len(shown)
        sections.append(tables.named_table(headers, rows, names, hidden))
    if shift and (differences := commits.other_differences(shift)[: limit or None]):
        lines = (tables.paragraph(f"{name}: {a} -> {b}", "  ") for name, a, b in differences)
        sections.append("\n".join(["What else differed:", *lines]))
    if found.skipped:
        sections.append(_list_text(found, is_whole=not limit))
    return "\n\n".join([*sections, tables.printable(f"Next: {next_command(bisection, again)}")])


def _duel_json(duel: Duel | None) -> dict[str, Any]:
    if not duel or not duel.rounds:
        return {"ratio": None, "interval": None, "rounds": 0}
    return {"ratio": duel.ratio.value, "interval": duel.ratio.interval, "rounds": len(duel.rounds)}


def bisection_json(bisection: Bisection) -> dict[str, Any]:
    found, is_placed = bisection.findings, bisection.findings.is_placed
    return {
        "verdict": found.verdict,
        "culprit": found.culprit and commits.commit_json(found.culprit),
        "suspects": [each.id for each in found.suspects] if is_placed else [],
        "parent": found.last.earlier.id if is_placed and found.last else None,
        **_duel_json(found.last if is_placed else None),
        **commits.shift_json(bisection.shift),
        "same_program": bisection.same_program,
        "shared_source": bisection.shared_source,
        "merges": [each.id for each in found.merges],
        "good": found.good.id,
        "bad": found.bad.id,
        "whole": _duel_json(found.whole),
        "skipped": [
            {**commits.commit_json(commit), "reason": reason}
            for commit, reason in found.skipped.items()
        ],
        "tested": [
            {
                **commits.commit_json(each.commit),
                "median": statistics.median(each.trials.values()),
                "trials": [{"trial": str(n), "elapsed": time} for n, time in each.trials.items()],
            }
            for each in bisection.tested
        ],
    }
