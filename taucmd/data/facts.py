"""What the runtime noted about a process, as metadata and as sentences for the user."""

import re
import signal
from collections.abc import Iterator

from taucmd import __version__
from taucmd.data import cpu_lists, profile
from taucmd.data.places import Places
from taucmd.data.processes import Member
from taucmd.data.profile import BACKTRACE, CALL_COST, MPI_WINDOW, SIGNAL
from taucmd.data.thread_tree import ThreadTree

_DEEPEST_BACKTRACE = 40

# By a fact's key. A key can have a subject after a colon.
_SENTENCES = {
    "other mpi": "MPI calls were not timed: the program uses {value}, which is not the target's "
    "MPI. Run `tau target edit --mpi-cc COMPILER` with the mpicc that built the program.",
    "mpi error": "MPI calls were not timed: {value}",
    "own mpi": "Some MPI calls were not timed or counted: {value} defines {subject} itself, as "
    "another profiler does. Build and run without that one.",
    "mpi isendrecv": "What MPI_Isendrecv and MPI_Isendrecv_replace received was not counted, as "
    "MPI may give no status for it. What they sent was, so the matrix is whole.",
    "python error": "The Python interpreter was profiled as a C program: {value}.",
    "python hooks taken": "Python calls were not counted, and running functions not timed, while "
    "the program held both sys.setprofile and sys.settrace, or took one under an audit hook. That "
    "part of the run is the timer [Python calls not counted].",
    "python hooks taken everywhere": "The program took both of Python's hooks from running "
    "threads. Their later calls may be missing, with that time in the functions that ran then.",
    "python raw thread": "Python calls were not counted in threads that were started by `_thread` "
    "and not by `threading`.",
    "python not counted": "Python calls were not counted: the interpreter refused our hook.",
    "own allocator": "Leaks are not reported, and allocations may be missing: {value} has a malloc "
    "of its own, whose calls cannot be seen. Link the allocator as a shared library.",
    "own new": "Allocations may be missing: {value} has an operator new of its own. Only what that "
    "takes from malloc was seen.",
    "unseen free": "Leaks are not reported, and the heap's size may be wrong: the program calls "
    "{value}, which frees memory where that cannot be seen. Build it to use malloc and free.",
    "unseen allocation": "Allocations are missing: the program calls {value}, which cannot be "
    "seen. Build it to use malloc and free.",
    "shared libraries allocate": "With static linkage, what shared libraries allocate is not seen, "
    "C++'s `new` included, and what they free appears as a leak. Link with -static, or run: tau "
    "application edit --linkage dynamic",
    "java error": "Java's methods have no names: `java` was not in the command, so the agent was "
    "not built. Run: tau application edit --java",
    "libgomp": "gcc's libgomp has no OMPT, so the program ran on {value} in its place.",
    "trace limit": "The trace stops early: a process reached its limit of {value} MB. The profile "
    "is whole. Raise it with `tau measurement edit --trace-limit MB`, or trace less.",
    "trace disk": "The trace stops early: the disk was nearly full, or refused the file. The "
    "profile is whole.",
    "metric error": "Only TIME was recorded, because {subject} could not be counted: {value}. "
    "See `tau target metrics` on the machine that ran the program.",
    "no power": "Power was not recorded: nothing readable matches {value}.",
    "control error": "The MPI_T variable {subject} was not set: {value}.",
    "cuda error": "CUDA was not fully recorded: {value}.",
    "other stacks": "Functions ran on stacks that the program did not switch to by swapcontext, so "
    "their timers may hold each other's time. Sampling tells them apart: tau select sample",
    "overlap": "Timers overlap: '{subject}' was stopped while '{value}' ran inside it. Both times "
    "are right, but the second appears under two parents. Stop timers in reverse order.",
    "not running": "The timer '{subject}' was stopped while it was not running. Start it first, "
    "and stop it before the instrumented function that started it returns.",
}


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
    for key, value in facts.items():
        kind, _, subject = key.partition(":")
        if kind in _SENTENCES:
            yield _SENTENCES[kind].format(subject=subject, value=value)
    for member in members:
        if (code := member.process.number("mpi abort")) is not None:
            yield f"Rank {member.node} called MPI_Abort with code {code}."
            break
