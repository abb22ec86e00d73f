"""The Microsoft shuffle, each game's way of laying out a deck, and the streams of training deals."""

from typing import Any, TypeAlias

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT, SUIT_COUNT
from fortress_env.engine.jit import inline, kernel, subroutine
from fortress_env.engine.primitives import (
    LANES,
    byte,
    copy_bytes,
    eight_bytes,
    lowest_bit,
    signed,
    stack_record,
)
from fortress_env.engine.records import AT_ONCE, COMPACT_SIZE, FLOOR, Rules, Tableau, new_tableau, record
from fortress_env.engine.rules import holds, next_up
from fortress_env.engine.tableau import clear, lay_on_foundation, lay_on_pile

DEAL_COUNT = 2**33
LAST_EVALUATION_DEAL = 1_000_000
STREAM_STRIDE = np.uint64(0x9E3779B97F4A7C15)

_EIGHT_FLOORS = FLOOR * 0x0101010101010101
_DRAWS = 64  # 52, rounded up to whole vectors
DECKS_AT_ONCE = 4  # each swap waits on the one before, so the processor is given several decks to overlap
Decks: TypeAlias = Any
new_decks = stack_record(
    record(
        [
            ("numbers", np.int64, (DECKS_AT_ONCE,)),
            *((name, np.uint8, (DECKS_AT_ONCE, _DRAWS)) for name in ("picks", "left", "order")),
        ]
    )
)
_FRESH_DECK = np.array([i % SUIT_COUNT * RANK_COUNT + i // SUIT_COUNT for i in range(CARD_COUNT)], np.uint8)

# The generator's state after draw k is `_SCALE[k] * seed + _OFFSET[k]`, so all draws are made at once.
_SCALE = np.array([pow(214013, k + 1, 2**32) for k in range(_DRAWS)], np.uint32)
_OFFSET = np.array([2531011 * sum(214013**j for j in range(k + 1)) % 2**32 for k in range(_DRAWS)], np.uint32)
_CARDS_LEFT = np.maximum(CARD_COUNT - np.arange(_DRAWS), 1).astype(np.uint32)
# For a draw below 2^17 and a divisor below 2^6, `draw * this >> 32` is the exact quotient.
_RECIPROCAL = (2**32 - 1) // _CARDS_LEFT.astype(np.int64) + 1


@subroutine
def shuffle(decks: Decks) -> None:
    """From `decks.numbers` to `decks.order`."""
    for deck in range(DECKS_AT_ONCE):
        number = decks.numbers[deck]
        # A draw has 15 bits. From deal 2^31 it gains 0x8000; from 2^32 it has 16 bits instead, and gains 1.
        is_middle, is_high = signed((number >= 2**31) & (number < 2**32)), signed(number >= 2**32)
        kept_bits = 0x7FFF | (is_high << 15)
        added = is_high | (is_middle << 15)
        for k in range(_DRAWS):
            state = np.uint32(_SCALE[k] * np.uint32(number) + _OFFSET[k])
            draw = ((signed(state) >> 16) & kept_bits) + added
            quotient = (draw * _RECIPROCAL[k]) >> 32
            decks.picks[deck, k] = draw - quotient * _CARDS_LEFT[k]
        copy_bytes(decks.left, deck * _DRAWS, _FRESH_DECK, 0, CARD_COUNT)
    for k in range(CARD_COUNT):
        for deck in range(DECKS_AT_ONCE):
            pick = decks.picks[deck, k]
            decks.order[deck, k] = decks.left[deck, pick]
            decks.left[deck, pick] = decks.left[deck, CARD_COUNT - 1 - k]


@subroutine
def lay_out(rules: Rules, tableau: Tableau, order: np.ndarray) -> None:
    clear(rules, tableau)
    count = _take_out(tableau, order, rules.up_before_dealing) if rules.up_before_dealing else CARD_COUNT
    if rules.dealt_in_rows:
        _lay_in_rows(rules, tableau, order, count)
        return
    for turn in range(byte(count)):
        if rules.up_while_dealing and holds(next_up(tableau), order[turn]):
            lay_on_foundation(tableau, order[turn])
        else:
            lay_on_pile(tableau, order[turn], rules.dealt_place[turn, 0])


@inline
def _take_out(tableau: Tableau, order: np.ndarray, cards: int) -> int:
    """Put `cards` on the foundations and close the gaps. Returns how many cards are left."""
    left = 0
    for turn in range(CARD_COUNT):
        card = order[turn]
        order[byte(left)] = card
        left += 1 - ((cards >> card) & 1)
    while cards:
        lay_on_foundation(tableau, lowest_bit(cards))
        cards &= cards - 1
    return left


@inline
def _lay_in_rows(rules: Rules, tableau: Tableau, order: np.ndarray, count: int) -> None:
    """Every place is known beforehand, and each card lies on the one dealt a row earlier."""
    columns = signed(byte(rules.columns))
    for turn in range(count - columns, count):
        tableau.top[rules.dealt_place[byte(turn), 0]] = order[byte(turn)]
    # Groups of eight overlap where they must, so that none reaches past its last card.
    _lay_eight(rules, tableau, order, 0, _EIGHT_FLOORS)
    _lay_eight(rules, tableau, order, columns - AT_ONCE, _EIGHT_FLOORS)
    for first in range(columns, count, AT_ONCE):
        turn = min(first, count - AT_ONCE)
        _lay_eight(rules, tableau, order, turn, eight_bytes(order, turn - columns))
    copy_bytes(tableau.size, 0, rules.dealt_size, 0, LANES)


@inline
def _lay_eight(rules: Rules, tableau: Tableau, order: np.ndarray, turn: int, unders: int) -> None:
    # In one read, so that the writes below need not wait for their addresses.
    cards = eight_bytes(order, turn)
    for k in range(AT_ONCE):
        card = (cards >> (8 * k)) & 0xFF
        tableau.under[card] = (unders >> (8 * k)) & 0xFF
        copy_bytes(tableau.place, 2 * card, rules.dealt_place, 2 * (turn + k), 2)


@inline
def stream_bits(stream: np.uint64) -> np.uint64:
    """SplitMix64's output."""
    bits = (stream ^ (stream >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def stream_deal(stream: np.uint64) -> int:
    """The deal that a stream holds next, which is past the evaluation deals."""
    return (
        LAST_EVALUATION_DEAL
        + 1
        + signed(stream_bits(stream) % np.uint64(DEAL_COUNT - LAST_EVALUATION_DEAL - 1))
    )


@kernel
def stream_deals(streams: np.ndarray, numbers: np.ndarray) -> None:
    for row in range(len(streams)):
        numbers[row] = stream_deal(streams[row])


@kernel
def deal_numbers(book: np.ndarray, numbers: np.ndarray, compacts: np.ndarray) -> None:
    tableau, decks = new_tableau(), new_decks()
    for first in range(0, len(numbers), DECKS_AT_ONCE):
        for deck in range(DECKS_AT_ONCE):
            decks.numbers[deck] = numbers[min(first + deck, len(numbers) - 1)]
        shuffle(decks)
        for deck in range(min(DECKS_AT_ONCE, len(numbers) - first)):
            lay_out(book[0], tableau, decks.order[deck])
            copy_bytes(compacts, (first + deck) * COMPACT_SIZE, tableau.place, 0, COMPACT_SIZE)


@kernel
def deal_deck(book: np.ndarray, order: np.ndarray, compact: np.ndarray) -> None:
    tableau = new_tableau()
    lay_out(book[0], tableau, order)
    copy_bytes(compact, 0, tableau.place, 0, COMPACT_SIZE)
