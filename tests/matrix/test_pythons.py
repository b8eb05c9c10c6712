"""Each Python installs taucmd with pip, runs it, and is measured by it."""

import shutil

import pytest
from harness import ROOT
from toolchains import SLOW, toolchain

SCRIPT = """import time
def step():
    end = time.process_time() + 0.01
    while time.process_time() < end: sum(range(1000))
def setup(): step()
def solve():
    for _ in range(20): step()
setup()
solve()
"""


@pytest.mark.parametrize(
    ("name", "has_otf2_wheel"),
    [("python3.14", False), pytest.param("python3.10", True, marks=SLOW)],
)
def test_a_python(empty, tmp_path, name, has_otf2_wheel):
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    empty.run(toolchain(name) / "bin/python", "-m", "venv", "env")
    empty.run("env/bin/pip", "install", "-q", "--only-binary", ":all:", source)
    (empty / "known.py").write_text(SCRIPT)

    def trial(*flags):
        empty.run("env/bin/tau", "measurement", "create", f"m{len(flags)}", "--mpi", "F", *flags)
        assert "Warning" not in empty.run("env/bin/tau", "env/bin/python", "known.py").stderr
        return {path.partition("> ")[2]: node for path, node in empty.show().paths().items()}

    [counted] = [
        node for path, node in trial("--compiler-inst").items() if path.endswith("solve > step")
    ]
    assert counted["calls"] == 20
    [sampled] = [
        node for path, node in trial("--trace", "otf2").items() if path.endswith("solve > step")
    ]
    assert sampled["inclusive"] > 0.1
    export = ("env/bin/tau", "trial", "export", "--format", "otf2", "--destination", "out")
    said = empty.run(*export, status=0 if has_otf2_wheel else 1).stderr
    assert (empty / "out/traces.otf2").exists() == has_otf2_wheel != ("pip install otf2" in said)
