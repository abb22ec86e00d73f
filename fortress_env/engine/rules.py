"""The rules of every game. Environments, solver and agents move cards only through these."""

import numpy as np

from fortress_env.engine.jit import inline
from fortress_env.engine.primitives import lowest_bit, signed
from fortress_env.engine.records import ACES, ALL_CARDS, CELL, FLOOR, NOWHERE, Position, Rules, new_rows
from fortress_env.engine.vectors import lanes_in, pair_lanes


@inline
def holds(members: int, member: int) -> bool:
    return ((members >> member) & 1) != 0


@inline
def wanted_after(home: int) -> int:
    """The card set that the foundations take once they hold `home`."""
    # A card's successor is the next bit. A king's is an ace, which is wanted anyway.
    return ((home << 1) | ACES) & ~home & ALL_CARDS


@inline
def next_up(position: Position) -> int:
    return wanted_after(position.home)


@inline
def is_won(position: Position) -> bool:
    return position.home == ALL_CARDS


@inline
def empty_columns(position: Position) -> int:
    return lanes_in(position.top, 1 << FLOOR)


@inline
def empty_cells(position: Position) -> int:
    return lanes_in(position.top, 1 << CELL)


@inline
def open_piles(rules: Rules, position: Position) -> int:
    """The piles with room for a card."""
    return rules.column_set | empty_cells(position)


@inline
def find_moves(rules: Rules, position: Position, rows: np.ndarray) -> bool:
    """For each source, the piles that its top card may go to, its own pile standing for the foundation.

    Returns whether any card can move.
    """
    return pair_lanes(position.top, rules.takes, open_piles(rules, position), next_up(position), rows)


@inline
def is_move(rules: Rules, position: Position, source: int, target: int) -> bool:
    rows = new_rows()
    find_moves(rules, position, rows.legal)
    return holds(signed(rows.legal[source]), target)


@inline
def is_built(rules: Rules, position: Position, card: int) -> bool:
    """Whether `card` lies on a card that the rules would let it go on."""
    return holds(rules.onto[card] & ALL_CARDS, position.under[card])


@inline
def shift(position: Position, source: int, target: int, card: int) -> None:
    """Put `card`, with whatever lies on it, on another pile."""
    top = position.top[source]
    position.top[source] = position.under[card]
    position.under[card] = position.top[target]
    position.top[target] = top


@inline
def move(position: Position, source: int, target: int) -> None:
    """Play one legal single-card move."""
    card, up = position.top[source], source == target
    position.home |= signed(up) << signed(card)
    below, onto = position.under[card], position.top[target]
    position.under[card] = NOWHERE if up else onto
    position.top[target] = card
    position.top[source] = below  # last, so that a card that goes up leaves its own pile


@inline
def is_safe_up(rules: Rules, position: Position, card: int) -> bool:
    """Whether `card` is of no more use in a column; `rulebook` gives the reason."""
    down = ~position.home
    return ((rules.safe_after[card, 0] & down) == 0) | ((rules.safe_after[card, 1] & down) == 0)


@inline
def safe_source(rules: Rules, position: Position) -> int:
    """A pile whose top card can go up and never be missed, or -1."""
    piles = lanes_in(position.top, next_up(position))
    while piles:
        pile = lowest_bit(piles)
        if is_safe_up(rules, position, position.top[pile]):
            return pile
        piles &= piles - 1
    return -1


@inline
def distinct_targets(position: Position, card: int, piles: int) -> int:
    """`piles` without those where `card` would only swap one column or cell for its like."""
    columns, cells = piles & empty_columns(position), piles & empty_cells(position)
    # `piles & -piles` keeps only the lowest member of a set.
    first_column = columns & -columns if position.under[card] != FLOOR else 0
    first_cell = cells & -cells if position.under[card] != CELL else 0
    return (piles & ~(columns | cells)) | first_column | first_cell
