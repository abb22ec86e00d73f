"""The one step of an episode, and the loops that the single and the batched environment call."""

from typing import Any

import numpy as np

from fortress_env.engine.assists import assist_moves, play_choice, play_safe_cards, remember
from fortress_env.engine.dealing import DECKS_AT_ONCE, STREAM_STRIDE, lay_out, new_decks, shuffle, stream_deal
from fortress_env.engine.jit import inline, kernel, subroutine
from fortress_env.engine.observe import write_mask, write_masks, write_observation, write_observations
from fortress_env.engine.primitives import bit_count, byte, signed, stack_record
from fortress_env.engine.records import (
    ILLEGAL_ENDS,
    ILLEGAL_RAISES,
    MoveList,
    Rules,
    Settings,
    Slot,
    new_move_list,
    record,
)
from fortress_env.engine.rules import find_moves, holds, is_won
from fortress_env.engine.tableau import load, play

ACCEPTED, EPISODE_OVER, OUTSIDE_SPACE, ILLEGAL = range(4)

# The rows of a batch's `flags` and `numbers`.
TERMINATED, TRUNCATED, WAS_ILLEGAL, SUCCESS, FLAG_COUNT = range(5)
DEAL, CARDS, NUMBER_COUNT = range(3)

# What `step_slots` does with a slot, given in place of an action.
KEEP, DEAL_NEXT = -1, -2

_TILE = 1024  # slots that stay in the cache through all the passes
_new_queues = stack_record(
    record([("to_deal", np.int64), *((name, np.uint32, (_TILE + 1,)) for name in ("playing", "dealing"))])
)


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


@subroutine
def _deal_next(
    settings: Settings, slots: np.ndarray, histories: np.ndarray, rows: np.ndarray, count: int
) -> None:
    """Give the first `count` of `rows` the next deals of their streams."""
    decks = new_decks()
    for first in range(0, count, DECKS_AT_ONCE):
        size = min(DECKS_AT_ONCE, count - first)
        for deck in range(size):
            decks.numbers[deck] = stream_deal(slots[rows[first + deck]].stream)
        shuffle(decks, size)
        for deck in range(size):
            row = rows[first + deck]
            slots[row].deal = decks.numbers[deck]
            slots[row].stream += STREAM_STRIDE
            lay_out(settings.rules, slots[row], decks, deck)
            begin(settings, slots[row], histories[row], new_move_list())


@inline
def is_legal(rules: Rules, slot: Slot, action: int) -> bool:
    return holds(signed(slot.legal[rules.source[action]]), rules.target[action])


@inline
def _refusal(settings: Settings, slot: Slot, action: int) -> int:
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


@kernel
def accept_actions(
    config: np.ndarray, slots: np.ndarray, actions: np.ndarray, autoreset: bool
) -> tuple[int, int]:
    """Check a whole batch before any of it is played: the first refused slot, and why.

    With `autoreset`, the action of a finished slot is replaced by `DEAL_NEXT` without being looked at.
    """
    for row in range(len(slots)):
        refusal = _refusal(config[0], slots[row], actions[row])
        restarts = autoreset & (refusal == EPISODE_OVER)
        if (refusal != ACCEPTED) & ~restarts:
            return row, refusal
        actions[row] = DEAL_NEXT if restarts else actions[row]
    return 0, ACCEPTED


@kernel
def step_slots(
    config: np.ndarray,
    slots: np.ndarray,
    histories: np.ndarray,
    actions: np.ndarray,
    first: int,
    stop: int,
    observations: np.ndarray,
    masks: np.ndarray,
    rewards: np.ndarray,
    flags: np.ndarray,
    numbers: np.ndarray,
) -> None:
    """Give slots `first` to `stop` their accepted actions, `KEEP` or `DEAL_NEXT`, and report on each."""
    settings, queues = config[0], _new_queues()
    # Each pass is a function, so that it keeps what it needs in registers.
    for start in range(first, stop, _TILE):
        tile = slice(start, min(start + _TILE, stop))
        own, memories = slots[tile], histories[tile]
        _advance_all(settings, own, memories, actions[tile], rewards[tile], queues)
        _deal_next(settings, own, memories, queues.dealing, queues.to_deal)
        _refresh_all(settings, own, memories)
        write_observations(own, settings.planes, observations[tile])
        write_masks(own, settings.rules.piles, masks[tile])
        _report_all(own, np.uint32(start), flags, numbers)


