"""How bad a pile looks. This only orders the search: no verdict depends on it."""

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT
from fortress_env.engine.jit import inline, subroutine
from fortress_env.engine.primitives import byte, copy_record, lowest_bit, signed, stack_record
from fortress_env.engine.records import CELL, CODES, FLOOR, MAX_PILES, NOWHERE, record
from fortress_env.engine.rules import is_built
from fortress_env.engine.vectors import lanes_differ
from fortress_env.solver.structures import Node, Search, Supports, Weights

_RANK = np.array([code % RANK_COUNT if code < CARD_COUNT else 0 for code in range(CODES)], np.uint8)
_LOWER_IN_SUIT = np.array(
    [(1 << code) - (1 << (code - int(_RANK[code]))) if code < CARD_COUNT else 0 for code in range(CODES)],
    np.int64,
)
_LOWNESS = np.array([4, 3, 3, 2, 2, 1, 1, 0, 0, 0, 0, 0, 0], np.uint8)
_new_pile = stack_record(record([("cards", np.uint8, (CARD_COUNT,))]))


@inline
def run_length(base: int, top: int) -> int:
    return abs(signed(_RANK[top]) - signed(_RANK[base])) + 1


@inline
def pile_cost(search: Search, weights: Weights, support: int, base: int, top: int) -> int:
    supports = search.supports
    base_rank, top_rank = signed(_RANK[base]), signed(_RANK[top])
    length = run_length(base, top)
    above_lower = min(max(max(base_rank, top_rank) - supports.lowest[support], 0), length)
    return (
        supports.run_cost[support]
        + supports.card_cost[support] * length
        + supports.rank_cost[support] * base_rank
        + weights.cover_lower * above_lower
        + weights.run_on_lower * (above_lower > 0)
        + weights.run_on_own_suit * ((supports.cards[support] & _LOWER_IN_SUIT[base]) != 0)
        + weights.run_on_parent * ((supports.cards[support] & search.rules.onto[base]) != 0)
        + weights.rising * (top_rank > base_rank)
    )


@inline
def node_cost(search: Search, weights: Weights, node: Node) -> int:
    """Also fills `search.pile_costs`. Most piles are as in the node before, and keep their costs."""
    last = search.last_costed
    changed = lanes_differ(node.top, last.top) | lanes_differ(node.support, last.support)
    changed = (changed | lanes_differ(node.base, last.base)) & ((1 << search.rules.piles) - 1)
    copy_record(last, node)
    while changed:
        pile = byte(lowest_bit(changed))
        changed &= changed - 1
        search.pile_costs[pile] = pile_cost(
            search, weights, node.support[pile], node.base[pile], node.top[pile]
        )
    total = weights.build * node.builds
    for pile in range(MAX_PILES):
        total += search.pile_costs[pile]
    return total


@inline
def space_cost(weights: Weights, spaces: int) -> int:
    return (
        weights.no_space * (spaces == 0)
        + weights.one_space * (spaces == 1)
        + weights.two_spaces * (spaces == 2)
    )


@subroutine
def survey_supports(search: Search, weights: Weights, root: Node) -> None:
    """Work out, for each card of the first position, what it means to lie on it."""
    supports, pile = search.supports, _new_pile()
    for index in range(MAX_PILES):
        search.last_costed.top[index], search.pile_costs[index] = NOWHERE, 0
    _set_floor(supports, FLOOR, weights.column, weights.card, weights.column_rank)
    _set_floor(supports, CELL, weights.cell, weights.card, weights.cell_rank)
    _set_floor(supports, NOWHERE, 0, 0, 0)
    for index in range(search.rules.piles):
        card, height = root.top[index], 0
        while card < FLOOR:
            pile.cards[height] = card
            card, height = root.under[card], height + 1
        for depth in range(height - 1, -1, -1):
            _survey_card(search, weights, root, pile.cards[depth])


@inline
def _set_floor(supports: Supports, floor: int, run_cost: int, card_cost: int, rank_cost: int) -> None:
    supports.run_cost[floor], supports.card_cost[floor], supports.rank_cost[floor] = (
        run_cost,
        card_cost,
        rank_cost,
    )
    supports.cards[floor] = supports.height[floor] = supports.low_cards[floor] = 0
    supports.lowest[floor] = RANK_COUNT


@inline
def _survey_card(search: Search, weights: Weights, root: Node, card: int) -> None:
    supports, below = search.supports, root.under[card]
    base = supports.run_base[below] if is_built(search.rules, root, card) else card
    supports.run_base[card] = base
    supports.cards[card] = supports.cards[below] | (1 << signed(card))
    supports.height[card] = supports.height[below] + 1
    supports.lowest[card] = min(supports.lowest[below], _RANK[card])
    supports.low_cards[card] = supports.low_cards[below] + _LOWNESS[_RANK[card]]
    supports.rank_cost[card] = weights.run_rank
    supports.run_cost[card] = (
        pile_cost(search, weights, root.under[base], base, card)
        + weights.run
        + weights.run_height * supports.height[card]
    )
    supports.card_cost[card] = (
        weights.card
        + weights.cover
        + weights.cover_low_cards * supports.low_cards[card]
        + weights.cover_lowest * (RANK_COUNT - supports.lowest[card])
    )
