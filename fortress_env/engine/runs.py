"""Carrying a run of built cards as one choice, and spelling that out in single-card moves.

Where building goes both ways, a run moves card by card and so turns over. Elsewhere it keeps its order, by
way of free cells and spare columns. The assists, the solver and the agents all ask here what may be carried.
"""

from typing import Any

import numpy as np

from fortress_env.engine.jit import inline, subroutine
from fortress_env.engine.keys import key_change
from fortress_env.engine.primitives import bit_count, lowest_bit, signed, stack_record
from fortress_env.engine.records import ALL_CARDS, CELL, FLOOR, MoveList, Position, Rules, record
from fortress_env.engine.rules import empty_cells, empty_columns, holds, is_built, move, shift
from fortress_env.engine.vectors import lanes_in

type _Carries = Any
# Each split leaves two carries waiting and uses up a spare column.
_new_carries = stack_record(
    record([(name, np.int64, (32,)) for name in ("source", "target", "count", "spare")])
)


@inline
def leader(rules: Rules, top: int, deepest: int) -> int:
    """The card of a run that lands first, and so must fit the target."""
    return top if rules.runs_turn_over else deepest


@inline
def fewest_moves(rules: Rules, count: int) -> int:
    """The fewest single moves that carry a run."""
    return signed(count) if rules.runs_turn_over else 2 * signed(count) - 1


@inline
def spare_columns(rules: Rules, position: Position) -> int:
    """The columns in which part of a run can be parked."""
    return empty_columns(position) & rules.parking


@inline
def carry_limit(cells: int, spares: int) -> int:
    """The longest run that can move in order by way of these free piles (two pile sets)."""
    return (bit_count(cells) + 1) << bit_count(spares)


@inline
def landings(rules: Rules, card: int, count: int, cells: int, spares: int) -> int:
    """The tops of columns that take a run of `count` cards led by `card`: the one rule of what is carried."""
    tops = rules.onto[card] & ~(1 << CELL)
    if rules.runs_turn_over or count <= carry_limit(cells, spares & (spares - 1)):
        return tops
    # An empty target is no longer spare, so a run that needs every spare column must land on a card.
    return tops & ALL_CARDS if count <= carry_limit(cells, spares) else 0


@inline
def run_targets(rules: Rules, position: Position, source: int) -> int:
    """The columns that take some part of the run on `source`, which holds a card."""
    cells, spares = empty_cells(position), spare_columns(rules, position)
    top = card = signed(position.top[source])
    tops, count = landings(rules, top, 1, cells, spares), 1
    while is_built(rules, position, card):
        card, count = signed(position.under[card]), count + 1
        tops |= landings(rules, leader(rules, top, card), count, cells, spares)
    return lanes_in(position.top, tops) & rules.column_set


@subroutine
def carried(rules: Rules, position: Position, source: int, target: int) -> tuple[int, int]:
    """The deepest card and the length of the longest run that `target` takes from `source`; 0 if none."""
    top, onto = signed(position.top[source]), position.top[target]
    if top >= FLOOR:
        return top, 0
    if target >= rules.columns:
        return top, signed(onto == CELL)
    cells, spares = empty_cells(position), spare_columns(rules, position)
    card, count, longest = top, 1, (top, 0)
    while True:
        if holds(landings(rules, leader(rules, top, card), count, cells, spares), onto):
            longest = card, count
            if onto != FLOOR and not rules.runs_turn_over:
                return longest  # no deeper card fits the same one
        if not is_built(rules, position, card):
            return longest
        card, count = signed(position.under[card]), count + 1


@inline
def carry(rules: Rules, position: Position, source: int, target: int, deepest: int, count: int) -> int:
    """Move a run in one go. Returns what to xor into the position's key."""
    if not rules.runs_turn_over:
        change = key_change(position, deepest, position.top[target])
        shift(position, source, target, deepest)
        return change
    change = 0
    for _ in range(count):
        change ^= key_change(position, position.top[source], position.top[target])
        move(position, source, target)
    return change


@inline
def append_move(rules: Rules, moves: MoveList, source: int, target: int) -> None:
    moves.actions[moves.count] = rules.action[source, target]
    moves.count += 1


@subroutine
def spell_carry(
    rules: Rules, position: Position, source: int, target: int, count: int, moves: MoveList
) -> None:
    """Append the single-card moves that carry `count` cards. The position is left as it is."""
    if rules.runs_turn_over or count <= 1:
        for _ in range(count):
            append_move(rules, moves, source, target)
        return
    cells, todo = empty_cells(position), _new_carries()
    waiting = _queue(todo, 0, source, target, count, spare_columns(rules, position) & ~(1 << target))
    while waiting:
        waiting -= 1
        start, end = todo.source[waiting], todo.target[waiting]
        cards, spare = todo.count[waiting], todo.spare[waiting]
        if cards <= bit_count(cells | spare) + 1:
            _spell_through_singles(rules, start, end, cards, cells | spare, moves)
            continue
        # Park the upper part in a spare column, move the rest, then put the upper part back on it.
        parking, others = lowest_bit(spare), spare & (spare - 1)
        parked = cards // 2
        waiting = _queue(todo, waiting, parking, end, parked, others)
        waiting = _queue(todo, waiting, start, end, cards - parked, others)
        waiting = _queue(todo, waiting, start, parking, parked, others)


@inline
def _queue(todo: _Carries, waiting: int, source: int, target: int, count: int, spare: int) -> int:
    todo.source[waiting], todo.target[waiting] = source, target
    todo.count[waiting], todo.spare[waiting] = count, spare
    return waiting + 1


@inline
def _spell_through_singles(
    rules: Rules, source: int, target: int, count: int, free: int, moves: MoveList
) -> None:
    first = moves.count
    for _ in range(count - 1):
        append_move(rules, moves, source, lowest_bit(free))
        free &= free - 1
    append_move(rules, moves, source, target)
    for parked in range(first + count - 2, first - 1, -1):
        append_move(rules, moves, signed(rules.target[moves.actions[parked]]), target)
