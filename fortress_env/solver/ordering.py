"""How bad a pile looks. This only orders the search: no verdict depends on it."""

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT
from fortress_env.engine.jit import Record, inline, subroutine
from fortress_env.engine.primitives import byte, copy_record, lanes_differ, lowest_bit, signed, stack_record
from fortress_env.engine.records import CELL, CODES, FLOOR, MAX_PILES, NOWHERE, record
from fortress_env.engine.rules import is_built

_RANK = np.array([code % RANK_COUNT if code < CARD_COUNT else 0 for code in range(CODES)], np.uint8)
_LOWER_IN_SUIT = np.array(
    [(1 << code) - (1 << code - int(_RANK[code])) if code < CARD_COUNT else 0 for code in range(CODES)],
    np.int64,
)
_LOWNESS = np.array([4, 3, 3, 2, 2, 1, 1, 0, 0, 0, 0, 0, 0], np.uint8)
_new_pile = stack_record(record([("cards", np.uint8, (CARD_COUNT,))]))


@inline
def run_length(base: int, top: int) -> int:
    return abs(signed(_RANK[top]) - signed(_RANK[base])) + 1


@inline
def pile_cost(search: Record, weights: Record, bed: int, base: int, top: int) -> int:
    beds = search.beds
    base_rank, top_rank = signed(_RANK[base]), signed(_RANK[top])
    length = run_length(base, top)
    above_lower = min(max(max(base_rank, top_rank) - beds.lowest[bed], 0), length)
    return (
        beds.run_cost[bed]
        + beds.card_cost[bed] * length
        + beds.rank_cost[bed] * base_rank
        + weights.cover_lower * above_lower
        + weights.run_on_lower * (above_lower > 0)
        + weights.run_on_own_suit * (beds.cards[bed] & _LOWER_IN_SUIT[base] != 0)
        + weights.run_on_parent * (beds.cards[bed] & search.rules.onto[base] != 0)
        + weights.rising * (top_rank > base_rank)
    )


@inline
def node_cost(search: Record, weights: Record, node: Record) -> int:
    """Also fills `search.pile_costs`. Most piles are as in the node before, and keep their costs."""
    last = search.last_costed
    changed = lanes_differ(node.top, last.top) | lanes_differ(node.bed, last.bed)
    changed = (changed | lanes_differ(node.base, last.base)) & (1 << search.rules.piles) - 1
    copy_record(last, node)
    while changed:
        pile = byte(lowest_bit(changed))
        changed &= changed - 1
        search.pile_costs[pile] = pile_cost(search, weights, node.bed[pile], node.base[pile], node.top[pile])
    total = weights.build * node.builds
    for pile in range(MAX_PILES):
        total += search.pile_costs[pile]
    return total


@inline
def space_cost(weights: Record, spaces: int) -> int:
    return (
        weights.no_space * (spaces == 0)
        + weights.one_space * (spaces == 1)
        + weights.two_spaces * (spaces == 2)
    )


@subroutine
def survey_beds(search: Record, weights: Record, root: Record) -> None:
    """Work out, for each card of the first position, what it means to lie on it."""
    beds, pile = search.beds, _new_pile()
    for index in range(MAX_PILES):
        search.last_costed.top[index], search.pile_costs[index] = NOWHERE, 0
    _set_floor(beds, FLOOR, weights.column, weights.card, weights.column_rank)
    _set_floor(beds, CELL, weights.cell, weights.card, weights.cell_rank)
    _set_floor(beds, NOWHERE, 0, 0, 0)
    for index in range(search.rules.piles):
        card, height = root.top[index], 0
        while card < FLOOR:
            pile.cards[height] = card
            card, height = root.under[card], height + 1
        for depth in range(height - 1, -1, -1):
            _survey_card(search, weights, root, pile.cards[depth])


@inline
def _set_floor(beds: Record, floor: int, run_cost: int, card_cost: int, rank_cost: int) -> None:
    beds.run_cost[floor], beds.card_cost[floor], beds.rank_cost[floor] = run_cost, card_cost, rank_cost
    beds.cards[floor] = beds.height[floor] = beds.low_cards[floor] = 0
    beds.lowest[floor] = RANK_COUNT


@inline
def _survey_card(search: Record, weights: Record, root: Record, card: int) -> None:
    beds, below = search.beds, root.under[card]
    base = beds.run_base[below] if is_built(search.rules, root, card) else card
    beds.run_base[card] = base
    beds.cards[card] = beds.cards[below] | 1 << signed(card)
    beds.height[card] = beds.height[below] + 1
    beds.lowest[card] = min(beds.lowest[below], _RANK[card])
    beds.low_cards[card] = beds.low_cards[below] + _LOWNESS[_RANK[card]]
    beds.rank_cost[card] = weights.run_rank
    beds.run_cost[card] = (
        pile_cost(search, weights, root.under[base], base, card)
        + weights.run
        + weights.run_height * beds.height[card]
    )
    beds.card_cost[card] = (
        weights.card
        + weights.cover
        + weights.cover_low_cards * beds.low_cards[card]
        + weights.cover_lowest * (RANK_COUNT - beds.lowest[card])
    )
