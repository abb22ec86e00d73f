"""The moves waiting to be tried: a stack for each priority, lowest priority first."""

import numpy as np

from fortress_env.engine.jit import inline
from fortress_env.engine.primitives import byte, lowest_bit, signed
from fortress_env.solver.structures import PRIORITIES, Entry, Frontier

_NONE = -1


@inline
def clear_frontier(frontier: Frontier) -> None:
    for word in range(len(frontier.filled)):
        frontier.filled[word] = 0
    frontier.filled_words = frontier.used = 0
    frontier.free = _NONE


@inline
def push(frontier: Frontier, entries: np.ndarray, priority: int) -> Entry:
    """Add an entry, for the caller to fill in."""
    level = np.uint16(min(max(priority, 0), PRIORITIES - 1))
    index = frontier.free
    if index == _NONE:
        index = frontier.used
        frontier.used += 1
    else:
        frontier.free = entries[np.uint32(index)].next
    word, bit = byte(level >> 6), 1 << (signed(level) & 63)
    entry = entries[np.uint32(index)]
    entry.next = frontier.heads[level] if frontier.filled[word] & bit else _NONE
    frontier.heads[level] = index
    frontier.filled[word] |= bit
    frontier.filled_words |= 1 << signed(word)
    return entry


@inline
def pop(frontier: Frontier, entries: np.ndarray) -> Entry:
    """Take the best entry. It stays readable until the next `push`."""
    word = lowest_bit(frontier.filled_words)
    bit = lowest_bit(frontier.filled[word])
    index = frontier.heads[word * 64 + bit]
    entry = entries[np.uint32(index)]
    frontier.heads[word * 64 + bit] = entry.next
    frontier.filled[word] ^= signed(entry.next == _NONE) << bit
    frontier.filled_words ^= signed(frontier.filled[word] == 0) << word
    entry.next = frontier.free
    frontier.free = index
    return entry
