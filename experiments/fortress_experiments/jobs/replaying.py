"""Plays a stored line's actions, to see whether the rest of the line is true."""

from typing import Any, NamedTuple

import numpy as np

from fortress_env.errors import FortressError
from fortress_env.games import STEP_LIMIT
from fortress_env.moves import card_moves, replay_compacts
from fortress_env.position import Position


class Replayed(NamedTuple):
    cards: int
    can_move: bool
    illegal: list[int]  # indices into the actions


def replay_line(start: Position, actions: list[Any]) -> Replayed:
    if len(actions) > STEP_LIMIT:
        raise FortressError(f"an episode has at most {STEP_LIMIT} actions, not {len(actions):,}")
    game, trail = start.game, replay_compacts(start, actions)
    can_move = bool(card_moves(trail[-1:], game).any())
    illegal = np.flatnonzero((trail[1:] == trail[:-1]).all(axis=1)).tolist()
    if not can_move and illegal[-1:] == [len(actions) - 1] and actions[-1] == game.concede:
        illegal.pop()  # the one legal action that moves no card
    return Replayed(Position(game, trail[-1].tobytes()).cards_up, can_move, illegal)
