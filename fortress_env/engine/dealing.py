"""The Microsoft shuffle, each game's way of laying out a deck, and the streams of training deals."""

from typing import Any

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT
from fortress_env.engine.jit import inline, kernel, subroutine
from fortress_env.engine.primitives import (
    LANES,
    WIDE_LANES,
    bit_count,
    byte,
    copy_bytes,
    lowest_bit,
    signed,
    stack_record,
)
from fortress_env.engine.records import COMPACT_SIZE, FLOOR, MAX_PILES, Rules, Tableau, new_tableau, record
from fortress_env.engine.rules import holds, next_up
from fortress_env.engine.tableau import clear, lay_on_foundation, lay_on_pile
from fortress_env.engine.vectors import TRACED_ROWS, split_words, trace_back

DEAL_COUNT = 2**33
LAST_EVALUATION_DEAL = 1_000_000
STREAM_STRIDE = np.uint64(0x9E3779B97F4A7C15)

DECKS_AT_ONCE = WIDE_LANES  # side by side, one in each lane of a vector
type Decks = Any
new_decks = stack_record(
    record(
        [
            ("numbers", np.int64, (DECKS_AT_ONCE,)),
            *((name, np.int32, (DECKS_AT_ONCE,)) for name in ("state", "kept_bits", "added")),
            # The cards of each turn, after enough floors for the first row to lie on.
            ("dealt", np.uint8, (MAX_PILES + CARD_COUNT, DECKS_AT_ONCE)),
            # Deck, card -> the bytes: what it lies on, 0, its pile and its depth. Only for dealing in rows.
            ("spots", np.uint32, (DECKS_AT_ONCE, CARD_COUNT)),
        ]
    )
)
# Numba widens each result to 64 bits, which halves the lanes of a vector, and checks a signed index's sign.
_int32: Any = np.int32
_index: Any = np.uint64


@inline
def _lay_floors(decks: Decks) -> None:
    for row in range(MAX_PILES):
        for deck in range(DECKS_AT_ONCE):
            decks.dealt[row, deck] = FLOOR


@subroutine
def shuffle(rules: Rules, decks: Decks, count: int) -> None:
    """Make the first `count` of `decks.numbers` ready for `lay_out`."""
    _lay_floors(decks)
    order = decks.dealt[MAX_PILES:]
    for deck in range(DECKS_AT_ONCE):
        number = decks.numbers[deck] if deck < count else 0
        # A draw has 15 bits. From deal 2^31 it gains 0x8000; from 2^32 it has 16 bits instead, and gains 1.
        is_middle, is_high = signed((number >= 2**31) & (number < 2**32)), signed(number >= 2**32)
        decks.kept_bits[deck], decks.added[deck] = 0x7FFF | (is_high << 15), is_high | (is_middle << 15)
        decks.state[deck] = number
    for turn in range(CARD_COUNT):
        left = CARD_COUNT - turn
        # Just over the reciprocal: for a draw up to 2^16, the product rounds down to the exact quotient.
        share = np.float32((1 + 2**-20) / left)
        for deck in range(DECKS_AT_ONCE):
            decks.state[deck] = decks.state[deck] * 214013 + 2531011
            draw = _int32(((decks.state[deck] >> 16) & decks.kept_bits[deck]) + decks.added[deck])
            order[turn, deck] = _int32(draw - _int32(_int32(np.float32(draw) * share) * left))
    # Each turn picks a place and moves the last card into it. So, going back, a later turn's card that lay
    # in that place came from the last one, and in the end each is traced to its place in the fresh deck.
    for turn in range(CARD_COUNT - TRACED_ROWS, -1, -TRACED_ROWS):
        trace_back(order, turn, CARD_COUNT - 1)
    cards = order.flat
    for index in range(CARD_COUNT * DECKS_AT_ONCE):
        cards[index] = (cards[index] & 3) * RANK_COUNT + (cards[index] >> 2)  # which has the ranks in order
    _find_spots(rules, decks, count)


@inline
def lay_out(rules: Rules, tableau: Tableau, decks: Decks, deck: int) -> None:
    clear(rules, tableau)
    order, up = decks.dealt[MAX_PILES:, deck], rules.up_before_dealing
    count = CARD_COUNT - bit_count(up)
    if rules.dealt_in_rows:
        _lay_in_rows(rules, tableau, decks, deck)
    while up:
        lay_on_foundation(tableau, lowest_bit(up))
        up &= up - 1
    for turn in range(byte(0 if rules.dealt_in_rows else count)):
        if rules.up_while_dealing and holds(next_up(tableau), order[turn]):
            lay_on_foundation(tableau, order[turn])
        else:
            lay_on_pile(tableau, order[turn], byte(rules.dealt_spot[turn] >> 16))


@inline
def _take_out(order: np.ndarray, cards: int) -> None:
    """Close the gaps that `cards` leave."""
    left = 0
    for turn in range(CARD_COUNT):
        card = order[turn]
        order[byte(left)] = card
        left += 1 - ((cards >> card) & 1)


@inline
def _find_spots(rules: Rules, decks: Decks, count: int) -> None:
    """In rows, every place is known beforehand, and each card lies on the one dealt a row `earlier`.

    Scattered writes are what takes the time, so each card gets one, which holds both. All decks come before
    any is laid out, since reading such writes back as a vector stalls while they are fresh.
    """
    order, earlier = decks.dealt[MAX_PILES:], decks.dealt[MAX_PILES - rules.columns :]
    up = rules.up_before_dealing
    for deck in range(byte(count if up else 0)):
        _take_out(order[:, deck], up)
    for turn in range(byte(CARD_COUNT - bit_count(up) if rules.dealt_in_rows else 0)):
        spot = rules.dealt_spot[turn]
        for deck in range(byte(count)):
            decks.spots[deck, order[turn, deck]] = spot | earlier[turn, deck]


@inline
def _lay_in_rows(rules: Rules, tableau: Tableau, decks: Decks, deck: int) -> None:
    earlier = decks.dealt[MAX_PILES - rules.columns :, deck]
    for first in (0, LANES, 2 * LANES, CARD_COUNT - LANES):
        split_words(decks.spots[deck], first, tableau.under, tableau.place)
    for column in range(byte(rules.columns)):
        tableau.top[column] = earlier[rules.next_dealt[column]]
    copy_bytes(tableau.size, 0, rules.dealt_size, 0, LANES)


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
        count = min(DECKS_AT_ONCE, len(numbers) - first)
        for deck in range(count):
            decks.numbers[deck] = numbers[first + deck]
        shuffle(book[0], decks, count)
        for deck in range(count):
            lay_out(book[0], tableau, decks, deck)
            copy_bytes(compacts, (first + deck) * COMPACT_SIZE, tableau.place, 0, COMPACT_SIZE)


@kernel
def deal_deck(book: np.ndarray, order: np.ndarray, compact: np.ndarray) -> None:
    tableau, decks = new_tableau(), new_decks()
    _lay_floors(decks)
    for turn in range(CARD_COUNT):
        decks.dealt[MAX_PILES + turn, 0] = order[turn]
    _find_spots(book[0], decks, 1)
    lay_out(book[0], tableau, decks, 0)
    copy_bytes(compact, 0, tableau.place, 0, COMPACT_SIZE)
