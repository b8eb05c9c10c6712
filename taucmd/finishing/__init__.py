"""From the raw files of a run to its stored profile and trace."""
