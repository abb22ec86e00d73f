"""Uniform legal play."""

import numpy as np

from fortress_env.deals import next_deals
from fortress_env.engine.dealing import STREAM_STRIDE
from fortress_env.games import Game


class RandomAgent:
    observation = "compact"

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        self._streams = np.array(seeds, np.uint64)

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        # A stream of deal numbers for each episode serves as its own random source.
        self._streams[episodes] += STREAM_STRIDE
        counts = np.count_nonzero(masks, axis=1)
        picks = np.cumsum(counts) - counts + next_deals(self._streams[episodes]) % counts
        return np.flatnonzero(masks)[picks] % masks.shape[1]
