import pytest

from taucmd.analysis.wording import seconds


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.0997, "0.10 s"), (0.0994, "99 ms"), (-9.97e-5, "-0.1 ms"), (9.94e-5, "99 us")],
)
def test_a_time_that_rounds_up_takes_the_next_unit(value, text):
    assert seconds(value) == text
