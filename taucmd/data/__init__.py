"""The types of a profile and of a trace. Nothing here knows a file format."""
