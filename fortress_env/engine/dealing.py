"""The Microsoft shuffle, each game's way of laying out a deck, and the streams of training deals."""

from typing import Any

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT, SUIT_COUNT
from fortress_env.engine.jit import inline, kernel, subroutine
from fortress_env.engine.primitives import (
    LANES,
    WIDE_LANES,
    byte,
    copy_bytes,
    lowest_bit,
    replace_matches,
    signed,
    split_words,
    stack_record,
)
from fortress_env.engine.records import COMPACT_SIZE, FLOOR, MAX_PILES, Rules, Tableau, new_tableau, record
from fortress_env.engine.rules import holds, next_up
from fortress_env.engine.tableau import clear, lay_on_foundation, lay_on_pile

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
        ]
    )
)
_new_spots = stack_record(record([("of", np.uint32, (CARD_COUNT,))]))
# Numba widens each result to 64 bits, which halves the lanes of a vector, and checks a signed index's sign.
_int32: Any = np.int32
_index: Any = np.uint64


@inline
def _lay_floors(decks: Decks) -> None:
    for row in range(MAX_PILES):
        for deck in range(DECKS_AT_ONCE):
            decks.dealt[row, deck] = FLOOR


@subroutine
def shuffle(decks: Decks, count: int) -> None:
    """From the first `count` of `decks.numbers` to `decks.dealt`."""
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
    for turn in range(CARD_COUNT - 2, -1, -1):
        replace_matches(order[turn + 1 :], order[turn], byte(CARD_COUNT - 1 - turn))
    cards = order.flat
    for index in range(CARD_COUNT * DECKS_AT_ONCE):
        cards[index] = (cards[index] & 3) * RANK_COUNT + (cards[index] >> 2)  # which has the ranks in order


@inline
def lay_out(rules: Rules, tableau: Tableau, decks: Decks, deck: int) -> None:
    clear(rules, tableau)
    order, up = decks.dealt[MAX_PILES:, deck], rules.up_before_dealing
    count = _take_out(order, up) if up else CARD_COUNT
    if rules.dealt_in_rows:
        _lay_in_rows(rules, tableau, order, decks.dealt[MAX_PILES - rules.columns :, deck], count)
    while up:
        lay_on_foundation(tableau, lowest_bit(up))
        up &= up - 1
    for turn in range(byte(0 if rules.dealt_in_rows else count)):
        if rules.up_while_dealing and holds(next_up(tableau), order[turn]):
            lay_on_foundation(tableau, order[turn])
        else:
            lay_on_pile(tableau, order[turn], byte(rules.dealt_spot[turn] >> 16))


@inline
def _take_out(order: np.ndarray, cards: int) -> int:
    """Close the gaps that `cards` leave. Returns how many cards are left."""
    left = 0
    for turn in range(CARD_COUNT):
        card = order[turn]
        order[byte(left)] = card
        left += 1 - ((cards >> card) & 1)
    return left


@inline
def _lay_in_rows(rules: Rules, tableau: Tableau, order: np.ndarray, earlier: np.ndarray, count: int) -> None:
    """Every place is known beforehand, and each card lies on the one dealt a row `earlier`.

    Scattered writes are what takes the time, so each card gets one, which holds both.
    """
    spots = _new_spots()
    for first in range(0, count, SUIT_COUNT):
        # All are read ahead of the writes, since a read may have to wait until their addresses are known.
        a, b, c, d = _index(first), _index(first + 1), _index(first + 2), _index(first + 3)
        cards = order[a], order[b], order[c], order[d]
        spots.of[cards[0]] = rules.dealt_spot[a] | earlier[a]
        spots.of[cards[1]] = rules.dealt_spot[b] | earlier[b]
        spots.of[cards[2]] = rules.dealt_spot[c] | earlier[c]
        spots.of[cards[3]] = rules.dealt_spot[d] | earlier[d]
    for first in (0, LANES, 2 * LANES, CARD_COUNT - LANES):
        split_words(spots.of, first, tableau.under, tableau.place)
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
        shuffle(decks, count)
        for deck in range(count):
            lay_out(book[0], tableau, decks, deck)
            copy_bytes(compacts, (first + deck) * COMPACT_SIZE, tableau.place, 0, COMPACT_SIZE)


@kernel
def deal_deck(book: np.ndarray, order: np.ndarray, compact: np.ndarray) -> None:
    tableau, decks = new_tableau(), new_decks()
    _lay_floors(decks)
    for turn in range(CARD_COUNT):
        decks.dealt[MAX_PILES + turn, 0] = order[turn]
    lay_out(book[0], tableau, decks, 0)
    copy_bytes(compact, 0, tableau.place, 0, COMPACT_SIZE)
