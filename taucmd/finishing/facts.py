"""What the runtime noted about processes and threads, as metadata and as sentences for the user."""

import re
import signal
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from taucmd import __version__, features
from taucmd.data import metadata as keys
from taucmd.data.columns import Floats, Ints
from taucmd.data.functions import ROOT
from taucmd.data.metadata import Column, Numbers, Texts
from taucmd.data.numbering import Numbering
from taucmd.data.profile import Crash, CrashFrame, Metric
from taucmd.finishing.naming import Names
from taucmd.finishing.processes import Member
from taucmd.finishing.raw import MOST_COUNTERS, Process
from taucmd.finishing.roster import Roster
from taucmd.finishing.sharing import Absences
from taucmd.formats.spelling import crashes as spelled_crashes
from taucmd.formats.spelling.metrics import metric_named

_DEEPEST_BACKTRACE = 40
_NOTEWORTHY_SHARE, _NOTEWORTHY_SECONDS = 0.05, 0.05
_USERS_OWN = "metadata:"


def of_any(members: list[Member]) -> dict[str, str]:
    """Each fact that some process has, with the last one's value."""
    found: dict[str, str] = {}
    for member in members:
        found.update(member.process.facts)
    return found


def counters(members: list[Member], facts: dict[str, str]) -> list[Metric]:
    """The metrics beside time, unless one failed: zeros would be wrong."""
    if any(key.startswith("metric error") for key in facts):
        return []
    first = members[0].process.facts
    names = [name for key, name in first.items() if re.fullmatch(r"metric \d", key)]
    return [metric_named(name) for name in names[:MOST_COUNTERS]]


def _backtrace(names: Names, node: int) -> Iterator[CrashFrame]:
    for number, (function, file, line) in enumerate(names.frames_above(node), 1):
        yield CrashFrame(
            function.name, file or spelled_crashes.UNKNOWN_FILE, line, function.library
        )
        if function.name == "main" or number == _DEEPEST_BACKTRACE:
            break


def crashes(roster: Roster, names: Names) -> list[Crash]:
    stacks: dict[int, tuple[CrashFrame, ...]] = {}
    found = defaultdict(list)
    for thread in np.flatnonzero(roster.crash_signal).tolist():
        node, number = int(roster.crash[thread]), int(roster.crash_signal[thread])
        if node not in stacks:
            stacks[node] = tuple(_backtrace(names, node))
        found[signal.strsignal(number % signal.NSIG or 1) or "?", stacks[node]].append(thread)
    return [Crash(name, threads, stack) for (name, stack), threads in found.items()]


def _texts(numbers: Ints, texts: list[str]) -> Texts:
    """A thread without the key has -1."""
    threads = np.flatnonzero(numbers >= 0).astype(np.int32)
    return Texts(threads, numbers[threads].astype(np.int32), texts)


def _call_cost(process: Process) -> str | None:
    if not any(process.call_cost()):
        return None
    return f"{sum(process.call_cost()) * process.seconds_per_tick:.2g}"


