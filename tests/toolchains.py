"""What scripts/toolchains installs."""

import pytest
from harness import ROOT, lacking

SLOW = pytest.mark.whole_matrix


def toolchain(name):
    folder = ROOT / "build/toolchains" / name
    if not (folder / "installed").exists():
        lacking(f"{name} is missing; `scripts/toolchains {name}` installs it")
    return folder
