"""Puts a position's moves on the frontier, leaving out those that `pruning` drops."""

import numpy as np

from fortress_env.engine.jit import inline
from fortress_env.engine.keys import key_change
from fortress_env.engine.primitives import bit_count, byte, lowest_bit, signed
from fortress_env.engine.records import ALL_CARDS, FLOOR, MAX_PILES, Rules, new_rows
from fortress_env.engine.rules import (
    distinct_targets,
    empty_cells,
    empty_columns,
    find_moves,
    holds,
    next_up,
)
from fortress_env.engine.runs import carry_limit, fewest_moves, landings, leader, spare_columns
from fortress_env.engine.vectors import lanes_in, rows_in_use
from fortress_env.solver.abstraction import loose_cards, stand_ins
from fortress_env.solver.frontier import push
from fortress_env.solver.ordering import node_cost, pile_cost, run_length, space_cost
from fortress_env.solver.pruning import (
    is_early_parking,
    is_early_slide,
    is_second_move,
    urgent_sources,
    useful_targets,
)
from fortress_env.solver.structures import PRIORITIES, Entry, Node, Search, Stage, Weights
from fortress_env.solver.transpositions import is_surely_seen

MOST_MOVES = 2 * MAX_PILES * MAX_PILES  # more than any position has
_COST_SHIFT = 3
_ROOT_PRIORITY = PRIORITIES * 3 // 4


@inline
def expand(
    search: Search,
    stage: Stage,
    entries: np.ndarray,
    seen: np.ndarray,
    node: Node,
    index: int,
    just_moved: int,
) -> None:
    """`just_moved` is the card whose move, with nothing after it, led here, or `NOWHERE`."""
    rules, weights = search.rules, stage.weights
    rows, wanted = new_rows(), next_up(node)
    find_moves(rules, node, rows.legal)
    loose = loose_cards(search, node, stage.concrete) if stage.relaxed else 0
    sources = _sources(rules, node, rows.legal) & urgent_sources(rules, stage, node)
    cost = node_cost(search, weights, node) - search.root_cost if sources else 0
    while sources:
        source = byte(lowest_bit(sources))
        sources &= sources - 1
        card = node.top[source]
        rising = stand_ins(rules, loose, card) & wanted
        while rising:
            entry = _offer(search, weights, entries, node, index, cost, source, card, 1, 1 << signed(source))
            entry.card = lowest_bit(rising)
            rising &= rising - 1
        piles = useful_targets(stage, node, card, signed(rows.legal[source]) & ~(1 << signed(source)))
        splits = card != node.base[source]
        is_needless = is_second_move(stage, card, just_moved) | is_early_slide(rules, stage, node, source)
        singles = 0 if is_needless or is_early_parking(rules, stage, node, source) else piles
        if not stage.abstract:
            singles = _unseen(search, seen, node, card, singles)
        if singles:
            split_cost = cost + weights.split * splits
            _offer(search, weights, entries, node, index, split_cost, source, card, 1, singles)
        if stage.carries and splits:
            _offer_runs(search, weights, entries, node, index, cost, source, piles)


@inline
def _unseen(search: Search, seen: np.ndarray, node: Node, card: int, piles: int) -> int:
    """Looking a position up by its key costs far less than queueing, making and then dropping it."""
    unseen = 0
    while piles:
        target = byte(lowest_bit(piles))
        piles &= piles - 1
        key = node.key ^ key_change(node, card, node.top[target])
        unseen |= signed(not is_surely_seen(search, seen, key)) << signed(target)
    return unseen


@inline
def _sources(rules: Rules, node: Node, legal: np.ndarray) -> int:
    """The piles worth looking at. Leaving out the rest without branches pays where few cards can move."""
    return rows_in_use(legal) if rules.runs_turn_over else lanes_in(node.top, ALL_CARDS)


@inline
def _offer_runs(
    search: Search,
    weights: Weights,
    entries: np.ndarray,
    node: Node,
    index: int,
    cost: int,
    source: int,
    piles: int,
) -> None:
    """Carrying several cards at once adds no new position, but reaches good ones sooner."""
    rules, card, base = search.rules, node.top[source], node.base[source]
    length = run_length(base, card)
    if rules.runs_turn_over:
        # The whole run follows its top card, so the columns that take that card take the run.
        if piles & rules.column_set:
            _offer(
                search, weights, entries, node, index, cost, source, base, length, piles & rules.column_set
            )
        return
    cells, spares = empty_cells(node), spare_columns(rules, node)
    for count in range(2, min(length, carry_limit(cells, spares)) + 1):
        card = node.under[card]
        tops = landings(rules, card, count, cells, spares)
        if card != base:
            tops &= ALL_CARDS  # an empty column is seldom worth part of a run
        piles = distinct_targets(node, card, lanes_in(node.top, tops) & rules.column_set)
        if piles:
            split_cost = cost + weights.split * (card != base)
            _offer(search, weights, entries, node, index, split_cost, source, card, count, piles)


@inline
def _offer(
    search: Search,
    weights: Weights,
    entries: np.ndarray,
    node: Node,
    index: int,
    cost: int,
    source: int,
    card: int,
    count: int,
    piles: int,
) -> Entry:
    """Queue the moves of `card`, and what lies on it, to each of `piles`. Returns the last entry."""
    rules, supports, wanted = search.rules, search.supports, next_up(node)
    left, support, base = node.under[card], node.support[source], node.base[source]
    cost += weights.dig * ((supports.cards[support] & wanted) != 0) + weights.reveal * holds(wanted, left)
    cost += weights.follow * (source == node.source) - search.pile_costs[source]
    spaces = bit_count(empty_columns(node) | empty_cells(node)) + (left >= FLOOR)
    if left < FLOOR:
        if card == base:
            base = supports.run_base[left]
            support = node.under[base]
        cost += pile_cost(search, weights, support, base, left)
    first, last = leader(rules, node.top[source], card), leader(rules, card, node.top[source])
    while True:
        target = byte(lowest_bit(piles))
        piles &= piles - 1
        onto = node.top[target]
        if target == source:
            total = cost + weights.early_up + space_cost(weights, spaces)
        else:
            support, base = (onto, first) if onto >= FLOOR else (node.support[target], node.base[target])
            total = cost + pile_cost(search, weights, support, base, last) - search.pile_costs[target]
            total += weights.bury * ((supports.cards[support] & wanted) != 0) + weights.build * fewest_moves(
                rules, count
            )
            total += space_cost(weights, spaces - (onto >= FLOOR))
        entry = push(search.frontier, entries, _ROOT_PRIORITY + (total >> _COST_SHIFT))
        entry.parent, entry.source, entry.target, entry.card, entry.count = index, source, target, card, count
        if piles == 0:
            return entry
