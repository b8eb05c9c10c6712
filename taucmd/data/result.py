"""What is analysed: a trial, or a profile that was read from a path."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from taucmd.data.columns import sum_by
from taucmd.data.metadata import HOST, STARTED
from taucmd.data.profile import Profile
from taucmd.data.record import TrialRecord
from taucmd.data.trace.trace import Trace
from taucmd.errors import TauError


@dataclass(frozen=True)
class Result:
    label: str  # how the user names it on a command line
    record: TrialRecord | None
    profile: Profile | None  # None for a baseline, or a run that left no data
    read_output: Callable[[], bytes] = bytes  # what the program printed
    trace: Trace | None = None
    whole: Profile | None = None  # all of the run, if `profile` has only some of its threads
    trace_problem: str = ""  # why it has none, though there is or was one
    part: tuple[str, ...] = ()  # what it was narrowed to, such as "steps 5 to 14 of 20"
    runs: int = 1  # of which it is the mean
    core_wait_left_out: bool = False  # It is a part of the call tree of a run that had much.

    @cached_property
    def elapsed(self) -> float | None:
        """The run's seconds. Of a part of it, or without a record, its longest thread's."""
        is_partial = self.profile and self.profile.is_partial
        if self.record and self.record.elapsed is not None and not is_partial:
            return self.record.elapsed
        return self.longest_thread

    @cached_property
    def longest_thread(self) -> float | None:
        """Its seconds, which leave out the launcher's own."""
        if not self.profile or (metric := self.profile.time_metric) is None:
            return None
        rows = self.profile.summaries.by_role
        longest = sum_by(rows.thread, rows.exclusive[:, metric], 1).max()
        return float(longest) / (self.profile.summarized or 1)

    def require_profile(self) -> Profile:
        if self.profile is None:
            cause = self.record and self.record.problem
            if self.record and self.record.status in ("queued", "running"):
                cause = "it has recorded nothing yet. See: tau trial list"
            baseline = "a baseline records only the elapsed time. Run: tau select sample"
            raise TauError(f"trial {self.label} has no profile: {cause or baseline}")
        return self.profile

    def require_trace(self) -> Trace:
        if self.trace is None:
            if self.trace_problem:
                raise TauError(self.trace_problem)
            running = self.record and self.record.status == "running"
            fix = "It gets one when it ends." if running else "To record one: tau select trace"
            name = f"trial {self.label}" if self.record else self.label
            raise TauError(f"{name} has no trace. {fix}")
        return self.trace

    def record_or_stand_in(self) -> TrialRecord:
        """For a profile that was not made by a trial, what its metadata can tell."""
        if self.record:
            return self.record
        known = self.require_profile().metadata.of_thread(0)
        stamp = known.get(STARTED, "")
        return TrialRecord(
            command=known.get("Command Line", "").split(),
            directory=known.get("CWD", ""),
            host=known.get(HOST, ""),
            started=int(stamp) / 1e6 if stamp.isdecimal() and len(stamp) < 17 else time.time(),
            elapsed=self.elapsed,
            description=f"imported from {self.label}",
        )
