"""Numbers and names as they read in a sentence or a narrow column."""

from collections.abc import Sequence

from taucmd.analysis.short_names import short_name as short_name


def seconds(value: float) -> str:
    size = float(f"{abs(value):.2g}")  # The unit goes by what is shown: 99.7 ms is 0.10 s.
    if size >= 0.1 or not value:
        return f"{value:.2f} s" if abs(value) < 100 else f"{value:,.0f} s"
    return f"{value * 1e3:.2g} ms" if size >= 1e-4 else f"{value * 1e6:.2g} us"


def counted(number: float, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,.0f} {noun}s"


def size(number: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if number >= 10 * scale:
            return f"{number / scale:,.0f} {unit}"
    return counted(number, "byte")


def ranks(numbers: Sequence[int]) -> str:
    listed = ", ".join(map(str, numbers[:3]))
    more = f" and {len(numbers) - 3:,} more" if numbers[3:] else ""
    return f"rank {listed}" if len(numbers) == 1 else f"ranks {listed}{more}"
