"""The order in which searches are tried on a position, from quick and narrow to slow and complete."""

import functools
import json
from collections.abc import Mapping
from importlib import resources

import numpy as np

from fortress_env.cards import CARD_COUNT
from fortress_env.engine.records import ACES
from fortress_env.engine.rulebook import rulebook
from fortress_env.games import Game
from fortress_env.solver.structures import STAGE

Weights = Mapping[str, int]
UNLIMITED = 2**62


@functools.cache
def tuned_weights(game: Game, aim: str) -> Weights:
    """Move ordering for finding any win soon (`fast`), or a win with few moves (`short`)."""
    return json.loads(resources.files(__package__).joinpath("weights.json").read_text())[game.building.name][
        aim
    ]


def stage(
    weights: Weights,
    limit: int = UNLIMITED,
    *,
    carries: bool = False,
    blurred: bool = False,
    lenient: bool = False,
    sharp_ranks: int = 0,
    pruned: bool = True,
) -> np.ndarray:
    made = np.zeros(1, STAGE)
    for name, weight in weights.items():
        made["weights"][name] = weight
    made["limit"], made["sharp"], made["pruned"] = limit, ACES * (2**sharp_ranks - 1), pruned
    made["carries"], made["blurred"], made["lenient"] = carries, blurred or lenient, lenient
    return made


def can_blur(game: Game) -> bool:
    return len(set(rulebook(game)["kind"][0, :CARD_COUNT])) < CARD_COUNT


def _in_order(*stages: np.ndarray) -> np.ndarray:
    return np.array([each[0] for each in stages], STAGE)


@functools.cache
def verdict_stages(game: Game) -> np.ndarray:
    fast, short = tuned_weights(game, "fast"), tuned_weights(game, "short")
    if not can_blur(game):
        return stage(fast, carries=True)
    return _in_order(
        stage(fast, 2_000, carries=True, blurred=True),
        stage(short, 4_000, carries=True, blurred=True),  # another ordering is seldom stuck in the same place
        stage(fast, 1_000_000, lenient=True),
        stage(fast, 500_000, carries=True, blurred=True),
        stage(fast, 1_000_000, lenient=True, sharp_ranks=4),
        stage(short, 1_000_000, carries=True, blurred=True, sharp_ranks=5),
        stage(fast, 2_000_000, lenient=True, sharp_ranks=7),
        stage(fast),
    )


@functools.cache
def short_stages(game: Game) -> np.ndarray:
    """A brief try for a shorter win, once a position is known to have one."""
    return stage(tuned_weights(game, "short"), 20_000, carries=True, blurred=can_blur(game))


@functools.cache
def exhaustive_stages(game: Game) -> np.ndarray:
    """The plain search, which on a lost position visits everything."""
    return stage(tuned_weights(game, "fast"), carries=not can_blur(game))


@functools.cache
def far_line_stages(game: Game) -> np.ndarray:
    """A brief try for a line that gets many cards up; complete unless the game can be blurred."""
    if not can_blur(game):
        return exhaustive_stages(game)
    return stage(tuned_weights(game, "fast"), 50_000, carries=True, blurred=True)