class Describer:
    """Makes the columns of the metadata."""

    def __init__(self, members: list[Member], roster: Roster, absences: Absences) -> None:
        self._members, self._roster, self._absences = members, roster, absences

    def _text(self, of: Callable[[Process], str | None]) -> Texts:
        texts: Numbering[str] = Numbering()
        values = (of(member.process) for member in self._members)
        numbers = np.array([-1 if text is None else texts[text] for text in values])
        return _texts(numbers[self._roster.member], list(texts))

    def _fact(self, fact: str, default: str | None = None) -> Texts:
        return self._text(lambda process: process.facts.get(fact, default))

    def _number(self, of: Callable[[Member], float]) -> Floats:
        return np.array([of(member) for member in self._members], np.float64)[self._roster.member]

    def _timestamps(self) -> dict[str, Column]:
        roster = self._roster
        ticks = np.array([each.process.start_ticks for each in self._members])[roster.member]
        epoch = self._number(lambda member: member.process.start_epoch)
        return {
            key: Numbers.of((epoch + (when - ticks) * roster.seconds_per_tick) * 1e6, 0)
            for key, when in ((keys.STARTED, roster.start_ticks), (keys.ENDED, roster.end))
        }

    def _placement(self, cpu_lists: list[str]) -> dict[str, Column]:
        """Sampling follows the wait for a core all along. Without it, the kernel's total does."""
        roster, absences = self._roster, self._absences
        is_sampled, running = roster.checked_ticks != 0, roster.running_ns / 1e9
        waiting = absences.core_wait * roster.seconds_per_tick
        waiting = np.where(is_sampled, waiting, roster.queued_ns / 1e9)
        awake = (roster.life - absences.blocked) * roster.seconds_per_tick
        running = np.where(is_sampled & (running == 0), np.maximum(awake - waiting, 0), running)
        is_known = (roster.allowed >= 0) & (running != 0)
        return {
            keys.CPUS_ALLOWED: _texts(roster.allowed, cpu_lists),
            keys.CPUS_USED: _texts(roster.used, cpu_lists),
            keys.RUNNING: Numbers.of(np.where(is_known, running, np.nan), 6),
            keys.WAITING_FOR_CORE: Numbers.of(np.where(is_known, waiting, np.nan), 6),
        }

    def _mpi_window(self) -> dict[str, Column]:
        def ticks_of(member: Member) -> float:
            begin, end = (member.process.number(fact) for fact in ("mpi begin", "mpi end"))
            return (end or member.end_ticks) - begin if begin else np.nan

        window, absences = self._number(ticks_of), self._absences
        share = np.minimum(1, window / np.maximum(absences.between_mpi, 1))
        waited = absences.core_wait_between_mpi * share
        seconds = np.array([window, np.where(waited != 0, waited, np.nan)])
        seconds *= self._roster.seconds_per_tick
        return {
            keys.MPI_WINDOW: Numbers.of(seconds[0], 9),
            keys.MPI_WINDOW_CORE_WAIT: Numbers.of(seconds[1], 9),
        }

    def _of_few(self, facts: dict[str, str], crashed: list[Crash]) -> dict[str, dict[int, str]]:
        """The keys that few threads have, or that the program set; by thread."""
        found: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for crash in crashed:
            for key, value in spelled_crashes.entries_of(crash).items():
                found[key].update(dict.fromkeys(crash.threads, value))
        if any(key.startswith((_USERS_OWN, "device ")) for key in facts):
            pairs = zip(self._roster.member.tolist(), self._roster.tid.tolist(), strict=True)
            for thread, (member, tid) in enumerate(pairs):
                for key, value in self._members[member].process.facts.items():
                    if key.startswith(_USERS_OWN):
                        found[key.removeprefix(_USERS_OWN)][thread] = value
                    elif key == f"device {tid}":
                        found[keys.DEVICE][thread] = value
        return found

    def columns(
        self, facts: dict[str, str], cpu_lists: list[str], crashed: list[Crash]
    ) -> dict[str, Column]:
        found: dict[str, Column] = {
            "TAU Version": self._text(lambda _: f"taucmd {__version__}"),
            keys.HOST: self._fact("host", ""),
            keys.EXECUTABLE: self._fact("executable", ""),
            "Command Line": self._fact("command line", ""),
            "CWD": self._fact("cwd", ""),
            "pid": Numbers.of(self._number(lambda member: member.process.pid), 0),
            "tid": Numbers.of(self._roster.tid.astype(np.float64), 0),
            **self._timestamps(),
            keys.HOST_CPUS: self._fact("cpus"),
            keys.LAUNCHER: self._fact("launcher"),
            keys.INTERPRETER: self._fact("interpreter"),
            **self._placement(cpu_lists),
            **self._mpi_window(),
            keys.CALL_COST: self._text(_call_cost),
            "OpenMP Runtime": self._text(lambda process: process.facts.get("openmp") or None),
        }
        for key, by_thread in self._of_few(facts, crashed).items():
            if ours := found.get(key):
                texts = map(ours.text, ours.values.tolist())
                by_thread = dict(zip(ours.thread.tolist(), texts, strict=True)) | by_thread
            found[key] = Texts.of(sorted(by_thread.items()))
        return found


def _unmeasured(roster: Roster, absences: Absences) -> Iterator[str]:
    """Notes on time whose place in the call tree is not known."""
    life, blocked, missed = (
        float(roster.seconds_per_tick @ ticks)
        for ticks in (roster.life, absences.blocked_unseen, absences.missed)
    )
    least = max(_NOTEWORTHY_SHARE * life, _NOTEWORTHY_SECONDS)
    if blocked >= least:
        yield (
            f"{blocked / life:.0%} of the time is off the CPU with an unknown caller, so it hangs "
            "below the innermost timer. Page faults, and system calls that bypass libc, do that."
        )
    if missed >= least:
        yield (
            f"{missed / life:.0%} of the time had few samples or none, so its functions are "
            f"uncertain, or it stays in {ROOT.name}. Short work that keeps step with the kernel's "
            "tick does that. Run: tau measurement edit --sampling-period 1000"
        )


def notes(
    members: list[Member], facts: dict[str, str], roster: Roster, absences: Absences
) -> Iterator[str]:
    sentences = features.notes()
    for key, value in facts.items():
        kind, _, subject = key.partition(":")
        if kind in sentences:
            yield sentences[kind].format(subject=subject, value=value)
    for member in members if "mpi abort" in facts else ():
        if (code := member.process.number("mpi abort")) is not None:
            yield f"Rank {member.node} called MPI_Abort with code {code}."
            break
    yield from _unmeasured(roster, absences)
