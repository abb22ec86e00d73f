"""The default rules applied to rows of checked compact observations."""

import numpy as np

from fortress_env.engine.jit import kernel
from fortress_env.engine.primitives import copy_bytes, signed
from fortress_env.engine.records import COMPACT_SIZE, new_rows, new_tableau
from fortress_env.engine.rules import find_moves, holds, is_move
from fortress_env.engine.tableau import load, play


@kernel
def find_masks(book: np.ndarray, compacts: np.ndarray, masks: np.ndarray) -> None:
    rules, tableau, rows = book[0], new_tableau(), new_rows()
    for row in range(len(compacts)):
        load(rules, tableau, compacts[row])
        find_moves(rules, tableau, rows.legal)
        for source in range(rules.piles):
            for target in range(rules.piles):
                masks[row, rules.action[source, target]] = holds(signed(rows.legal[source]), target)


@kernel
def apply_actions(book: np.ndarray, before: np.ndarray, actions: np.ndarray, after: np.ndarray) -> None:
    """Rows are done in order, so `after` may be `before` shifted by one, to play a line."""
    rules, tableau = book[0], new_tableau()
    for row in range(len(actions)):
        load(rules, tableau, before[row])
        source, target = signed(rules.source[actions[row]]), signed(rules.target[actions[row]])
        if is_move(rules, tableau, source, target):
            play(tableau, source, target)
        copy_bytes(after, row * COMPACT_SIZE, tableau.place, 0, COMPACT_SIZE)
