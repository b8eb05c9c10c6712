"""A progress bar on stderr, for work that turns out to be long."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_PATIENCE = 0.5  # seconds

_showing = threading.Lock()  # Of loops inside each other, the first to be long gets the bar.


def tracked(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    remaining, started = iter(items), time.monotonic()
    if not sys.stderr.isatty():
        yield from remaining
    for done, item in enumerate(remaining, 1):
        yield item
        if time.monotonic() - started > _PATIENCE and _showing.acquire(blocking=False):
            from rich.console import Console
            from rich.progress import track

            try:
                console = Console(stderr=True)
                yield from track(
                    remaining, description, total, done, console=console, transient=True
                )
            finally:
                _showing.release()
