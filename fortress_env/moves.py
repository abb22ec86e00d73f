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

_apply_actions, _find_masks = fixed_types(apply_actions), fixed_types(find_masks)


def legal_actions(position: Position) -> list[int]:
    game, masks = position.game, np.zeros((1, position.game.action_count), np.bool_)
    _find_masks(rulebook(game), position.observation[None], masks)
    return masks[0].nonzero()[0].tolist() or [game.concede]


def after_action(position: Position, action: int) -> Position:
    """An illegal one changes nothing."""
    game, both = position.game, np.frombuffer(bytearray(2 * position.compact), np.int8).reshape(2, 1, -1)
    _apply_actions(rulebook(game), both[0], np.array([game.check_action(action)], np.int64), both[1])
    return Position._unchecked(game, both[1].tobytes())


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
    return [
        Position._unchecked(position.game, compact.tobytes())
        for compact in replay_compacts(position, actions)
    ]
