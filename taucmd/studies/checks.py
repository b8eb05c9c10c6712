"""The two ways to tell whether a variant's result is right."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from taucmd.analysis.outputs import Expected
from taucmd.errors import TauError
from taucmd.runner.relay import LOG_LIMIT
from taucmd.studies import scripts


@dataclass(frozen=True)
class ByCommand:
    text: str

    def objection(self, output: Path, values: Mapping[str, str]) -> str:
        ran = scripts.run(self.text, values, output)
        return f"failed the check: {ran.complaint}" if ran.return_code else ""


@dataclass(frozen=True)
class ByOutput:
    lines: re.Pattern[str] | None
    tolerance: float

    def expected(self, outputs: Sequence[Path], values: Mapping[str, str]) -> Expected:
        """From the start's first runs."""
        if outputs[0].stat().st_size >= LOG_LIMIT:
            raise TauError(
                f"a trial keeps only the first {LOG_LIMIT >> 20} MiB of its output, so --check "
                "output would miss the rest. Have the program print less."
            )
        return Expected(list(map(text_of, outputs)), values, self.lines, self.tolerance)


Check = ByCommand | ByOutput


def text_of(output: Path) -> str:
    """Bytes that are no text still differ from each other."""
    return output.read_bytes().decode(errors="backslashreplace")
