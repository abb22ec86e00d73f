"""Keeps track of where each card lies, on top of the rules."""

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT
from fortress_env.engine.jit import inline, kernel, subroutine
from fortress_env.engine.primitives import LANES, byte, copy_bytes, signed, stack_record
from fortress_env.engine.records import (
    ACES,
    CODES,
    COMPACT_SIZE,
    FOUNDATION,
    NOWHERE,
    Rules,
    Tableau,
    new_tableau,
    record,
)
from fortress_env.engine.rules import holds, is_built, move

# Each pile's floor, and then its cards from the bottom.
_new_grid = stack_record(record([("at", np.uint8, (LANES, CODES))]))
_new_depths = stack_record(record([("taken", np.int64, (LANES,))]))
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
def load(rules: Rules, tableau: Tableau, compact: np.ndarray) -> None:
    """Lay out a checked compact observation."""
    grid, home = _new_grid(), 0
    copy_bytes(tableau.place, 0, compact, 0, COMPACT_SIZE)
    for pile in range(LANES):
        grid.at[pile, 0], tableau.size[pile] = rules.bare_top[pile], 0
    for card in range(CARD_COUNT):
        pile, depth = tableau.place[card, 0], tableau.place[card, 1]
        grid.at[pile, byte(depth + 1)] = card
        tableau.size[pile] += 1
        home |= signed(pile == FOUNDATION) << card
    for card in range(CARD_COUNT):
        pile, depth = tableau.place[card, 0], tableau.place[card, 1]
        tableau.under[card] = NOWHERE if pile == FOUNDATION else grid.at[pile, depth]
    tableau.home, tableau.size[FOUNDATION] = home, 0
    for pile in range(LANES):
        tableau.top[pile] = grid.at[pile, tableau.size[pile]]


@inline
def _is_position(rules: Rules, compact: np.ndarray) -> bool:
    """Any 104 bytes are safe."""
    depths, home = _new_depths(), 0
    for pile in range(LANES):
        depths.taken[pile] = 0
    for card in range(CARD_COUNT):
        pile, depth = signed(compact[2 * card]), signed(compact[2 * card + 1])
        room = CARD_COUNT if pile < rules.columns else 1
        if pile == FOUNDATION and depth == _RANK[card]:
            home |= 1 << card
        elif 0 <= pile < rules.piles and 0 <= depth < room and not holds(depths.taken[pile], depth):
            depths.taken[pile] |= 1 << depth
        else:
            return False
    for pile in range(LANES):
        if depths.taken[pile] & (depths.taken[pile] + 1):  # only a set with no gap is one below a power of 2
            return False
    # A card that is up must be an ace, or have the bit before it up too.
    return (home & ~((home << 1) | ACES)) == 0


@kernel
def first_invalid(book: np.ndarray, compacts: np.ndarray) -> int:
    """The first row that is not a position of the game, or -1."""
    for row in range(len(compacts)):
        if not _is_position(book[0], compacts[row]):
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
