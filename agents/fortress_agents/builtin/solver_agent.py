"""Plays the solver's line: a win, or else the most cards that it found a way to put up."""

from collections.abc import Iterator

import numpy as np

from fortress_agents.protocol import GIVE_UP
from fortress_env.games import Game
from fortress_env.solver import best_lines


class SolverAgent:
    observation = "compact"

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        self._game = game
        self._lines: dict[int, Iterator[int]] = {}

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        listed = episodes.tolist()
        if new := [row for row, episode in enumerate(listed) if episode not in self._lines]:
            for row, line in zip(new, best_lines(observations[new], self._game), strict=True):
                self._lines[listed[row]] = iter(line)
        return np.array([next(self._lines[episode], GIVE_UP) for episode in listed])
