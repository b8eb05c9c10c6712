"""The files in a trial's folder."""
