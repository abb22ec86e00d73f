"""The loops that the single and the batched environment call, around the one step."""

from typing import Any

import numpy as np

from fortress_env.engine.dealing import DECKS_AT_ONCE, STREAM_STRIDE, lay_out, new_decks, shuffle, stream_deal
from fortress_env.engine.jit import inline, kernel, subroutine
from fortress_env.engine.observe import write_mask, write_masks, write_observation, write_observations
from fortress_env.engine.primitives import bit_count, prefetch, signed, stack_record
from fortress_env.engine.records import (
    ILLEGAL_RAISES,
    SLOT,
    Settings,
    new_move_list,
    record,
)
from fortress_env.engine.rules import is_won
from fortress_env.engine.step import ACCEPTED, EPISODE_OVER, advance, begin, refresh, refusal_of
from fortress_env.engine.tableau import load

# The rows of a batch's `flags` and `numbers`.
TERMINATED, TRUNCATED, WAS_ILLEGAL, SUCCESS, FLAG_COUNT = range(5)
DEAL, CARDS, NUMBER_COUNT = range(3)

# What `step_slots` does with a slot, given in place of an action.
KEEP, DEAL_NEXT = -1, -2

_TILE = 1024  # slots that stay in the cache through all the passes
# More slots than this outgrow the cache. They go in small tiles, whose memory is fetched a little ahead.
_MOST_CACHED, _SMALL_TILE = 8192, 144
_LINE, _SLOT_BYTES = 64, SLOT.itemsize
_OUTPUT_BYTES = 2 * _LINE  # fetched for each move: with the deals between, about what a compact row has
_new_queues = stack_record(
    record([("to_deal", np.int64), *((name, np.uint32, (_TILE + 1,)) for name in ("playing", "dealing"))])
)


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
        shuffle(settings.rules, decks, size)
        for deck in range(size):
            row = rows[first + deck]
            slots[row].deal = decks.numbers[deck]
            slots[row].stream += STREAM_STRIDE
            lay_out(settings.rules, slots[row], decks, deck)
            begin(settings, slots[row], histories[row], new_move_list())


@kernel
def accept_actions(
    config: np.ndarray, slots: np.ndarray, actions: np.ndarray, autoreset: bool, marks: bool
) -> tuple[int, int]:
    """Check a whole batch before any of it is played: the first refused slot, and why.

    With `autoreset`, the action of a finished slot is replaced by `DEAL_NEXT` without being looked at.
    That is sure only with `marks`: `step_slots` needs none, so the slots may not have to be read at all.
    """
    if autoreset and not marks and config[0].on_illegal != ILLEGAL_RAISES:
        largest = np.uint64(0)
        for row in range(len(slots)):
            largest = max(largest, np.uint64(actions[row]))
        if largest <= config[0].rules.concede:
            return 0, ACCEPTED
    for row in range(len(slots)):
        refusal = refusal_of(config[0], slots[row], actions[row])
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
    """Give slots `first` to `stop` their accepted actions, `KEEP` or `DEAL_NEXT`, and report on each.

    A finished slot takes any action for `DEAL_NEXT`.
    """
    settings, queues, is_large = config[0], _new_queues(), stop - first > _MOST_CACHED
    size = _SMALL_TILE if is_large else _TILE
    # Each pass is a function, so that it keeps what it needs in registers.
    for start in range(first, stop, size):
        tile = slice(start, min(start + size, stop))
        own, memories = slots[tile], histories[tile]
        _advance_all(
            settings,
            own,
            memories,
            actions[tile],
            rewards[tile],
            queues,
            is_large,
            observations[tile],
            masks[tile],
        )
        _deal_next(settings, own, memories, queues.dealing, queues.to_deal)
        _refresh_all(settings, own, memories, is_large)
        write_observations(own, settings.planes, observations[tile])
        write_masks(own, settings.rules.piles, masks[tile])
        _report_all(own, np.uint32(start), flags, numbers)


@inline
def _fetch(array: np.ndarray, index: int, size: int) -> None:
    for line in range(0, size, _LINE):
        prefetch(array, signed(index) * size + line)


@subroutine
def _advance_all(
    settings: Settings,
    slots: np.ndarray,
    histories: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    queues: Any,
    is_large: bool,
    observations: np.ndarray,
    masks: np.ndarray,
) -> None:
    # Sorted into two queues without a branch, as no predictor can tell which slots have finished.
    playing = dealing = 0
    for row in range(len(slots)):
        action, is_over = actions[row], slots[row].terminated | slots[row].truncated
        queues.playing[np.uint32(playing)] = (action << 16) | row
        queues.dealing[np.uint32(dealing)] = row
        playing += (action >= 0) & ~is_over
        dealing += (action == DEAL_NEXT) | ((action >= 0) & is_over)
        rewards[row] = 0
    queues.to_deal, upcoming = dealing, queues.playing[0]
    for index in range(np.uint32(playing)):
        # Read a turn ahead, since a read may have to wait until the addresses of earlier writes are known.
        entry, upcoming = upcoming, queues.playing[index + np.uint32(1)]
        own, action = np.uint16(entry), signed(entry >> 16)
        if is_large:
            _fetch(observations, index, _OUTPUT_BYTES)
            _fetch(masks, index, _OUTPUT_BYTES)
        rewards[own] = advance(settings, slots[own], histories[own], action, new_move_list())


@subroutine
def _refresh_all(settings: Settings, slots: np.ndarray, histories: np.ndarray, is_large: bool) -> None:
    """Not along with the moves: reading the tops as one vector stalls just after one has been written."""
    for row in range(len(slots)):
        if is_large:
            _fetch(slots, len(slots) + row, _SLOT_BYTES)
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
    refusal = ACCEPTED if command else refusal_of(settings, slot, action)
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
