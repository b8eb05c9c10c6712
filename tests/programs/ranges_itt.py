"""Tasks through ITT, one of which is recursive."""

import ittapi


def descend(depth):
    with ittapi.task("level", domain="solver"):
        if depth:
            descend(depth - 1)


for _ in range(4):
    with ittapi.task("sweep"):
        descend(2)
