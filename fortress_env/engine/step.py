"""The one step of an episode."""

import numpy as np

from fortress_env.engine.assists import assist_moves, play_choice, play_safe_cards, remember
from fortress_env.engine.jit import inline, subroutine
from fortress_env.engine.primitives import bit_count, byte, signed
from fortress_env.engine.records import (
    ILLEGAL_ENDS,
    ILLEGAL_RAISES,
    MoveList,
    Rules,
    Settings,
    Slot,
)
from fortress_env.engine.rules import find_moves, holds, is_won
from fortress_env.engine.tableau import play

ACCEPTED, EPISODE_OVER, OUTSIDE_SPACE, ILLEGAL = range(4)


@inline
def refresh(settings: Settings, slot: Slot, history: np.ndarray) -> None:
    """Work out the mask after `begin` or `advance`, and end an episode in which no card can move."""
    can_move = find_moves(settings.rules, slot, slot.legal)
    if settings.assisted:
        can_move = assist_moves(settings, slot, history)
    slot.legal[byte(settings.rules.piles)] = (not can_move) | settings.concede_always
    slot.terminated |= (not can_move) & (slot.steps > 0)
    slot.stale = False


@subroutine
def begin(settings: Settings, slot: Slot, history: np.ndarray, moves: MoveList) -> None:
    """Start an episode from the cards as they lie. `moves` gets those that the assists play at once."""
    slot.steps = slot.remembered = moves.count = 0
    slot.last_action = -1
    slot.illegal = slot.terminated = slot.truncated = False
    slot.stale = True
    if settings.auto_foundation:
        play_safe_cards(settings.rules, slot, moves)
    if settings.mask_repeats:
        remember(slot, history)


@inline
def is_legal(rules: Rules, slot: Slot, action: int) -> bool:
    return holds(signed(slot.legal[rules.source[action]]), rules.target[action])


@inline
def refusal_of(settings: Settings, slot: Slot, action: int) -> int:
    if slot.terminated | slot.truncated:
        return EPISODE_OVER
    if not 0 <= action <= settings.rules.concede:
        return OUTSIDE_SPACE
    if settings.on_illegal == ILLEGAL_RAISES and not is_legal(settings.rules, slot, action):
        return ILLEGAL
    return ACCEPTED


@inline
def advance(settings: Settings, slot: Slot, history: np.ndarray, action: int, moves: MoveList) -> float:
    """Take one accepted action and return its reward. With assists, `moves` gets the single moves made."""
    rules = settings.rules
    source, target = signed(rules.source[byte(action)]), signed(rules.target[byte(action)])
    slot.illegal = not is_legal(rules, slot, byte(action))
    slot.steps += 1
    slot.truncated = slot.steps >= settings.step_limit
    slot.stale = True
    if slot.illegal:
        slot.terminated = settings.on_illegal == ILLEGAL_ENDS
        return 0.0
    home_before = slot.home
    slot.last_action = action
    if source == rules.piles:
        slot.terminated = True
    elif settings.assisted:
        _play_assisted(settings, slot, history, source, target, moves)
    else:
        play(slot, source, target)
    return settings.card_reward * bit_count(slot.home ^ home_before) + settings.win_reward * is_won(slot)


@subroutine
def _play_assisted(
    settings: Settings, slot: Slot, history: np.ndarray, source: int, target: int, moves: MoveList
) -> None:
    home_before = slot.home
    play_choice(settings, slot, source, target, moves)
    if settings.mask_repeats:
        if slot.home != home_before:
            slot.remembered = 0  # no card comes back down, so no earlier position can recur
        remember(slot, history)
