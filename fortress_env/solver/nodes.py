"""Makes the position that a move leads to."""

from fortress_env.engine.jit import inline
from fortress_env.engine.keys import key_change, position_key
from fortress_env.engine.primitives import byte
from fortress_env.engine.records import FLOOR, NOWHERE
from fortress_env.engine.rules import move
from fortress_env.engine.runs import carry, fewest_moves, leader
from fortress_env.solver.abstraction import abstract_key, swap_cards
from fortress_env.solver.pruning import forced_source
from fortress_env.solver.structures import Entry, Node, Search, Stage


@inline
def _find_run(search: Search, node: Node, pile: int) -> None:
    """Note the run on a pile whose top card has not moved in this search."""
    top = node.top[pile]
    if top >= FLOOR:
        node.base[pile], node.support[pile] = top, NOWHERE
    else:
        node.base[pile] = search.supports.run_base[top]
        node.support[pile] = node.under[node.base[pile]]


@inline
def make_root(search: Search, stage: Stage, node: Node) -> None:
    for pile in range(search.rules.piles):
        _find_run(search, node, pile)
    node.key = position_key(node)
    node.parent = -1
    node.builds = node.count = 0
    node.source = node.target = NOWHERE
    _settle(search, stage, node)


@inline
def _raise(search: Search, node: Node, source: int) -> None:
    card = node.top[source]
    node.key ^= key_change(node, card, NOWHERE)
    move(node, source, source)
    if card == node.base[source]:
        _find_run(search, node, source)


@inline
def _carry(search: Search, node: Node, source: int, target: int, card: int, count: int) -> None:
    if node.top[target] >= FLOOR:
        node.base[target] = leader(search.rules, node.top[source], card)
        node.support[target] = node.top[target]
    node.key ^= carry(search.rules, node, source, target, card, count)
    node.builds += fewest_moves(search.rules, count)
    if card == node.base[source]:
        _find_run(search, node, source)


@inline
def _settle(search: Search, stage: Stage, node: Node) -> None:
    while True:
        source = forced_source(search, stage, node)
        if source < 0:
            break
        _raise(search, node, byte(source))
    if stage.abstract:
        node.key = abstract_key(search.rules, node, stage.concrete)


@inline
def make_child(search: Search, stage: Stage, node: Node, entry: Entry) -> None:
    """Turn a copy of the entry's parent into the position after its move."""
    node.parent, node.source, node.target = entry.parent, entry.source, entry.target
    node.card, node.count = entry.card, entry.count
    if entry.source == entry.target:
        if entry.card != node.top[entry.source]:
            swap_cards(node, entry.card, node.top[entry.source])
        _raise(search, node, entry.source)
    else:
        _carry(search, node, entry.source, entry.target, entry.card, entry.count)
    _settle(search, stage, node)
