"""Keeps track of where each card lies, on top of the rules."""

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT
from fortress_env.engine.jit import inline, kernel, subroutine
from fortress_env.engine.primitives import LANES, copy_bytes, signed, stack_record
from fortress_env.engine.records import ACES, FOUNDATION, NOWHERE, Rules, Tableau, new_tableau, record
from fortress_env.engine.rules import is_built, move

_new_order = stack_record(record([("start", np.int64, (LANES,)), ("cards", np.uint8, (CARD_COUNT,))]))
_RANK = np.arange(CARD_COUNT, dtype=np.uint8) % RANK_COUNT


@inline
def clear(rules: Rules, tableau: Tableau) -> None:
    copy_bytes(tableau.top, 0, rules.bare_top, 0, LANES)
    for pile in range(LANES):
        tableau.size[pile] = 0
    tableau.home = 0


@inline
def note_on_pile(tableau: Tableau, card: int, pile: int) -> None:
    depth = tableau.size[pile]
    tableau.place[card, 0] = pile
    tableau.place[card, 1] = depth
    tableau.size[pile] = depth + 1


@inline
def note_on_foundation(tableau: Tableau, card: int) -> None:
    tableau.place[card, 0] = FOUNDATION
    tableau.place[card, 1] = card % RANK_COUNT


@inline
def lay_on_pile(tableau: Tableau, card: int, pile: int) -> None:
    tableau.under[card] = tableau.top[pile]
    tableau.top[pile] = card
    note_on_pile(tableau, card, pile)


@inline
def lay_on_foundation(tableau: Tableau, card: int) -> None:
    tableau.under[card] = NOWHERE
    tableau.home |= 1 << signed(card)
    note_on_foundation(tableau, card)


@inline
def play(tableau: Tableau, source: int, target: int) -> None:
    """Play one legal single-card move."""
    # Without a branch, as no predictor can tell whether an agent's next card goes up.
    card, depth, up = tableau.top[source], signed(tableau.size[target]), signed(source == target)
    rank = _RANK[card]
    tableau.size[target] = depth + 1 - up
    tableau.size[source] -= 1
    move(tableau, source, target)
    tableau.place[card, 0] = target + up * (FOUNDATION - target)
    tableau.place[card, 1] = depth + up * (rank - depth)


@subroutine
def load(rules: Rules, tableau: Tableau, compact: np.ndarray) -> bool:
    """Lay out a compact observation. Any 104 bytes are safe: the result says if they are a position."""
    order = _new_order()
    clear(rules, tableau)
    for card in range(CARD_COUNT):
        pile, depth = compact[2 * card], compact[2 * card + 1]
        order.cards[card] = NOWHERE
        if pile == FOUNDATION and depth == card % RANK_COUNT:
            lay_on_foundation(tableau, card)
        elif 0 <= pile < rules.piles and depth >= 0 and (pile < rules.columns or depth == 0):
            tableau.size[pile] += 1
        else:
            return False
    order.start[0] = 0
    for pile in range(rules.piles):
        order.start[pile + 1] = order.start[pile] + tableau.size[pile]
    for card in range(CARD_COUNT):
        pile, depth = compact[2 * card], compact[2 * card + 1]
        if pile != FOUNDATION:
            if depth >= tableau.size[pile] or order.cards[order.start[pile] + depth] != NOWHERE:
                return False
            order.cards[order.start[pile] + depth] = card
    for pile in range(rules.piles):
        tableau.size[pile] = 0
        for index in range(order.start[pile], order.start[pile + 1]):
            lay_on_pile(tableau, order.cards[index], pile)
    # A card that is up must be an ace, or have the bit before it up too.
    return (tableau.home & ~((tableau.home << 1) | ACES)) == 0


@kernel
def first_invalid(book: np.ndarray, compacts: np.ndarray) -> int:
    """The first row that is not a position of the game, or -1."""
    tableau = new_tableau()
    for row in range(len(compacts)):
        if not load(book[0], tableau, compacts[row]):
            return row
    return -1


@kernel
def first_unreachable(book: np.ndarray, compacts: np.ndarray) -> int:
    """The first position with a card that lies deeper than any is dealt and yet is not built, or -1."""
    rules, tableau = book[0], new_tableau()
    for row in range(len(compacts)):
        load(rules, tableau, compacts[row])
        for card in range(CARD_COUNT):
            pile, depth = tableau.place[card, 0], tableau.place[card, 1]
            if (
                pile < rules.columns
                and depth >= rules.dealt_size[pile]
                and not is_built(rules, tableau, card)
            ):
                return row
    return -1
