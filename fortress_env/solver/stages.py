"""The order in which searches are tried on a position, from quick and narrow to slow and complete."""

import functools
import json
from collections.abc import Mapping
from importlib import resources

import numpy as np

from fortress_env.engine.records import ACES
from fortress_env.games import Game
from fortress_env.solver.pruning import sound_switches
from fortress_env.solver.structures import STAGE

Weights = Mapping[str, int]
UNLIMITED = 2**62


@functools.cache
def tuned_weights(game: Game, aim: str) -> Weights:
    """Move ordering for finding any win soon (`fast`), or a win with few moves (`short`)."""
    stored = json.loads(resources.files(__package__).joinpath("weights.json").read_text())
    return stored[game.building.name][aim]


def stage(
    game: Game,
    weights: Weights,
    limit: int = UNLIMITED,
    *,
    carries: bool = False,
    abstract: bool = False,
    relaxed: bool = False,
    concrete_ranks: int = 0,
    wins_only: bool = False,
    pruning: int | None = None,
) -> np.ndarray:
    """One search. `pruning` picks among the switches that are sound in the game; by default, all."""
    made, switches = np.zeros(1, STAGE), sound_switches(game) & (-1 if pruning is None else pruning)
    for name, weight in weights.items():
        made["weights"][name] = weight
    made["limit"], made["concrete"], made["pruning"] = limit, ACES * (2**concrete_ranks - 1), switches
    made["carries"], made["abstract"], made["relaxed"] = carries, abstract or relaxed, relaxed
    made["wins_only"] = wins_only
    return made


def brief_stage(game: Game, weights: Weights, limit: int) -> np.ndarray:
    """The quickest way to a win."""
    return stage(game, weights, limit, carries=True, abstract=game.building.has_alike_cards)


def _in_order(*stages: np.ndarray) -> np.ndarray:
    return np.array([each[0] for each in stages], STAGE)


@functools.cache
def verdict_stages(game: Game, wins_only: bool) -> np.ndarray:
    fast, short = tuned_weights(game, "fast"), tuned_weights(game, "short")
    if not game.building.has_alike_cards:
        # Looking for gridlock pays where few cards can move, and an empty column is rare.
        whole = functools.partial(stage, carries=True, wins_only=game.building.goes_both_ways and wins_only)
        # The second is for a roomy board, on which the first may only wander.
        return _in_order(whole(game, fast, 50_000), whole(game, short, 50_000), whole(game, fast))
    return _in_order(
        stage(game, fast, 2_000, carries=True, abstract=True),
        # Another ordering is seldom stuck in the same place.
        stage(game, short, 4_000, carries=True, abstract=True),
        stage(game, fast, 1_000_000, relaxed=True),
        stage(game, fast, 500_000, carries=True, abstract=True),
        stage(game, fast, 1_000_000, relaxed=True, concrete_ranks=4),
        stage(game, short, 1_000_000, carries=True, abstract=True, concrete_ranks=5),
        stage(game, fast, 2_000_000, relaxed=True, concrete_ranks=7),
        stage(game, fast),
    )


@functools.cache
def short_stages(game: Game) -> np.ndarray:
    """A brief try for a shorter win, once a position is known to have one."""
    return brief_stage(game, tuned_weights(game, "short"), 20_000)


@functools.cache
def exhaustive_stages(game: Game) -> np.ndarray:
    """The plain search, which on a lost position visits everything."""
    return stage(game, tuned_weights(game, "fast"), carries=not game.building.has_alike_cards)


@functools.cache
def far_line_stages(game: Game) -> np.ndarray:
    """A brief try for a line that gets many cards up; complete unless some cards are alike."""
    if not game.building.has_alike_cards:
        return exhaustive_stages(game)
    return brief_stage(game, tuned_weights(game, "fast"), 50_000)
