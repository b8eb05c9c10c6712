"""TAU says what a row or an event is in its name. Only these modules write and read that."""

ARROW = " => "  # between the frames of a call path
