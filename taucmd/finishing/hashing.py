"""Call paths as numbers of 64 bits, so that equal paths of many threads are found without a walk.

Two of a million different paths get the same hash in one run out of 30 million.
"""

import hashlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from taucmd.data.columns import Ints

Hashes = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio
_HALF = np.uint64(32)


@lru_cache(maxsize=1 << 16)
def hash_of(fields: tuple[object, ...]) -> int:
    digest = hashlib.blake2b(ascii(tuple(fields)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def mixed(hashes: Hashes) -> Hashes:
    """Spreads each bit over all, in place. Different numbers stay different."""
    for _ in range(2):
        hashes ^= hashes >> _HALF
        hashes *= _ODD
    hashes ^= hashes >> _HALF
    return hashes


def one_for_each(hashes: Hashes) -> Ints:
    """For each row, a row with the same hash: the same one for all of those."""
    bits = len(hashes).bit_length()
    buckets = (hashes >> np.uint64(64 - bits)).view(np.int64)
    table = np.empty(1 << bits, np.int32)
    table[buckets] = np.arange(len(hashes), dtype=np.int32)
    chosen = table[buckets].astype(np.int64)
    if len(crowded := np.flatnonzero(hashes[chosen] != hashes)):
        chosen[crowded] = crowded[one_for_each(mixed(hashes[crowded]))]
    return chosen
