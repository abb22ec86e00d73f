"""Deal numbers, seeds, and the positions that they stand for."""

import hashlib
import random
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT, SUIT_LETTERS
from fortress_env.checks import check_seed, whole_number
from fortress_env.engine import dealing
from fortress_env.engine.dealing import DEAL_COUNT, STREAM_STRIDE, deal_deck, deal_numbers, stream_deals
from fortress_env.engine.records import COMPACT_SIZE
from fortress_env.engine.rulebook import rulebook
from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game
from fortress_env.position import Position

type Deal = int | str  # a Microsoft number, or "pysol:N"

NO_NUMBER = -1
LAST_EVALUATION_DEAL = dealing.LAST_EVALUATION_DEAL
_FIRST_PYSOL_SHUFFLE = 32000
_DEAL_NAME = re.compile(r"(pysol:|ms)?([0-9]{1,40})", re.IGNORECASE)


def check_deal(deal: Any) -> Deal:
    """The deal in its usual spelling."""
    number = whole_number(deal)
    if isinstance(deal, str) and (match := _DEAL_NAME.fullmatch(deal.strip())):
        number = int(match[2])
        if (match[1] or "").lower() == "pysol:":
            return f"pysol:{number}"
    if number is None or not 0 <= number < DEAL_COUNT:
        raise FortressError(f"a deal is a number from 0 to {DEAL_COUNT - 1} or pysol:N, not {deal!r:.60}")
    return number


def microsoft_number(deal: Deal) -> int:
    """A checked deal's Microsoft number, or `NO_NUMBER`."""
    if isinstance(deal, int):
        return deal
    number = int(deal.removeprefix("pysol:"))
    return number if number < _FIRST_PYSOL_SHUFFLE else NO_NUMBER


def deal(number: Deal, game: Game | str = "fortress") -> Position:
    """The opening position of a deal."""
    return Position._unchecked(get_game(game), deal_compacts([number], game).tobytes())


def deal_compacts(deals: Sequence[Deal] | np.ndarray, game: Game | str = "fortress") -> np.ndarray:
    """The opening positions of many deals, as compact observations."""
    book = rulebook(get_game(game))
    others: dict[int, str] = {}
    if isinstance(deals, range) and deals:
        first, last = check_deal(deals[0]), check_deal(deals[-1])
        numbers = np.arange(int(first), int(last) + deals.step, deals.step, dtype=np.int64)
    elif isinstance(deals, np.ndarray) and deals.ndim == 1 and deals.dtype.kind in "iu" and deals.size:
        check_deal(deals.min()), check_deal(deals.max())
        numbers = np.array(deals, np.int64)
    else:
        checked = [check_deal(each) for each in deals]
        numbers = np.array([microsoft_number(each) for each in checked], np.int64)
        others = {row: str(checked[row]) for row in np.flatnonzero(numbers == NO_NUMBER).tolist()}
    compacts = np.empty((len(numbers), COMPACT_SIZE), np.int8)
    deal_numbers(book, np.maximum(numbers, 0), compacts)
    for row, name in others.items():
        deal_deck(book, _pysol_order(int(name.removeprefix("pysol:"))), compacts[row])
    return compacts


def _pysol_order(number: int) -> np.ndarray:
    deck = [SUIT_LETTERS.index(letter) * RANK_COUNT + rank for letter in "CSHD" for rank in range(RANK_COUNT)]
    generator = random.Random(number)
    for i in range(CARD_COUNT - 1, 0, -1):
        j = int(generator.random() * (i + 1))
        deck[i], deck[j] = deck[j], deck[i]
    return np.array(deck[::-1], np.uint8)


def seed_streams(seeds: Iterable[int]) -> np.ndarray:
    """Where each seed's stream starts. Hashing puts neighbouring seeds far apart."""
    words = (
        hashlib.blake2b(seed.to_bytes(seed.bit_length() // 8 + 1, "little"), digest_size=8).digest()
        for seed in map(check_seed, seeds)
    )
    return np.frombuffer(b"".join(words), "<u8").astype(np.uint64)


def next_deals(streams: np.ndarray) -> np.ndarray:
    numbers = np.empty(len(streams), np.int64)
    stream_deals(np.array(streams, np.uint64), numbers)
    return numbers


def draw_deals(streams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The next deal of each stream, and the streams after it."""
    return next_deals(streams), streams + STREAM_STRIDE


def seed_deals(seeds: Iterable[int]) -> list[int]:
    """The deal that `reset(seed=S)` gives, for each seed."""
    return next_deals(seed_streams(seeds)).tolist()
