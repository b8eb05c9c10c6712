import pytest
from made_up import made_up

from taucmd.analysis.named_functions import functions_named

COMPUTE, TRIAD = "LAMMPS_NS::PairLJCut::compute(int, int)", "void Stream<double>::triad(int) const"


@pytest.mark.parametrize(
    ("printed", "meant"),
    [
        ("LAMMPS_NS::PairLJCut::compute()", COMPUTE),
        ("PairLJCut::compute()", COMPUTE),
        ("Stream<>::triad()", TRIAD),
    ],
)
def test_a_name_is_taken_as_a_table_shortens_it(printed, meant):
    profile = made_up({0: {COMPUTE: 1, TRIAD: 1, "OtherPairLJCut::compute(int)": 1}})
    named = functions_named(profile, printed, "--within")
    assert [f.name for f, is_named in zip(profile.functions, named, strict=True) if is_named] == [
        meant
    ]
