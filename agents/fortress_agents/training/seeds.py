"""Which streams of deals a run draws from. All of them lie above the evaluation deals."""

import numpy as np

from fortress_env.deals import deal_compacts, seed_deals
from fortress_env.games import Game
from fortress_env.solver import check_often_winnable, proven_winnable

_FIRST_VALIDATION_SEED = 2**63
_LABEL_STREAMS = 256
_STEPS_BOUND, _STREAMS_BOUND = 2**64, 2**64


def first_stream_seed(seed: int, steps_done: int) -> int:
    """A run's streams count up from this. No other seed, resumption or validation reaches them."""
    return ((seed + 1) * _STEPS_BOUND + steps_done) * _STREAMS_BOUND


def label_seeds(seed: int) -> range:
    """For `labelled_batches`: those of a run that had taken more steps than any can."""
    first = first_stream_seed(seed, _STEPS_BOUND - 1)
    return range(first, first + _LABEL_STREAMS)


def validation_deals(game: Game, count: int) -> np.ndarray:
    """The same winnable deals for every run of a game."""
    check_often_winnable(game)
    found = np.empty(0, np.int64)
    first = _FIRST_VALIDATION_SEED
    while len(found) < count:
        deals = np.array(seed_deals(range(first, first + count)))
        found, first = (
            np.concatenate([found, deals[proven_winnable(deal_compacts(deals, game), game)]]),
            first + count,
        )
    return found[:count]
