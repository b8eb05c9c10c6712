"""How often a race gives a false verdict, beside hyperfine on the same commands."""

import json
from collections.abc import Iterator
from pathlib import Path

from measuring import EXAMPLES, Row, sh

from taucmd.analysis.confidence import difference

_RACES = 20
_ROUNDS = 12


def _ours(a: str, b: str) -> str:
    return json.loads(sh(f"tau trial race '{a}' '{b}' --rounds {_ROUNDS} --fresh --json"))[
        "verdict"
    ]


def _hyperfines(a: str, b: str) -> str:
    """It always names a winner, so its runs get the t-test that comes with it as a script."""
    sh(f"hyperfine -N --runs {_ROUNDS} --export-json times.json '{a}' '{b}'")
    results = json.loads(Path("times.json").read_text())["results"]
    found = difference(*(each["times"] for each in results))
    return "inconclusive" if found.is_noise else "slower" if found.change > 0 else "faster"


def _counts(a: str, b: str, verdicts: tuple[str, ...]) -> tuple[int, str]:
    races = [(_ours(a, b), _hyperfines(a, b)) for _ in range(_RACES)]
    ours, theirs = (sum(each in verdicts for each in side) for side in zip(*races, strict=True))
    return ours, f"{ours} of {_RACES}, hyperfine {theirs} of {_RACES}"


def races() -> Iterator[Row]:
    sh(f"gcc -O2 -g {EXAMPLES}/calls.c -o calls")
    usual, longer = "./calls 30000000", "./calls 36000000"
    false, figures = _counts(usual, usual, ("faster", "slower"))
    yield "false verdicts on equal programs", figures, "5%", false <= 0.05 * _RACES
    yield "a fifth more work is called slower", _counts(usual, longer, ("slower",))[1], "", None
