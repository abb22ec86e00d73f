"""The loops behind `States`. They give the one step a copy of each slot, and leave the slot as it was."""

import numpy as np

from fortress_env.engine.assists import play_safe_cards
from fortress_env.engine.jit import kernel
from fortress_env.engine.keys import position_key
from fortress_env.engine.primitives import byte, copy_record, lowest_bit, signed
from fortress_env.engine.records import HISTORY, new_move_list, new_tableau
from fortress_env.engine.step import advance, refresh


@kernel
def branch(
    config: np.ndarray,
    slots: np.ndarray,
    histories: np.ndarray,
    parents: np.ndarray,
    actions: np.ndarray,
    children: np.ndarray,
    children_histories: np.ndarray,
    rewards: np.ndarray,
    spelled: np.ndarray,
) -> None:
    """Copy each parent and give it its accepted action, or none for one below 0.

    Each of the children's histories has room for one more position. `spelled` is empty, or gets a list of
    the single-card moves for each child.
    """
    settings, scratch = config[0], new_move_list()
    for row in range(len(parents)):
        parent, child, history, action = parents[row], children[row], children_histories[row], actions[row]
        copy_record(child, slots[parent])
        for index in range(min(child.remembered, HISTORY)):
            history[index] = histories[parent, index]
        rewards[row], scratch.count = 0.0, 0
        if action >= 0:
            rewards[row] = advance(settings, child, history, action, scratch)
            if not (settings.assisted or child.illegal or action == settings.rules.concede):
                scratch.actions[0], scratch.count = action, 1
            refresh(settings, child, history)
        if len(spelled):
            copy_record(spelled[row], scratch)


@kernel
def list_moves(config: np.ndarray, slots: np.ndarray, parents: np.ndarray, actions: np.ndarray) -> int:
    """Count the legal card moves of the episodes in play, and list as many as there is room for."""
    rules, count = config[0].rules, 0
    for row in range(len(slots)):
        slot = slots[row]
        if slot.terminated | slot.truncated:
            continue
        for source in range(byte(rules.piles)):
            targets = signed(slot.legal[source])
            while targets:
                if count < len(parents):
                    parents[count], actions[count] = row, rules.action[source, byte(lowest_bit(targets))]
                targets &= targets - 1
                count += 1
    return count


@kernel
def list_safe_moves(config: np.ndarray, slots: np.ndarray, moves: np.ndarray) -> None:
    tableau = new_tableau()
    for row in range(len(slots)):
        copy_record(tableau, slots[row])
        moves[row].count = 0
        play_safe_cards(config[0].rules, tableau, moves[row])


@kernel
def write_keys(slots: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(slots)):
        out[row] = position_key(slots[row])
