"""The solver's opinion of every choice in a batch of games."""

import functools
from typing import NamedTuple

import numpy as np

from fortress_agents.training.config import Count, NonNegative, checked_config
from fortress_env.cards import CARD_COUNT
from fortress_env.games import Building
from fortress_env.solver import probe
from fortress_env.states import States


@checked_config
class LabelConfig:
    label_positions: Count = 2000  # the solver's budget for each choice; one that it leaves open is left out
    short_labels: bool = True  # search for short wins rather than for any win
    # A winning choice's cost is the sum of these three, each times its measure of the win found after it.
    length_weight: NonNegative = 1.0  # its moves
    effort_weight: NonNegative = 1.0  # log2 of the positions searched
    delay_weight: NonNegative = 0.0  # the choices that only shuffle built cards before anything is gained


class Labelled(NamedTuple):
    observations: np.ndarray
    masks: np.ndarray
    cost: np.ndarray  # for each choice; inf unless it wins
    trap: np.ndarray  # for each game, the most positions that it took to refute one of its choices


def label(states: States, config: LabelConfig) -> Labelled:
    parents, choices, children = states.expand()
    found = probe(children, limit=config.label_positions, ordering="short" if config.short_labels else "fast")
    shuffles = _disorder(children) == _disorder(states)[parents]
    costs = (
        config.length_weight * found.builds
        + config.effort_weight * np.log2(found.positions)
        + config.delay_weight * shuffles * (1 + found.delay)
    )
    shape = len(states), states.game.action_count
    masks, cost, trap = np.zeros(shape, np.bool_), np.full(shape, np.inf, np.float32), np.zeros(len(states))
    # A probe that runs dry is not always a proof, but it is wrong too rarely to matter to a learner.
    masks[parents, choices] = found.won | found.ran_dry
    cost[parents, choices] = np.where(found.won, costs, np.inf)
    np.maximum.at(trap, parents, found.ran_dry * found.positions)
    return Labelled(states.observations, masks, cost, trap)


def _disorder(states: States) -> np.ndarray:
    """Cards not yet up, plus cards on a card that they are not built on. No move raises it."""
    unbuilt = _is_unbuilt(states.game.building)[np.arange(CARD_COUNT), states.lies_on.clip(max=CARD_COUNT)]
    return unbuilt.sum(axis=1) - states.cards


@functools.cache
def _is_unbuilt(building: Building) -> np.ndarray:
    """By card and the card under it; the last place stands for lying on no card."""
    deck = range(CARD_COUNT)
    return np.array([[*(not building.allows(card, under) for under in deck), False] for card in deck])
