"""Makes the position that a move leads to."""

from fortress_env.engine.jit import Record, inline
from fortress_env.engine.keys import key_change, position_key
from fortress_env.engine.primitives import byte, signed
from fortress_env.engine.records import FLOOR, NOWHERE
from fortress_env.engine.rules import move, safe_source, shift
from fortress_env.solver.abstraction import blurred_key, surely_safe_source, swap_cards


@inline
def _find_run(search: Record, node: Record, pile: int) -> None:
    """Note the run on a pile whose top card has not moved in this search."""
    top = node.top[pile]
    if top >= FLOOR:
        node.base[pile], node.bed[pile] = top, NOWHERE
    else:
        node.base[pile] = search.beds.run_base[top]
        node.bed[pile] = node.under[node.base[pile]]


@inline
def make_root(search: Record, stage: Record, node: Record) -> None:
    for pile in range(search.rules.piles):
        _find_run(search, node, pile)
    node.key = position_key(node)
    node.parent = -1
    node.builds = node.count = 0
    node.source = node.target = NOWHERE
    _settle(search, stage, node)


@inline
def _raise(search: Record, node: Record, source: int) -> None:
    card = node.top[source]
    node.key ^= key_change(node, card, NOWHERE)
    move(node, source, source)
    if card == node.base[source]:
        _find_run(search, node, source)


@inline
def _carry(search: Record, node: Record, source: int, target: int, card: int, count: int) -> None:
    if node.top[target] >= FLOOR:
        node.base[target] = node.top[source] if search.rules.runs_turn_over else card
        node.bed[target] = node.top[target]
    if search.rules.runs_turn_over:
        for _ in range(count):
            node.key ^= key_change(node, node.top[source], node.top[target])
            move(node, source, target)
    else:
        node.key ^= key_change(node, card, node.top[target])
        shift(node, source, target, card)
    node.builds += builds_in(search.rules, count)
    if card == node.base[source]:
        _find_run(search, node, source)


@inline
def builds_in(rules: Record, count: int) -> int:
    """The fewest single moves that carry a run."""
    return signed(count) if rules.runs_turn_over else 2 * signed(count) - 1


@inline
def _settle(search: Record, stage: Record, node: Record) -> None:
    # Pruning: a safe card goes up at once. Any line that keeps it down works as well without it.
    while stage.pruned:
        source = (
            surely_safe_source(search, node, stage.sharp)
            if stage.lenient
            else safe_source(search.rules, node)
        )
        if source < 0:
            break
        _raise(search, node, byte(source))
    if stage.blurred:
        node.key = blurred_key(search.rules, node, stage.sharp)


@inline
def make_child(search: Record, stage: Record, node: Record, entry: Record) -> None:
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