@subroutine
def _advance_all(
    settings: Settings,
    slots: np.ndarray,
    histories: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    queues: Any,
) -> None:
    # Sorted into two queues without a branch, as no predictor can tell which slots have finished.
    playing = dealing = 0
    for row in range(len(slots)):
        action = actions[row]
        queues.playing[np.uint32(playing)] = (action << 16) | row
        queues.dealing[np.uint32(dealing)] = row
        playing += action >= 0
        dealing += action == DEAL_NEXT
        rewards[row] = 0
    queues.to_deal, upcoming = dealing, queues.playing[0]
    for index in range(np.uint32(playing)):
        # Read a turn ahead, since a read may have to wait until the addresses of earlier writes are known.
        entry, upcoming = upcoming, queues.playing[index + np.uint32(1)]
        own, action = np.uint16(entry), signed(entry >> 16)
        rewards[own] = advance(settings, slots[own], histories[own], action, new_move_list())


@subroutine
def _refresh_all(settings: Settings, slots: np.ndarray, histories: np.ndarray) -> None:
    """Not along with the moves: reading the tops as one vector stalls just after one has been written."""
    for row in range(len(slots)):
        if slots[row].stale:
            refresh(settings, slots[row], histories[row])


@subroutine
def _report_all(slots: np.ndarray, first: np.uint32, flags: np.ndarray, numbers: np.ndarray) -> None:
    for index in range(np.uint32(len(slots))):
        slot, row = slots[index], np.uint64(first + index)
        ending, home, deal = (
            (slot.terminated, slot.truncated, slot.illegal, is_won(slot)),
            slot.home,
            slot.deal,
        )
        flags[TERMINATED, row], flags[TRUNCATED, row], flags[WAS_ILLEGAL, row], flags[SUCCESS, row] = ending
        numbers[DEAL, row], numbers[CARDS, row] = deal, bit_count(home)


@kernel
def step_one(
    config: np.ndarray,
    slots: np.ndarray,
    histories: np.ndarray,
    action: int,
    command: bool,
    observation: np.ndarray,
    mask: np.ndarray,
) -> tuple[int, float, bool, bool, int, int]:
    """Check, step and report on a lone slot. With `command`, the action is `KEEP` or `DEAL_NEXT`."""
    settings, slot = config[0], slots[0]
    refusal = ACCEPTED if command else _refusal(settings, slot, action)
    reward = 0.0
    if command and action == DEAL_NEXT:
        queues = _new_queues()
        queues.dealing[0] = 0
        _deal_next(settings, slots, histories, queues.dealing, 1)
    elif not command and refusal == ACCEPTED:
        reward = advance(settings, slot, histories[0], action, new_move_list())
    if slot.stale:
        refresh(settings, slot, histories[0])
    write_observation(slot, settings.planes, observation, 0)
    write_mask(settings.rules.piles, slot, mask, 0)
    return refusal, reward, slot.terminated, slot.illegal, slot.deal, bit_count(slot.home)


@kernel
def start_slots(
    config: np.ndarray, slots: np.ndarray, histories: np.ndarray, rows: np.ndarray, compacts: np.ndarray
) -> None:
    """Begin episodes from checked positions."""
    for index in range(len(rows)):
        slot = slots[rows[index]]
        load(config[0].rules, slot, compacts[index])
        begin(config[0], slot, histories[rows[index]], new_move_list())
        refresh(config[0], slot, histories[rows[index]])
