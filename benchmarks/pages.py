"""The benchmark of the page: a small trial's size, and a large one's size and speed in Chromium."""

import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from finishing import PROGRAM
from measuring import EXAMPLES, HERE, Row, sh, wall

RANKS, PATHS, ROUNDS = 100_000, 300, 5

# From the click to the end of the first frame that is drawn after it.
_TIMED_CLICK = """const [link, done] = arguments;
const start = performance.now();
const finish = () => done(performance.now() - start);
const afterFrame = () => requestAnimationFrame(() => setTimeout(finish));
addEventListener("hashchange", afterFrame, { once: true });
link.click();"""
_CLICKS = (
    *(
        f"nav a[href*='panel={panel}']"
        for panel in ("calls", "source", "time", "placement", "ranks")
    ),
    "#legend a",
    "#stacked .label a",
    "nav a[href*='panel=summary']",
)


def _in_browser(page: Path) -> tuple[float, float]:
    """The seconds to open it, and the milliseconds of its slowest kind of click."""
    sys.path.append(str(HERE.parent / "tests"))
    import browser

    openings, clicks = [], []
    with browser.started() as driver:
        for _ in range(ROUNDS):
            driver.get("about:blank")
            start = time.perf_counter()
            driver.get(page.absolute().as_uri())
            driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
            openings.append(time.perf_counter() - start)
            links = (driver.find_element("css selector", each) for each in _CLICKS)
            clicks.append([driver.execute_async_script(_TIMED_CLICK, link) for link in links])
    return statistics.median(openings), max(map(statistics.median, zip(*clicks, strict=True)))


def pages() -> Iterator[Row]:
    page = Path("page.html")
    sh(f"mpicc -g {EXAMPLES}/imbalance.c -o small; tau mpirun -np 2 ./small")
    sh(f"tau trial show --html {page}")
    small = page.stat().st_size / 1e3
    yield "page of imbalance.c", f"{small:.0f} kB", "500 kB", small <= 500

    sh("tau measurement copy compiler-inst exact --throttle F --sample")
    sh(f"tau gcc -g -O1 {PROGRAM} -o paths; tau ./paths {RANKS} {PATHS}")
    seconds = wall(f"tau trial show --html {page}")
    size = page.stat().st_size / 1e6
    work = f"page of {RANKS:,} ranks of {PATHS} paths"
    yield work, f"{size:.1f} MB, written in {seconds:.0f} s", "10 MB", size <= 10
    opening, click = _in_browser(page)
    yield "opening it", f"{opening:.2f} s", "2 s", opening <= 2
    yield "its slowest click", f"{click:.0f} ms", "200 ms", click <= 200
