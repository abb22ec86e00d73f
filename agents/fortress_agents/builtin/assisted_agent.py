"""Lets an agent that declares `assists` play in the default environment, card by card."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fortress_agents.builtin.choosing import ChoosingAgent
from fortress_agents.protocol import GIVE_UP, Agent, Candidate, checked_actions
from fortress_env.checks import whole_number
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.options import ASSISTS, Options
from fortress_env.states import Spelled, States

_OPTIONS = (*ASSISTS, "most_visits")


def read_assists(agent: Any) -> dict[str, Any]:
    """Empty if the agent plays in the default environment."""
    if (assists := getattr(agent, "assists", None)) is None:
        return {}
    if not isinstance(assists, Mapping) or not all(name in _OPTIONS for name in assists):
        raise FortressError(f"assists is a dict of some of {', '.join(_OPTIONS)}, not {assists!r:.100}")
    return {} if Options(**assists) == Options() else dict(assists)


def in_default_game(agent: Agent) -> Agent:
    return AssistedAgent(agent, assists) if (assists := read_assists(agent)) else agent


class AssistedAgent(ChoosingAgent):
    """Asks `chooser` once for each step of the assisted environment, and spells its answer out."""

    def __init__(self, chooser: Any, assists: Mapping[str, Any]) -> None:
        self.chooser, self._options = chooser, {"observation": "compact", **assists}
        self._last: tuple[States, list[int], np.ndarray] | None = None

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        if hasattr(self.chooser, "reset"):
            self.chooser.reset(game, seeds)
        super().reset(game, seeds)

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        self._last = None
        return super().act(observations, masks, episodes)

    def choose(self, states: States, episodes: np.ndarray) -> np.ndarray:
        seen = states.observe(getattr(self.chooser, "observation", "planes"))
        choices = checked_actions(
            self.chooser.act(seen, states.masks, episodes.copy()), len(states), self.game
        )
        self._last = states, episodes.tolist(), choices
        return choices

    def make(self, states: States, episodes: np.ndarray, choices: np.ndarray) -> None:
        """An illegal choice is played as conceding, which is illegal too, since a card can move."""
        after, (actions, counts) = states.spell(choices)
        actions[after.illegal, 0], counts[after.illegal] = self.game.concede, 1
        self._states[episodes] = after
        self.adopt(episodes, Spelled(actions, counts))

    def explain(self, episode: int) -> list[Candidate] | None:
        """What the chooser says of the choice that it has just made, with its actions in words."""
        if self._last is None or episode not in self._last[1] or not hasattr(self.chooser, "explain"):
            return None
        states, episodes, choices = self._last
        row = episodes.index(episode)
        taken = None if choices[row] == GIVE_UP else states.describe_action(row, choices[row])

        def candidate(move: Any, share: float) -> Candidate:
            is_action = whole_number(move) in range(self.game.action_count)
            words = states.describe_action(row, move) if is_action else str(move)
            return Candidate(words, share, words == taken)

        said = self.chooser.explain(episode) or ()
        return [each if isinstance(each, Candidate) else candidate(*each) for each in said]
