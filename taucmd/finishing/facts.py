"""What the runtime noted about a process, as metadata and as sentences for the user."""

import re
import signal
from collections.abc import Iterator

from taucmd import __version__, features
from taucmd.data import cpu_lists, profile
from taucmd.data.profile import BACKTRACE, CALL_COST, MPI_WINDOW, SIGNAL
from taucmd.finishing.places import Places
from taucmd.finishing.processes import Member
from taucmd.finishing.thread_tree import ThreadTree

_DEEPEST_BACKTRACE = 40


def _crash(places: Places) -> dict[str, str]:
    """As TAU writes it: the innermost frame first."""
    found = {SIGNAL: signal.strsignal(places.thread.crash_signal % signal.NSIG or 1) or "?"}
    for number, (function, file, line) in enumerate(places.frames_above(places.thread.crash), 1):
        found[f"{BACKTRACE}{number:3}"] = (
            f"[{function.name}] [{file or '(unknown)'}:{line}] [{function.library}]"
        )
        if function.name == "main" or number == _DEEPEST_BACKTRACE:
            break
    return found


def counters(members: list[Member]) -> list[str]:
    """The metrics beside time, unless one failed: zeros would be wrong."""
    if any(key.startswith("metric error") for member in members for key in member.process.facts):
        return []
    return [
        name for key, name in members[0].process.facts.items() if re.fullmatch(r"metric \d", key)
    ]


def _placement(tree: ThreadTree) -> dict[str, str]:
    """Sampling follows the wait for a core all along. Without it, the kernel's total must do."""
    process, thread = tree.places.process, tree.places.thread
    if not (placement := thread.placement):
        return {}
    found = {
        profile.CPUS_ALLOWED: cpu_lists.text_of(placement.allowed),
        profile.CPUS_USED: cpu_lists.text_of(placement.used),
    }
    running, waiting = placement.running_ns / 1e9, placement.queued_ns / 1e9
    if thread.checked_ticks:
        waiting = tree.core_wait * process.seconds_per_tick
        awake = (tree.life - tree.blocked) * process.seconds_per_tick
        running = running or max(awake - waiting, 0)
    if running:
        found |= {profile.RUNNING: f"{running:.6f}", profile.WAITING_FOR_CORE: f"{waiting:.6f}"}
    return found


def metadata(member: Member, tree: ThreadTree, end_ticks: int) -> dict[str, str]:
    places = tree.places
    process, facts, thread = member.process, member.process.facts, places.thread
    found = {
        "TAU Version": f"taucmd {__version__}",
        profile.HOST: facts.get("host", ""),
        "Executable": facts.get("executable", ""),
        "Command Line": facts.get("command line", ""),
        "CWD": facts.get("cwd", ""),
        "pid": str(process.pid),
        "tid": str(thread.tid),
        "Starting Timestamp": f"{process.epoch(thread.start_ticks) * 1e6:.0f}",
        "Ending Timestamp": f"{process.epoch(end_ticks) * 1e6:.0f}",
    }
    named = {
        profile.HOST_CPUS: "cpus",
        profile.LAUNCHER: "launcher",
        profile.INTERPRETER: "interpreter",
    }
    found |= {key: facts[fact] for key, fact in named.items() if fact in facts}
    found |= _placement(tree)
    if begin := process.number("mpi begin"):
        end = process.number("mpi end") or member.end_ticks
        found[MPI_WINDOW] = f"{(end - begin) * process.seconds_per_tick:.9f}"
        if waited := tree.core_wait_within(end - begin):
            found[profile.MPI_WINDOW_CORE_WAIT] = f"{waited * process.seconds_per_tick:.9f}"
    if process.number("ticks per call"):
        found[CALL_COST] = f"{sum(process.call_cost()) * process.seconds_per_tick:.2g}"
    if runtime := facts.get("openmp"):
        found["OpenMP Runtime"] = runtime
    if device := facts.get(f"device {thread.tid}"):
        found["Device"] = device
    if thread.crash_signal:
        found |= _crash(places)
    prefix = "metadata:"
    return found | {k.removeprefix(prefix): v for k, v in facts.items() if k.startswith(prefix)}


def notes(members: list[Member]) -> Iterator[str]:
    facts = {key: value for member in members for key, value in member.process.facts.items()}
    sentences = features.notes()
    for key, value in facts.items():
        kind, _, subject = key.partition(":")
        if kind in sentences:
            yield sentences[kind].format(subject=subject, value=value)
    for member in members:
        if (code := member.process.number("mpi abort")) is not None:
            yield f"Rank {member.node} called MPI_Abort with code {code}."
            break
