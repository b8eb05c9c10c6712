"""The files in a trial's folder."""

PROFILE, TRACE = "profile.tau", "trace.tau"
