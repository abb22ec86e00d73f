"""Zobrist keys of positions. They hash (card, what it lies on), so the order of the piles drops out."""

import hashlib

import numpy as np

from fortress_env.cards import CARD_COUNT
from fortress_env.engine.jit import inline
from fortress_env.engine.records import CODES, Position


def random_words(name: str, *shape: int) -> np.ndarray:
    """Random 64-bit words that are the same on every platform and with every NumPy."""
    noise = hashlib.shake_128(name.encode()).digest(8 * int(np.prod(shape)))
    return np.frombuffer(noise, "<i8").astype(np.int64).reshape(shape)


_LYING_ON = random_words("card on card", CARD_COUNT, CODES)


@inline
def position_key(position: Position) -> int:
    key = 0
    for card in range(CARD_COUNT):
        key ^= _LYING_ON[card, position.under[card]]
    return key


@inline
def key_change(position: Position, card: int, onto: int) -> int:
    """What to xor into the key when `card` is about to be put on `onto`."""
    return _LYING_ON[card, position.under[card]] ^ _LYING_ON[card, onto]
