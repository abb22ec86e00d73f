"""Agents that decide on several moves at once, and play them out one card at a time."""

from abc import ABC, abstractmethod

import numpy as np

from fortress_agents.protocol import GIVE_UP
from fortress_env.games import STEP_LIMIT, Game
from fortress_env.moves import after_actions
from fortress_env.position import COMPACT_SIZE, to_compact
from fortress_env.states import Spelled

_UNSEEN = -1  # in place of the position of an episode that has not begun


class PlanningAgent(ABC):
    """A plan holds only while the game goes as foreseen. Shown any other position, the agent begins anew."""

    observation = "compact"

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        self.game, count = game, len(seeds)
        self._foreseen = np.full((count, COMPACT_SIZE), _UNSEEN, np.int8)
        self._plans = np.empty((count, STEP_LIMIT), np.uint8)
        self._lengths, self._played = np.zeros(count, np.int64), np.zeros(count, np.int64)

    @abstractmethod
    def begin(self, compacts: np.ndarray, episodes: np.ndarray) -> Spelled:
        """The first plan of these episodes, from positions that no earlier plan led to."""

    def go_on(self, episodes: np.ndarray) -> None:  # noqa: B027
        """Called when these episodes' plans are played out. Those that it does not `adopt` for give up."""

    def adopt(self, episodes: np.ndarray, plans: Spelled) -> None:
        longest = plans.counts.max(initial=0)
        self._plans[episodes, :longest] = plans.actions[:, :longest]
        self._lengths[episodes], self._played[episodes] = plans.counts, 0

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        shown, episodes = np.asarray(observations), np.asarray(episodes)
        if shown.shape[1:] != (COMPACT_SIZE,):
            shown = to_compact(shown, self.game)
        foreseen = self._foreseen[episodes]
        if not np.array_equal(shown, foreseen) or (foreseen[:, 0] == _UNSEEN).any():
            new = (shown != foreseen).any(axis=1) | (foreseen[:, 0] == _UNSEEN)
            foreseen[new] = to_compact(shown[new], self.game)
            self.adopt(episodes[new], self.begin(foreseen[new], episodes[new]))
        if (idle := self._played[episodes] == self._lengths[episodes]).any():
            self.go_on(episodes[idle])
        played = self._played[episodes]
        ready = played < self._lengths[episodes]
        actions = np.where(ready, self._plans[episodes, played * ready], self.game.concede).astype(np.int64)
        self._played[episodes] = played + ready
        self._foreseen[episodes] = after_actions(foreseen, actions, self.game)
        return np.where(ready, actions, GIVE_UP)
