"""Agents that think in the assisted game and play in the default one.

A *choice* is an action of the environment with all four assists on: it carries a whole run, is followed
by the safe foundation moves, and does not repeat a position.
"""

from abc import abstractmethod
from typing import Any

import numpy as np

from fortress_agents.builtin.planning import PlanningAgent
from fortress_env.games import Game
from fortress_env.notation import describe_action
from fortress_env.options import ALL_ASSISTS
from fortress_env.states import Spelled, States

CHOICES: dict[str, Any] = {"observation": "compact", **ALL_ASSISTS}  # the options of the assisted game


class ChoosingAgent(PlanningAgent):
    most_visits = 1  # to any one position

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        super().reset(game, seeds)
        self._states = self._assisted([0])[np.zeros(len(seeds), np.int64)]  # until each episode begins

    @abstractmethod
    def choose(self, states: States, episodes: np.ndarray) -> np.ndarray:
        """A legal choice for each of these states, all of which have one that moves a card."""

    def begin(self, compacts: np.ndarray, episodes: np.ndarray) -> Spelled:
        self._states[episodes] = self._assisted(compacts)
        return States.of(compacts, self.game).safe_moves()

    def go_on(self, episodes: np.ndarray) -> None:
        states = self._states[episodes]
        if not (can_move := ~states.masks[:, self.game.concede]).all():
            states, episodes = states[can_move], episodes[can_move]
        if len(episodes):
            self._states[episodes], moves = states.spell(self.choose(states, episodes))
            self.adopt(episodes, moves)

    def _assisted(self, starts: Any) -> States:
        return States.of(starts, self.game, None, most_visits=self.most_visits, **CHOICES)


def earlier_visits(states: States) -> np.ndarray:
    """For each state and choice, how often the episode has been where that choice leads."""
    parents, choices, children = states.expand()
    visits = np.zeros((len(states), states.game.action_count))
    visits[parents, choices] = children.visits - 1
    return visits


def describe_choice(state: States, choice: int) -> str:
    """One state's choice in words, with the length of the run that it carries."""
    game, position = state.game, state.position(0)
    source, target = game.split(choice)
    if source in (target, game.piles):
        return describe_action(position, choice)
    carried = States.of([position], carry_runs=True).step([choice])[0].position(0)
    return describe_action(position, choice, len(position.piles[source]) - len(carried.piles[source]))
