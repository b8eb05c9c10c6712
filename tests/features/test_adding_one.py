"""The feature that docs/architecture.md adds works, with no other change to the package."""

import re
import shutil
import sys
import textwrap

from harness import ROOT


def example(language):
    text = (ROOT / "docs/architecture.md").read_text()
    return textwrap.dedent(re.search(rf"(?s)```{language}\n(.*?)   ```", text)[1])


def test_a_feature_is_one_folder_and_one_module(work, tmp_path):
    package = shutil.copytree(ROOT / "taucmd", tmp_path / "copy/taucmd")
    shutil.copytree(ROOT / "migrations", package / "migrations")
    (package / "runtime/load").mkdir()
    (package / "runtime/load/load.c").write_text(example("c"))
    (package / "features/load.py").write_text(example("python"))

    def tau(*words):
        environment = {"PYTHONPATH": str(package.parent)}
        return work.run(sys.executable, "-m", "taucmd", *words, env=environment)

    assert "Note whether the host was busy." in tau("measurement", "edit", "--help").stdout
    tau("measurement", "edit", "--load", "--mpi", "F")
    tau("trial", "create", "true")
    assert re.search("The host was (busy|idle) when", tau("trial", "show").stdout)
