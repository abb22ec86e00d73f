"""The keys of the positions already reached: open addressing, in a table that starts small and grows.

Keys are 64-bit Zobrist hashes, so two of n positions share one with a chance below n^2 / 2^65.
"""

import numpy as np

from fortress_env.engine.jit import inline, subroutine
from fortress_env.solver.structures import Search

FIRST_SIZE = 1024
_GROWTH = 4
_SPARSE_UP_TO = 1 << 15  # a table that fits the cache is kept emptier, for fewer mispredicted probes


@inline
def clear_seen(search: Search, seen: np.ndarray, size: int) -> None:
    search.seen_mask = size - 1
    for slot in range(np.uint32(size)):
        seen[slot] = 0


@inline
def is_new(search: Search, seen: np.ndarray, key: int) -> bool:
    """Add `key`, and say whether it was missing."""
    stored = key if key else 1  # 0 marks a free slot
    slot = np.uint32(key & search.seen_mask)
    while seen[slot]:
        if seen[slot] == stored:
            return False
        slot = np.uint32((slot + 1) & search.seen_mask)
    seen[slot] = stored
    return True


@inline
def is_surely_seen(search: Search, seen: np.ndarray, key: int) -> bool:
    """A glance at the one slot where the key most likely is."""
    return seen[np.uint32(key & search.seen_mask)] == key


@inline
def is_crowded(search: Search, seen: np.ndarray) -> bool:
    slots_each = 8 if search.seen_mask < _SPARSE_UP_TO else 3
    return slots_each * search.node_count > search.seen_mask and search.seen_mask + 1 < len(seen)


@subroutine
def grow_seen(search: Search, seen: np.ndarray, nodes: np.ndarray) -> None:
    clear_seen(search, seen, min((search.seen_mask + 1) * _GROWTH, len(seen)))
    for index in range(search.node_count):
        is_new(search, seen, nodes[index].key)
