"""Uniform legal play."""

import numpy as np

from fortress_env.deals import draw_deals
from fortress_env.games import Game


class RandomAgent:
    observation = "compact"

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        self._streams = draw_deals(np.array(seeds, np.uint64))[1]

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        # A stream of deal numbers for each episode serves as its own random source.
        draws, self._streams[episodes] = draw_deals(self._streams[episodes])
        counts = np.count_nonzero(masks, axis=1)
        picks = np.cumsum(counts) - counts + draws % counts
        return np.flatnonzero(masks)[picks] % masks.shape[1]
