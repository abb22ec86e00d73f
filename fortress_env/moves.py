"""The default rules as plain functions of positions, for code that needs no episode."""

from collections.abc import Iterable

import numpy as np

from fortress_env.checks import whole_number
from fortress_env.engine.plain_moves import apply_actions, find_masks
from fortress_env.engine.rulebook import rulebook
from fortress_env.errors import IllegalActionError
from fortress_env.games import Game
from fortress_env.position import Position


def card_moves(compacts: np.ndarray, game: Game) -> np.ndarray:
    """For checked compact observations, which actions move a card."""
    masks = np.zeros((len(compacts), game.action_count), np.bool_)
    find_masks(rulebook(game), compacts, masks)
    return masks


def legal_actions(position: Position) -> list[int]:
    moves = np.flatnonzero(card_moves(np.array([position.observation]), position.game)[0]).tolist()
    return moves or [position.game.concede]


def replay_compacts(position: Position, actions: Iterable[int]) -> np.ndarray:
    """The compact observations before and after each action. An illegal one changes nothing."""
    game, listed = position.game, list(actions)
    for action in listed:
        if whole_number(action) is None or not 0 <= action <= game.concede:
            raise IllegalActionError(f"an action is a number from 0 to {game.concede}, not {action!r:.60}")
    compacts = np.tile(position.observation, (len(listed) + 1, 1))
    apply_actions(rulebook(game), compacts[:-1], np.array(listed, np.int64), compacts[1:])
    return compacts


def replay(position: Position, actions: Iterable[int]) -> list[Position]:
    """`position`, then the position after each action. An illegal one changes nothing."""
    return [Position(position.game, compact.tobytes()) for compact in replay_compacts(position, actions)]
