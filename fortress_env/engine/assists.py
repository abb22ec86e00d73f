"""The options that make the game easier to learn. Each choice still comes down to legal single moves."""

import numpy as np

from fortress_env.engine.jit import inline, subroutine
from fortress_env.engine.keys import position_key
from fortress_env.engine.primitives import copy_record, lowest_bit, signed
from fortress_env.engine.records import FLOOR, HISTORY, MoveList, Rules, Settings, Slot, Tableau, new_position
from fortress_env.engine.rules import (
    distinct_targets,
    empty_cells,
    empty_columns,
    holds,
    is_built,
    safe_source,
)
from fortress_env.engine.runs import append_move, carried, carry, leader, run_targets, spell_carry
from fortress_env.engine.tableau import play


@subroutine
def play_safe_cards(rules: Rules, tableau: Tableau, moves: MoveList) -> None:
    source = safe_source(rules, tableau)
    while source >= 0:
        play(tableau, source, source)
        append_move(rules, moves, source, source)
        source = safe_source(rules, tableau)


@subroutine
def play_choice(settings: Settings, tableau: Tableau, source: int, target: int, moves: MoveList) -> None:
    """Play an allowed action with all that the assists add to it, and list the single moves made."""
    rules = settings.rules
    count = carried(rules, tableau, source, target)[1] if settings.carry_runs and source != target else 1
    moves.count = 0
    spell_carry(rules, tableau, source, target, count, moves)
    for index in range(moves.count):
        action = moves.actions[index]
        play(tableau, signed(rules.source[action]), signed(rules.target[action]))
    if settings.auto_foundation:
        play_safe_cards(rules, tableau, moves)


@subroutine
def remember(slot: Slot, history: np.ndarray) -> None:
    history[slot.remembered % HISTORY] = position_key(slot)
    slot.remembered += 1


@subroutine
def assist_moves(settings: Settings, slot: Slot, history: np.ndarray) -> bool:
    """Add runs to `slot.legal` and take out equivalent and repeating moves, as set. Says if any is left."""
    left = 0
    for source in range(settings.rules.piles):
        if slot.top[source] < FLOOR:
            slot.legal[source] = _assisted_row(settings, slot, history, source)
            left |= slot.legal[source]
    return left != 0


@inline
def _assisted_row(settings: Settings, slot: Slot, history: np.ndarray, source: int) -> int:
    rules = settings.rules
    piles = row = signed(slot.legal[source])
    if settings.carry_runs and not rules.runs_turn_over and is_built(rules, slot, slot.top[source]):
        piles |= run_targets(rules, slot, source)  # a deeper card may fit where the top one does not
    piles &= ~(1 << source)
    while piles:
        target = lowest_bit(piles)
        piles &= piles - 1
        card, count = signed(slot.top[source]), signed(holds(row, target))
        if settings.carry_runs:
            card, count = carried(rules, slot, source, target)
        row &= ~(1 << target)
        if count == 0 or (settings.mask_equivalent and _is_equivalent(rules, slot, source, target, card)):
            continue
        visits = _visits(rules, slot, history, source, target, card, count) if settings.mask_repeats else 0
        if visits < settings.most_visits:
            row |= 1 << target
    return row


@inline
def _is_equivalent(rules: Rules, slot: Slot, source: int, target: int, card: int) -> bool:
    # Turning a column's only run over into another column is a real move: its top card ends up lowest.
    landing = leader(rules, signed(slot.top[source]), card)
    piles = empty_columns(slot) | empty_cells(slot) | (1 << target)
    return not holds(distinct_targets(slot, landing, piles), target)


@inline
def _visits(
    rules: Rules, slot: Slot, history: np.ndarray, source: int, target: int, card: int, count: int
) -> int:
    after = new_position()
    copy_record(after, slot)
    key = history[(slot.remembered - 1) % HISTORY] ^ carry(rules, after, source, target, card, count)
    visits = 0
    for index in range(min(slot.remembered, HISTORY)):
        visits += history[index] == key
    return visits
