"""Carrying a run of built cards as one choice, and spelling that out in single-card moves."""

import numpy as np

from fortress_env.engine.jit import Record, inline, subroutine
from fortress_env.engine.primitives import bit_count, lowest_bit, signed, stack_record
from fortress_env.engine.records import ALL_CARDS, FLOOR, record
from fortress_env.engine.rules import empty_cells, empty_columns, holds, is_built

# Each split leaves two carries waiting and uses up a spare column.
_new_carries = stack_record(
    record([(name, np.int64, (32,)) for name in ("source", "target", "count", "spare")])
)


@inline
def carry_limit(cells: int, spare_columns: int) -> int:
    """The longest run that can move in order by way of these free piles (two pile sets)."""
    return (bit_count(cells) + 1) << bit_count(spare_columns)


@inline
def run_end(rules: Record, position: Record, source: int, most: int) -> tuple[int, int]:
    """The deepest card of the run on top of `source`, within `most` cards, and the count down to it."""
    card, count = signed(position.top[source]), 1
    while count < most and is_built(rules, position, card):
        card, count = signed(position.under[card]), count + 1
    return card, count


@subroutine
def carried(rules: Record, position: Record, source: int, target: int) -> tuple[int, int]:
    """The deepest card and the number of cards that carrying from `source` takes; 0 cards if none fit."""
    card, onto = signed(position.top[source]), position.top[target]
    if card >= FLOOR:
        return card, 0
    if target >= rules.columns:
        return card, 1 if onto >= FLOOR else 0
    if rules.runs_turn_over:
        return run_end(rules, position, source, FLOOR) if holds(rules.onto[card], onto) else (card, 0)
    most = carry_limit(empty_cells(position), empty_columns(position) & ~(1 << target))
    if onto == FLOOR:
        return run_end(rules, position, source, most)
    for count in range(1, most + 1):
        if holds(rules.onto[card] & ALL_CARDS, onto):
            return card, count
        if not is_built(rules, position, card):
            break
        card = signed(position.under[card])
    return card, 0


@inline
def append_move(rules: Record, moves: Record, source: int, target: int) -> None:
    moves.actions[moves.count] = source * rules.piles + target
    moves.count += 1


@subroutine
def spell_carry(rules: Record, position: Record, source: int, target: int, count: int, moves: Record) -> None:
    """Append the single-card moves that carry `count` cards. The position is left as it is."""
    if rules.runs_turn_over or count <= 1:
        for _ in range(count):
            append_move(rules, moves, source, target)
        return
    cells, todo = empty_cells(position), _new_carries()
    waiting = _queue(todo, 0, source, target, count, empty_columns(position) & ~(1 << target))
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
def _queue(todo: Record, waiting: int, source: int, target: int, count: int, spare: int) -> int:
    todo.source[waiting], todo.target[waiting] = source, target
    todo.count[waiting], todo.spare[waiting] = count, spare
    return waiting + 1


@inline
def _spell_through_singles(
    rules: Record, source: int, target: int, count: int, free: int, moves: Record
) -> None:
    first = moves.count
    for _ in range(count - 1):
        append_move(rules, moves, source, lowest_bit(free))
        free &= free - 1
    append_move(rules, moves, source, target)
    for parked in range(first + count - 2, first - 1, -1):
        append_move(rules, moves, signed(rules.target[moves.actions[parked]]), target)
