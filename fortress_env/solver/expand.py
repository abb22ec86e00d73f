"""Puts a position's moves on the frontier, leaving out those that cannot matter."""

import numpy as np

from fortress_env.engine.jit import Record, inline
from fortress_env.engine.keys import key_change
from fortress_env.engine.primitives import bit_count, byte, lanes_in, lowest_bit, signed
from fortress_env.engine.records import ALL_CARDS, FLOOR, MAX_PILES, new_rows
from fortress_env.engine.rules import (
    distinct_targets,
    empty_cells,
    empty_columns,
    find_moves,
    holds,
    next_up,
)
from fortress_env.engine.runs import carry_limit
from fortress_env.solver.abstraction import loose_cards, stand_ins
from fortress_env.solver.frontier import push
from fortress_env.solver.nodes import builds_in
from fortress_env.solver.ordering import node_cost, pile_cost, run_length, space_cost
from fortress_env.solver.structures import PRIORITIES
from fortress_env.solver.transpositions import is_surely_seen

MOST_MOVES = 2 * MAX_PILES * MAX_PILES  # more than any position has
_COST_SHIFT = 3
_ROOT_PRIORITY = PRIORITIES * 3 // 4


@inline
def expand(
    search: Record,
    stage: Record,
    entries: np.ndarray,
    seen: np.ndarray,
    node: Record,
    index: int,
    just_moved: int,
) -> None:
    """`just_moved` is the card whose move, with nothing after it, led here, or `NOWHERE`."""
    rules, weights = search.rules, stage.weights
    rows, wanted = new_rows(), next_up(node)
    find_moves(rules, node, rows.legal)
    loose = loose_cards(search, node, stage.sharp) if stage.lenient else 0
    sources = _sources(rules, node, rows.legal)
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
        piles = signed(rows.legal[source]) & ~(1 << signed(source))
        singles, splits = piles, card != node.base[source]
        if stage.pruned:
            # Pruning: empty columns are all alike, and so are empty cells; the key cannot tell them apart.
            piles = distinct_targets(node, card, piles)
            # Pruning: wherever the card could go now, it could have gone in one move from the parent.
            needless = (card == just_moved) | splits & stage.carries & _split_can_wait(rules, node, source)
            singles = 0 if needless else piles
        if not stage.blurred:
            singles = _unseen(search, seen, node, card, singles)
        if singles:
            split_cost = cost + weights.split * splits
            _offer(search, weights, entries, node, index, split_cost, source, card, 1, singles)
        if stage.carries and splits:
            _offer_runs(search, weights, entries, node, index, cost, source, piles)


@inline
def _split_can_wait(rules: Record, node: Record, source: int) -> bool:
    """Pruning, where runs turn over: whether moving only part of a run can be put off.

    The two runs form one stretch of a suit, whose cards can slide to and fro between the two piles. The
    rest of the tableau can tell how they are shared out only when one of them takes an empty column, or when
    the run's base is bare and meets its other neighbour. Until either is possible, sliding changes nothing
    that a later slide, or carrying the whole run, would not.
    """
    base = signed(node.base[source])
    outside = rules.onto[base] & ~(1 << (base + 1 if node.top[source] > base else max(base - 1, 0)))
    return rules.runs_turn_over & (lanes_in(node.top, outside) == 0)


@inline
def _unseen(search: Record, seen: np.ndarray, node: Record, card: int, piles: int) -> int:
    """Looking a position up by its key costs far less than queueing, making and then dropping it."""
    unseen = 0
    while piles:
        target = byte(lowest_bit(piles))
        piles &= piles - 1
        key = node.key ^ key_change(node, card, node.top[target])
        unseen |= signed(not is_surely_seen(search, seen, key)) << signed(target)
    return unseen


@inline
def _sources(rules: Record, node: Record, legal: np.ndarray) -> int:
    """The piles worth looking at. Leaving out the rest without branches pays where few cards can move."""
    if not rules.runs_turn_over:
        return lanes_in(node.top, ALL_CARDS)
    movable = 0
    for source in range(MAX_PILES):
        movable |= signed(legal[source] != 0) << source
    return movable


@inline
def _offer_runs(
    search: Record,
    weights: Record,
    entries: np.ndarray,
    node: Record,
    index: int,
    cost: int,
    source: int,
    piles: int,
) -> None:
    """Carrying several cards at once adds no new position, but reaches good ones sooner."""
    rules, card, base = search.rules, node.top[source], node.base[source]
    length = run_length(base, card)
    if rules.runs_turn_over:
        if piles:
            _offer(search, weights, entries, node, index, cost, source, base, length, piles)
        return
    columns, cells = empty_columns(node), empty_cells(node)
    for count in range(2, min(length, carry_limit(cells, columns)) + 1):
        card = node.under[card]
        piles = lanes_in(node.top, rules.onto[card] & ALL_CARDS) & rules.column_set
        if (
            card == base
            and node.bed[source] != FLOOR
            and count <= carry_limit(cells, columns & (columns - 1))
        ):
            piles |= columns & -columns
        if piles:
            _offer(
                search,
                weights,
                entries,
                node,
                index,
                cost + weights.split * (card != base),
                source,
                card,
                count,
                piles,
            )


@inline
def _offer(
    search: Record,
    weights: Record,
    entries: np.ndarray,
    node: Record,
    index: int,
    cost: int,
    source: int,
    card: int,
    count: int,
    piles: int,
) -> Record:
    """Queue the moves of `card`, and what lies on it, to each of `piles`. Returns the last entry."""
    rules, beds, wanted = search.rules, search.beds, next_up(node)
    left, bed, base = node.under[card], node.bed[source], node.base[source]
    cost += weights.dig * (beds.cards[bed] & wanted != 0) + weights.reveal * holds(wanted, left)
    cost += weights.follow * (source == node.source) - search.pile_costs[source]
    spaces = bit_count(empty_columns(node) | empty_cells(node)) + (left >= FLOOR)
    if left < FLOOR:
        if card == base:
            base = beds.run_base[left]
            bed = node.under[base]
        cost += pile_cost(search, weights, bed, base, left)
    first, last = (node.top[source], card) if rules.runs_turn_over else (card, node.top[source])
    while True:
        target = byte(lowest_bit(piles))
        piles &= piles - 1
        onto = node.top[target]
        if target == source:
            total = cost + weights.early_up + space_cost(weights, spaces)
        else:
            bed, base = (onto, first) if onto >= FLOOR else (node.bed[target], node.base[target])
            total = cost + pile_cost(search, weights, bed, base, last) - search.pile_costs[target]
            total += weights.bury * (beds.cards[bed] & wanted != 0) + weights.build * builds_in(rules, count)
            total += space_cost(weights, spaces - (onto >= FLOOR))
        entry = push(search.frontier, entries, _ROOT_PRIORITY + (total >> _COST_SHIFT))
        entry.parent, entry.source, entry.target, entry.card, entry.count = index, source, target, card, count
        if piles == 0:
            return entry
