"""TAU's API, through which a program starts timers and triggers events of its own."""

from taucmd.features.feature import Feature

_NOTES = {
    "overlap": "Timers overlap: '{subject}' was stopped while '{value}' ran inside it. Both times "
    "are right, but the second appears under two parents. Stop timers in reverse order.",
    "not running": "The timer '{subject}' was stopped while it was not running. Start it first, "
    "and stop it before the instrumented function that started it returns.",
    "only groups": "The program's argument --profile {value} switched off its timers of all other "
    "groups.",
    "parameter outside": "TAU_PROFILE_PARAM1L was called outside any timer, and left out there.",
    "snapshot moments": "A trial keeps when each TAU_PROFILE_SNAPSHOT was taken, as metadata. If "
    "it was sampled, `tau trial show --window ,SECONDS` shows the profile up to then. Run the "
    "program outside a trial for TAU's snapshot.* files.",
    "other thread": "The program named another of its threads in a call of TAU's API. The calling "
    "thread was used instead. Only a task from TAU_CREATE_TASK can be shared.",
    "messages of MPI": "TAU_TRACE_SENDMSG and TAU_TRACE_RECVMSG were left out once MPI had "
    "started, as MPI's messages are counted without them.",
    # Calls that have no meaning here.
    "all statistics": "TAU_EVENT_DISABLE_MIN, _MAX, _MEAN and _STDDEV have no effect: every event "
    "keeps all its statistics.",
    "no report": "TAU_REPORT_STATISTICS and TAU_REPORT_THREAD_STATISTICS print nothing. For the "
    "events' statistics, run: tau trial show --view events",
    "no purge": "TAU_DB_PURGE has no effect, so the profile also has what came before it. To "
    "leave that out of a sampled trial, run: tau trial show --window SECONDS,",
    "no merged dump": "TAU_DB_MERGED_DUMP acts as TAU_DB_DUMP, since ranks never talk to each "
    "other for us. For one file, run: tau trial export --format merged",
    "no call stack": "TAU_PROFILE_CALLSTACK has no effect. For call paths, run: tau trial show "
    "--view top-down",
    "no parent data": "TAU_INCLUDE_PARENT_DATA has no effect: a child of fork starts with an "
    "empty profile, so that no time is counted twice.",
    "own threads": "TAU_PROFILE_SET_THREAD has no effect: threads are numbered as they start.",
    "only measured": "The TAU_PROFILER_SET_ macros have no effect: a profile has only measured "
    "values.",
    "no own allocations": "TAU_ALLOC and TAU_DEALLOC have no effect. To count all allocations by "
    "line, run: tau measurement edit --memory-alloc",
    # Limits.
    "too many groups": "The program named more than 32 groups. The later ones act as TAU_USER.",
    "too many tasks": "The program made more than 4,096 tasks. The later ones stand for the "
    "thread that made them.",
    "too many renamings": "The program renamed its timers and events 100,000 times. Later names "
    "were left out.",
    "too many handles": "The program's timers and mappings filled 64 MiB. Later timers act as if "
    "in TAU_USER, and later mappings time nothing.",
    "too many snapshots": "Some snapshots were left out. A process takes at most 1,000, in 256 "
    "MiB, and needs room for them on its disk.",
}

FEATURE = Feature("api", order=11, notes=_NOTES)
