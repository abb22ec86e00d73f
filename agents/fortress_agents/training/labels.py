"""The solver's opinion of every choice in a batch of games."""

from typing import NamedTuple

import numpy as np

from fortress_agents.builtin.choosing import successors
from fortress_agents.training.config import Count, NonNegative, checked_config
from fortress_env.batch import Batch
from fortress_env.cards import CARD_COUNT
from fortress_env.engine.records import FLOOR
from fortress_env.engine.rulebook import rulebook
from fortress_env.solver import Budget, stages
from fortress_env.solver.structures import WINNABLE
from fortress_env.solver.workspace import search_all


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


def label(games: Batch, config: LabelConfig) -> Labelled:
    game, report, children = games.game, games.look(), successors(games)
    weights = stages.tuned_weights(game, "short" if config.short_labels else "fast")
    stage = stages.stage(weights, config.label_positions, carries=True, blurred=stages.can_blur(game))
    results, _ = search_all(children.report.observations, game, stage, Budget())
    wins = results["verdict"] == WINNABLE
    # A blurred search that runs dry proves nothing, but it is wrong too rarely to matter to a learner.
    refuted = ~wins & (results["positions"] < config.label_positions)
    shuffles = _disorder(children.games) == _disorder(games)[children.parents]
    costs = (
        config.length_weight * results["builds"]
        + config.effort_weight * np.log2(results["positions"])
        + config.delay_weight * shuffles * (1 + results["delay"])
    )
    masks, cost = np.zeros(report.masks.shape, np.bool_), np.full(report.masks.shape, np.inf, np.float32)
    masks[children.parents, children.choices] = wins | refuted
    cost[children.parents, children.choices] = np.where(wins, costs, np.inf)
    trap = np.zeros(games.size)
    np.maximum.at(trap, children.parents, refuted * results["positions"])
    return Labelled(report.observations, masks, cost, trap)


def _disorder(games: Batch) -> np.ndarray:
    """Cards not yet up, plus cards on a card that they are not built on. No move raises it."""
    under = games.slots["under"].astype(np.int64)
    unbuilt = (under < FLOOR) & (rulebook(games.game)["onto"][0, :CARD_COUNT] >> under & 1 == 0)
    return unbuilt.sum(axis=1) - np.bitwise_count(games.slots["home"])
