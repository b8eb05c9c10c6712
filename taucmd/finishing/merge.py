"""The second stage of finishing: the parts of a run become one profile, with names."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from taucmd import __version__
from taucmd.data.axis import Axis, Course
from taucmd.data.code import Code
from taucmd.data.events import EventRows
from taucmd.data.lines import Lines
from taucmd.data.metadata import CALL_SITES, Metadata, Texts
from taucmd.data.profile import TIME, Profile
from taucmd.data.targets import Plan
from taucmd.finishing import batches, events, facts, sources, stretches, timing
from taucmd.finishing.draft import Draft
from taucmd.finishing.loops import hot_code
from taucmd.finishing.naming import Names
from taucmd.finishing.options import Options
from taucmd.finishing.part import NO_NODE
from taucmd.finishing.places import Places
from taucmd.finishing.processes import Member
from taucmd.finishing.ranges import insert_ranges
from taucmd.finishing.reduced_run import ReducedRun
from taucmd.finishing.roster import roster_of
from taucmd.finishing.tables import Tables
from taucmd.finishing.targets import targets_of
from taucmd.progress import tracked

_ONLY_PARTS = "What the program turned off with MPI_Pcontrol is left out."
_PARTS_NEED_AXIS = (
    "The program called MPI_Pcontrol, but is measured whole. To leave out what it turns off, run: "
    "tau measurement edit --sample --time-axis"
)


def _of_marked_parts(axis: Axis, threads: range, course: Course) -> tuple[batches.Batch, EventRows]:
    """The batch's absences are in nanoseconds."""
    found = stretches.measured(axis, ((thread, course.of_thread(thread)) for thread in threads))
    first = threads.start
    return stretches.batch_of(axis, first, found), stretches.events_of(axis, first, found)


class Merge:
    """Making one does all the work. Its rows are then in `draft`."""

    def __init__(
        self,
        run: ReducedRun,
        members: list[Member],
        options: Options,
        notes: list[str],
        folder: Path | None = None,
    ) -> None:
        """With a folder, it takes up what it had written there, and can be stored."""
        self.run, self.members, self.options = run, members, options
        self.roster, self._facts = roster_of(run, members), facts.of_any(members)
        self._counters = facts.counters(members, self._facts)
        usage, tails = run.usage(self.roster.row), self.roster.tail[self.roster.tail != NO_NODE]
        usage.is_there[tails] = usage.has_ticks[tails] = True
        self._names = Names(run.tree, usage, options.unresolved_addresses, run.raw_folder, notes)
        self._tables = Tables(options.resolution, options.selection)
        self.places = Places(self._tables, self._names, usage.is_there)
        insert_ranges(self.places, usage)
        self._events = events.EventTargets(self.places, options.depth, options.message_sizes)
        self._code, loops = Code(), dict[int, int]()
        if options.analyses_loops:
            self._code, loops = hot_code.analysed(self.places, usage, members)
        self._sources = sources.of_hot_files(self.places, usage, members, options, notes)
        self._names.programs.clear()
        self.plan = Plan(
            *targets_of(self.places, usage, self.roster, options.call_sites, loops),
            self._tables.paths.finish(),
            len(self._tables.lines),
            len(self._tables.shared_work),
            [1e-9 if counter.is_time else 1.0 for counter in self._counters],
            options.compensate,
        )
        self._timing = timing.Timing(members, self.roster) if timing.has_axis(members) else None
        self._is_partial = bool(self._timing) and timing.has_parts(self._facts)
        self._axis = self._axis_without_rows(self._timing) if self._timing else None
        self._batches = batches.split(self.roster)
        self.draft = Draft(folder, self._key() if folder else "")
        self._write_rows()
        self.profile = self._with_axis(self._profile([*notes, *options.notes]))

    def _axis_without_rows(self, times: timing.Timing) -> Axis:
        parts = times.marked_parts() if self._is_partial else times.whole_lives()
        threads = np.arange(len(self.roster))
        return Axis(self.plan, self._events.for_axis(), times.extents, parts, [], threads)

    def _key(self) -> str:
        plan = self.plan
        parts = [(file.path.name, file.unsettled) for file in self.run.files]
        rest = (plan.extras, plan.counter_units, plan.compensate, list(self._events.events))
        digest = hashlib.sha256(ascii((__version__, parts, self._batches, rest)).encode())
        for table in (plan.targets, plan.paths, self.roster):
            for column in table.columns().values():
                digest.update(column.tobytes())
        return digest.hexdigest()

    def _write_rows(self) -> None:
        can_leak = np.array([events.can_have_leaks(member.process) for member in self.members])
        left = self._batches[len(self.draft) :]
        for threads in tracked(left, len(left), "Finishing"):
            first, own = threads.start, self.roster.where(slice(threads.start, threads.stop))
            course = (
                self._timing.course(threads, self.run.courses(own.row)) if self._timing else None
            )
            noted = batches.events_of(self.run, self._events, first, own, can_leak)
            if self._is_partial and self._axis and course:
                batch, in_parts = _of_marked_parts(self._axis, threads, course)
                noted = EventRows.joined([in_parts, self._events.leaks_among(noted)])
            else:
                batch = batches.batch_of(self.run, self.plan, first, own)
            tables: dict[str, Any] = batch._asdict() | {"event_rows": noted}
            self.draft.add(threads, tables, tables.pop("absences"), course)

    def _with_axis(self, profile: Profile) -> Profile:
        if not self._axis:
            if timing.has_parts(self._facts):
                profile.notes.append(_PARTS_NEED_AXIS)
            return profile
        axis = replace(self._axis, groups=self.draft.axis_groups())
        profile = replace(profile, read_axis=lambda _: axis)
        if not self._is_partial:
            return profile
        profile.notes.append(_ONLY_PARTS)
        metadata = stretches.with_times_of(profile.metadata, axis, self.draft.absences())
        return replace(profile, metadata=metadata, is_partial=True)

    def _profile(self, notes: list[str]) -> Profile:
        roster, absences, count = self.roster, self.draft.absences(), len(self.roster)
        if self._is_partial:
            ticks = (each / 1e9 / roster.seconds_per_tick for each in absences.columns().values())
            absences = type(absences)(*ticks)
        crashes = facts.crashes(roster, self._names)
        describer = facts.Describer(self.members, roster, absences)
        columns = describer.columns(self._facts, list(self.run.cpu_lists), crashes)
        if self.options.call_sites:
            columns[CALL_SITES] = Texts.of((thread, "on") for thread in range(count))
        lines, files = Lines.of(self._tables.lines)
        tables: dict[str, Any] = self.draft.tables()
        return Profile(
            metrics=[TIME, *self._counters],
            threads=roster.identity,
            metadata=Metadata.of_columns(count, columns, self.options.merge_metadata),
            functions=self._tables.functions.functions,
            paths=self.plan.paths,
            files=files,
            lines=lines,
            shared_work=list(self._tables.shared_work),
            events=list(self._events.events),
            crashes=crashes,
            code=self._code,
            read_sources=self._sources.copy,
            depth=self.options.depth,
            notes=[*notes, *facts.notes(self.members, self._facts, roster, absences)],
            **tables,
        )
