"""Turns whatever a user hands the solver into a game and checked positions."""

from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np

from fortress_env.boards import parse_board
from fortress_env.deals import deal_compacts
from fortress_env.engine.records import COMPACT_SIZE
from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game
from fortress_env.position import Position, to_compact


def read_positions(items: Any, game: Game | str | None) -> tuple[Game, np.ndarray]:
    """Each item is a deal, a board, a `Position`, an observation or an environment in play.

    Positions and environments know their game; for the others it is `game`, by default Fortress.
    """
    if isinstance(items, gymnasium.vector.VectorEnv):
        items = getattr(items.unwrapped, "positions", None)
    if isinstance(items, (str, bytes)) or not isinstance(items, Iterable) or getattr(items, "ndim", 1) == 0:
        raise FortressError(f"expected a list of deals or positions, not {items!r:.60}")
    if isinstance(items, (range, np.ndarray)):
        game = get_game(game or "fortress")
        observed = isinstance(items, np.ndarray) and items.ndim > 1
        return game, to_compact(items, game) if observed else deal_compacts(items, game)
    items = [
        getattr(item.unwrapped, "position", item) if isinstance(item, gymnasium.Env) else item
        for item in items
    ]
    game = get_game(game or next((item.game for item in items if isinstance(item, Position)), "fortress"))
    compacts = np.empty((len(items), COMPACT_SIZE), np.int8)
    deal_rows = []
    for row, item in enumerate(items):
        if (position := _as_position(item, game)) is None:
            deal_rows.append(row)
        else:
            compacts[row] = position.observation
    compacts[deal_rows] = deal_compacts([items[row] for row in deal_rows], game)
    return game, compacts


def _as_position(item: Any, game: Game) -> Position | None:
    if isinstance(item, Position):
        if item.game != game:
            raise FortressError(f"this is a position of {item.game.title}, not of {game.title}")
        return item
    if isinstance(item, str) and len(item.split()) != 1:
        return parse_board(item, game)
    if isinstance(item, np.ndarray) and item.ndim:
        return Position.from_observation(item, game)
    return None
