"""Work on a few threads. It helps where most of the time goes to numpy or to the file system."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")

_MOST_CORES = 4  # This may be a login node.


def cores() -> int:
    return min(len(os.sched_getaffinity(0)), _MOST_CORES)


def side_by_side(work: Callable[[T], U], items: Sequence[T], threads: int = 0) -> Iterator[U]:
    """The results, in order. By default there is a thread for each core."""
    if min(threads := threads or cores(), len(items)) < 2:
        yield from map(work, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items)
