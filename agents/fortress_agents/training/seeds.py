"""Which streams of deals a run draws from. All of them lie above the evaluation deals."""

import numpy as np

from fortress_agents.training.config import MOST_AT_ONCE
from fortress_env.deals import seed_deals
from fortress_env.games import Game
from fortress_env.solver import proven_winnable

_FIRST_VALIDATION_SEED = 2**63
_STEPS_BOUND = 2**64


def first_stream_seed(seed: int, steps_done: int) -> int:
    """Slot i takes this plus i. No other training seed, resumption or validation reaches these seeds."""
    return ((seed + 1) * _STEPS_BOUND + steps_done) * MOST_AT_ONCE


def validation_deals(game: Game, count: int) -> np.ndarray:
    """The same winnable deals for every run of a game."""
    found = np.empty(0, np.int64)
    first = _FIRST_VALIDATION_SEED
    while len(found) < count:
        deals = np.array(seed_deals(range(first, first + count)))
        found, first = np.concatenate([found, deals[proven_winnable(deals, game)]]), first + count
    return found[:count]
