"""The default rules as plain functions of positions, for code that needs no episode."""

from collections.abc import Iterable

import numpy as np

from fortress_env.engine.jit import fixed_types
from fortress_env.engine.plain_moves import apply_actions, find_masks
from fortress_env.engine.records import COMPACT_SIZE
from fortress_env.engine.rulebook import rulebook
from fortress_env.errors import FortressError, IllegalActionError
from fortress_env.games import Game
from fortress_env.position import Position

_apply_actions = fixed_types(apply_actions)


def legal_actions(position: Position) -> list[int]:
    game, masks = position.game, np.zeros((1, position.game.action_count), np.bool_)
    find_masks(rulebook(game), np.array([position.observation]), masks)
    return np.flatnonzero(masks[0]).tolist() or [game.concede]


def after_actions(compacts: np.ndarray, actions: np.ndarray, game: Game) -> np.ndarray:
    """For checked compact observations, those after one action each. An illegal one changes nothing."""
    after = np.empty((len(actions), COMPACT_SIZE), np.int8)
    if len(actions):
        game.check_action(actions.min()), game.check_action(actions.max())
        before = np.ascontiguousarray(compacts, np.int8).reshape(after.shape)
        _apply_actions(rulebook(game), before, actions.astype(np.int64), after)
    return after


def replay_compacts(position: Position, actions: Iterable[int]) -> np.ndarray:
    """The compact observations before and after each action. An illegal one changes nothing."""
    game, last = position.game, position.game.concede
    try:
        listed = [a if type(a) is int and 0 <= a <= last else game.check_action(a) for a in actions]
    except FortressError as error:
        raise IllegalActionError(str(error)) from None
    compacts = np.tile(position.observation, (len(listed) + 1, 1))
    _apply_actions(rulebook(game), compacts[:-1], np.array(listed, np.int64), compacts[1:])
    return compacts


def replay(position: Position, actions: Iterable[int]) -> list[Position]:
    """`position`, then the position after each action. An illegal one changes nothing."""
    return [Position(position.game, compact.tobytes()) for compact in replay_compacts(position, actions)]
