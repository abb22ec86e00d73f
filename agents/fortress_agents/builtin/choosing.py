"""Agents that think in the assisted game and play in the default one.

A *choice* is an action of the environment with all four assists on: it carries a whole run, is followed
by the safe foundation moves, and does not repeat a position.
"""

import functools
from abc import abstractmethod
from typing import Any

import numpy as np

from fortress_agents.builtin.planning import PlanningAgent
from fortress_agents.protocol import GIVE_UP
from fortress_env.cards import CARD_COUNT
from fortress_env.games import Building, Game
from fortress_env.options import ALL_ASSISTS
from fortress_env.states import Spelled, States

CHOICES: dict[str, Any] = {"observation": "compact", **ALL_ASSISTS}  # the options of the assisted game
# How networks play. Refusing every repeat would leave no way back from a harmless move into a corner.
MOST_VISITS = 3
REVISIT_COST = 4.0  # in logits, for each earlier visit


class ChoosingAgent(PlanningAgent):
    most_visits = 1  # to any one position
    _options = CHOICES

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        super().reset(game, seeds)
        self._states = self._assisted([0])[np.zeros(len(seeds), np.int64)]  # until each episode begins

    @abstractmethod
    def choose(self, states: States, episodes: np.ndarray) -> np.ndarray:
        """A legal choice, or `GIVE_UP`, for each of these states. All have one that moves a card."""

    def begin(self, compacts: np.ndarray, episodes: np.ndarray) -> Spelled:
        self._states[episodes] = self._assisted(compacts)
        moves = States.of(compacts, self.game).safe_moves()
        return moves if self._states.options.auto_foundation else Spelled(moves.actions, 0 * moves.counts)

    def go_on(self, episodes: np.ndarray) -> None:
        states = self._states[episodes]
        if not (can_move := ~states.masks[:, self.game.concede]).all():
            states, episodes = states[can_move], episodes[can_move]
        if not len(episodes):
            return
        choices = self.choose(states, episodes)
        if not (playing := choices != GIVE_UP).all():
            states, episodes, choices = states[playing], episodes[playing], choices[playing]
        self.make(states, episodes, choices)

    def make(self, states: States, episodes: np.ndarray, choices: np.ndarray) -> None:
        self._states[episodes], moves = states.spell(choices)
        self.adopt(episodes, moves)

    def _assisted(self, starts: Any) -> States:
        return States.of(starts, self.game, None, **{"most_visits": self.most_visits} | self._options)


def earlier_visits(states: States) -> np.ndarray:
    """For each state and choice, how often the episode has been where that choice leads."""
    parents, choices, children = states.expand()
    visits = np.zeros((len(states), states.game.action_count))
    visits[parents, choices] = children.visits - 1
    return visits


def disorder(states: States) -> np.ndarray:
    """Cards not yet up, plus cards on a card that they are not built on. No move raises it."""
    return unbuilt_cards(states).sum(axis=1) + CARD_COUNT - states.cards


def unbuilt_cards(states: States) -> np.ndarray:
    """For each state and card, whether it lies on a card that it is not built on."""
    return _is_unbuilt(states.game.building)[np.arange(CARD_COUNT), states.lies_on.clip(max=CARD_COUNT)]


@functools.cache
def _is_unbuilt(building: Building) -> np.ndarray:
    """By card and the card under it; the last place stands for lying on no card."""
    deck = range(CARD_COUNT)
    return np.array([[*(not building.allows(card, under) for under in deck), False] for card in deck])
