"""What imitation makes of the solver's grades: a cost for each choice, and the losses that follow."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fortress_agents.builtin.choosing import disorder
from fortress_agents.network.model import MASKED, Heads
from fortress_agents.training.config import Count, NonNegative, checked_config
from fortress_agents.training.labels import search_each
from fortress_env.states import States


@checked_config
class LabelConfig:
    label_positions: Count = 2000  # the solver's budget for each choice; one that it leaves open is left out
    short_labels: bool = True  # search for short wins rather than for any win
    # A winning choice's cost is the sum of these three, each times its measure of the win found after it.
    length_weight: NonNegative = 1.0  # its moves
    effort_weight: NonNegative = 1.0  # log2 of the positions searched
    delay_weight: NonNegative = 0.0  # the choices that only shuffle built cards before anything is gained


class Lessons(NamedTuple):
    observations: np.ndarray
    masks: np.ndarray
    cost: np.ndarray  # for each choice; inf unless it wins
    trap: np.ndarray  # for each game, the most positions that it took to refute one of its choices

    def take(self, rows: np.ndarray | slice) -> Lessons:
        return Lessons(*(array[rows] for array in self))


def make_lessons(states: States, config: LabelConfig) -> Lessons:
    parents, choices, children = states.expand()
    found = search_each(children, config.label_positions, config.short_labels)
    shuffles = disorder(children) == disorder(states)[parents]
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
    return Lessons(states.observations, masks, cost, trap)


def row_losses(output: Heads, lessons: Lessons, temperature: float) -> dict[str, Tensor]:
    masks, cost = (
        torch.from_numpy(array).to(output.logits.device) for array in (lessons.masks, lessons.cost)
    )
    wins = cost.isfinite()
    winning = output.preferences.masked_fill(~wins, MASKED)
    wanted = torch.softmax(-cost / temperature, dim=1).to(winning.dtype)
    losses = {
        "losing": output.preferences.logsumexp(1) - winning.logsumexp(1),
        "direction": functional.cross_entropy(winning, wanted, reduction="none"),
        "blunders": (~wins.gather(1, output.logits.argmax(1, keepdim=True)))[:, 0].to(winning.dtype),
    }
    if output.keeps_win is not None:
        misses = functional.binary_cross_entropy_with_logits(
            output.keeps_win, wins.to(winning.dtype), reduction="none"
        )
        losses["verdict"] = (misses * masks).sum(dim=1) * (len(masks) / masks.sum())
    return losses
