"""TAU's API, through which a program starts timers and triggers events of its own."""

from taucmd.features.feature import Feature

_NOTES = {
    "overlap": "Timers overlap: '{subject}' was stopped while '{value}' ran inside it. Both times "
    "are right, but the second appears under two parents. Stop timers in reverse order.",
    "not running": "The timer '{subject}' was stopped while it was not running. Start it first, "
    "and stop it before the instrumented function that started it returns.",
}

FEATURE = Feature("api", order=11, notes=_NOTES)
