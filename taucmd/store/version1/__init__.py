"""Reads what version 0.1.0 stored. Its files stay as they are, and are upgraded in memory."""

PROFILE, TRACE = "profile.npz", "trace.zip"
