"""Turns whatever a user hands to the solver or to `States.of` into a game and checked positions."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from fortress_env.boards import parse_board
from fortress_env.cards import CARD_COUNT
from fortress_env.deals import NO_NUMBER, check_deal, deal_compacts, microsoft_number
from fortress_env.engine.records import COMPACT_SIZE, FOUNDATION
from fortress_env.errors import BoardError, FortressError
from fortress_env.games import Game, get_game
from fortress_env.position import NEEDS_GAME, PLANES_SHAPE, Position, read_observations
from fortress_env.slots import Slots


class Inputs(NamedTuple):
    game: Game
    compacts: np.ndarray
    deals: Any = NO_NUMBER  # what `info["deal"]` would say: one for all, or one each


def read_positions(items: Any, game: Game | str | None, guess_game: bool = True) -> Inputs:
    """Each item is a deal, a board, a `Position`, an observation, an environment in play or one of `States`.

    The last kinds know their game, as do positions. For deals and boards it is `game`, by default Fortress;
    observations have that default only with `guess_game`.
    """
    game = None if game is None else get_game(game)
    if isinstance(items, (gymnasium.Env, gymnasium.vector.VectorEnv)):
        held = _states_in(items)
        items = held[0] if len(held) == 1 else held
    if isinstance(items, Slots):
        return Inputs(same_game(items.game, game), items.compacts, items.slots["deal"])
    if isinstance(items, Position):
        items = [items]
    items = _from_tensor(items)
    if isinstance(items, (str, bytes, Mapping)) or not isinstance(items, Iterable) or _is_scalar(items):
        raise FortressError(f"expected a list of deals or positions, not {items!r:.60}")
    if not isinstance(items, (range, np.ndarray)):
        items = list(items)
    if _is_one_observation(items):
        items = np.asarray(items)[None]
    if isinstance(items, np.ndarray) and items.ndim > 1:
        return Inputs(*_observed(items, game, guess_game))
    if _are_deal_numbers(items):
        game = game or get_game("fortress")
        compacts = deal_compacts(items, game)
        numbers = (
            np.arange(items.start, items.stop, items.step) if isinstance(items, range) else np.array(items)
        )
        return Inputs(game, compacts, numbers)
    return _read_each([_unwrap(item) for item in items], game, guess_game)


def held_states(items: Any) -> Iterator[tuple[np.ndarray, Any]]:
    """Those of the rows of `read_positions` that are episodes in play, and their `States`."""
    if isinstance(items, (gymnasium.Env, gymnasium.vector.VectorEnv, Slots)):
        items = [items]
    only_numbers = isinstance(items, range) or (isinstance(items, np.ndarray) and items.dtype != object)
    if isinstance(items, Iterable) and not only_numbers:
        first = 0
        for item in items:
            if not isinstance(item, (gymnasium.Env, gymnasium.vector.VectorEnv, Slots)):
                first += 1
                continue
            for states in [item] if isinstance(item, Slots) else _states_in(item):
                yield np.arange(first, first + len(states.slots)), states
                first += len(states.slots)


def _states_in(env: Any) -> list[Any]:
    """The `States` of an environment, of the native batch, or of each member of Gymnasium's own batches."""
    inner = env.unwrapped
    if isinstance(inner, (gymnasium.vector.SyncVectorEnv, gymnasium.vector.AsyncVectorEnv)):
        return list(inner.get_attr("states"))
    if not hasattr(type(inner), "states"):
        raise FortressError(f"{env!r:.60} is not a Fortress environment")
    return [inner.states]


def _read_each(items: list[Any], game: Game | None, guess_game: bool) -> Inputs:
    game = game or next((item.game for item in items if isinstance(item, Position)), None)
    compacts, deals = np.empty((len(items), COMPACT_SIZE), np.int8), np.full(len(items), NO_NUMBER)
    observed = [row for row, item in enumerate(items) if isinstance(item, np.ndarray) and item.ndim]
    for shape in {items[row].shape for row in observed}:
        rows = [row for row in observed if items[row].shape == shape]
        game, compacts[rows] = _observed(np.array([items[row] for row in rows]), game, guess_game)
    game, named = game or get_game("fortress"), {}
    for row, item in enumerate(items):
        if isinstance(item, Position):
            same_game(item.game, game)
            compacts[row] = item.observation
        elif isinstance(item, str) and len(item.split()) != 1:
            compacts[row] = parse_board(item, game).observation
        elif not (isinstance(item, np.ndarray) and item.ndim):
            named[row] = check_deal(item)
    compacts[list(named)] = deal_compacts(list(named.values()), game)
    deals[list(named)] = [microsoft_number(each) for each in named.values()]
    return Inputs(game, compacts, deals)


def _unwrap(item: Any) -> Any:
    if type(item) is int:
        return item
    if isinstance(item, gymnasium.vector.VectorEnv):
        raise FortressError("expected one position, not a batch of environments: give it alone to solve_many")
    if isinstance(item, gymnasium.Env):
        (item,) = _states_in(item)
    if isinstance(item, Slots):
        if len(item.slots) != 1:
            raise FortressError(f"expected one position, not {len(item.slots)} states: see solve_many")
        return item.position(0)
    is_listed = isinstance(item, (list, tuple)) and len(item) in (COMPACT_SIZE, PLANES_SHAPE[0])
    return np.array(item) if is_listed and _is_numbers(item) else _from_tensor(item)


def _observed(observations: np.ndarray, game: Game | None, guess_game: bool) -> tuple[Game, np.ndarray]:
    if game is None and not guess_game:
        raise FortressError(NEEDS_GAME)
    return read_observations(observations, game)


def refuse_won(compacts: np.ndarray) -> None:
    if (compacts[:, ::2] == FOUNDATION).all(axis=1).any():
        raise BoardError("this board is already won, so no episode can start from it")


def same_game(own: Game, asked: Game | None) -> Game:
    if asked is not None and asked != own:
        raise BoardError(f"this is a position of {own.title}, not of {asked.title}")
    return own


def _is_one_observation(items: Any) -> bool:
    """Tells it from 104 deal numbers, which would not put each card in a place of its own."""
    if isinstance(items, np.ndarray) and items.shape == PLANES_SHAPE:
        return True
    if len(items) != COMPACT_SIZE or isinstance(items, range) or not _is_numbers(items) or np.ndim(items) > 1:
        return False
    places = np.reshape(items, (CARD_COUNT, 2))
    down = places[places[:, 0] != FOUNDATION]
    is_small = (places < (FOUNDATION + 1, CARD_COUNT)).all()
    return bool(is_small and len(np.unique(down, axis=0)) == len(down) and (places[:, 1] == 0).any())


def _are_deal_numbers(items: Any) -> bool:
    if isinstance(items, range) or (isinstance(items, np.ndarray) and items.dtype.kind in "iu"):
        return True
    return all(type(item) is int for item in items)


def _is_numbers(items: Any) -> bool:
    try:
        return np.asarray(items).dtype.kind in "biuf"
    except ValueError, TypeError:
        return False


def _is_scalar(items: Any) -> bool:
    return isinstance(items, np.ndarray) and items.ndim == 0


def _from_tensor(value: Any) -> Any:
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value
