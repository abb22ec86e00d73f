"""Reads the options of `reset`: which deal or board each slot starts from."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fortress_env.boards import parse_board
from fortress_env.deals import NO_NUMBER, check_deal, deal_compacts, microsoft_number
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.inputs import refuse_won, same_game
from fortress_env.position import Position

_KEYS = ("deal", "board", "reset_mask", "minari_autoseed")


class Starts(NamedTuple):
    rows: np.ndarray
    compacts: np.ndarray
    deals: list[int]


def read_starts(options: Any, game: Game, where: np.ndarray) -> Starts | None:
    """The positions that `options` names for the slots that `where` marks. Changes nothing."""
    if options is None:
        return None
    if not isinstance(options, Mapping):
        raise FortressError(f"reset options are a dict, not {options!r:.60}")
    for key in options:
        if key not in _KEYS:
            raise FortressError(f"unknown reset option {key!r:.60}: use 'deal' or 'board'")
    if "deal" in options and "board" in options:
        raise FortressError("give reset a 'deal' or a 'board', not both")
    rows = np.flatnonzero(where)
    if "deal" in options:
        deals = [check_deal(each) for each in _for_rows("deal", options["deal"], rows, len(where))]
        return Starts(rows, deal_compacts(deals, game), [microsoft_number(each) for each in deals])
    if "board" in options:
        given = options["board"]
        boards = _for_rows(
            "board", _read_board(given, game) if isinstance(given, str) else given, rows, len(where)
        )
        compacts = np.array([_read_board(board, game).observation for board in boards])
        refuse_won(compacts)
        return Starts(rows, compacts, [NO_NUMBER] * len(rows))
    return None


def is_one_per_slot(value: Any) -> bool:
    return isinstance(value, (list, tuple, range)) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _for_rows(name: str, value: Any, rows: np.ndarray, size: int) -> list[Any]:
    if not is_one_per_slot(value):
        return [value] * len(rows)
    if len(value) != size:
        raise FortressError(f"{name!r} takes one value, or a list of {size}, not a list of {len(value)}")
    return [value[row] for row in rows]


def _read_board(board: Any, game: Game) -> Position:
    position = board if isinstance(board, Position) else parse_board(board, game)
    same_game(position.game, game)
    return position
