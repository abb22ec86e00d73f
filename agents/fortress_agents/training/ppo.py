"""Proximal policy optimization in the assisted game. By default the solver only picks winnable deals."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import nn

from fortress_agents.training.chances import ChanceTeacher
from fortress_agents.training.config import (
    MOST_AT_ONCE,
    Count,
    NonNegative,
    Positive,
    RunConfig,
    Share,
    checked_config,
)
from fortress_agents.training.hindsight import Hindsight
from fortress_agents.training.rollouts import Rollout, roll_out
from fortress_agents.training.run import Curriculum, Losses, Run
from fortress_agents.training.starting import open_run
from fortress_agents.training.thinning import thin
from fortress_env.errors import FortressError

_DIRECTION = 0.25  # in hindsight, the weight of preferring easy wins, beside 1 for not losing
# Some rows of a rollout, with their weights.
_Piece = tuple[Rollout, np.ndarray, np.ndarray]


@checked_config
class PpoConfig(RunConfig):
    envs: Count = 128  # at each table
    tables: Count = 1  # played between updates; a run on several games takes them in turn
    rollout: Count = 32  # choices in each env between updates
    batch_size: Annotated[Count, Field(ge=2)] = 256
    epochs: Count = 1  # new games cost less than a second pass over old ones
    learned_share: Annotated[Share, Field(gt=0)] = 0.4  # of the choices, drawn by the size of their advantage
    skip_settled: Share = 0.1  # the chance of a new deal at each choice whose value says won or lost
    gamma: Share = 0.995
    gae_lambda: Share = 0.9
    clip_range: Annotated[Positive, Field(le=1e9)] = 0.2
    entropy_weight: NonNegative = 0.02
    value_weight: NonNegative = 2.0
    hindsight_weight: NonNegative = (
        0.0  # of the solver's labels where games were thrown away; 0 asks for none
    )
    reward: Literal["cards", "win"] = "cards"
    winnable_only: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.envs * self.rollout * self.tables > MOST_AT_ONCE:
            raise FortressError(f"envs * rollout * tables should be at most {MOST_AT_ONCE:,}")


# For a network that plays well already, which the settings for a new one would unsettle.
TUNING: dict[str, Any] = {"learning_rate": 5e-4, "entropy_weight": 0.005, "reward": "win", "gamma": 0.99}


def train(
    config: PpoConfig,
    folder: Path | str,
    resume: bool = False,
    overwrite: bool = False,
    network: nn.Module | None = None,
    curriculum: Curriculum | None = None,
) -> Run:
    with open_run("ppo", config, folder, resume, overwrite, network, curriculum) as run:
        tables = itertools.cycle(
            run.table(game, config.envs, winnable_only=config.winnable_only, reward=config.reward)
            for game in run.seating(config.tables)
        )
        teacher, settings = ChanceTeacher(run), (config.gamma, config.gae_lambda, config.skip_settled)
        while run.goes_on():
            playing = itertools.islice(tables, config.tables)
            rollouts = [roll_out(run, table, config.rollout, *settings) for table in playing]
            if rollouts := [rollout for rollout in rollouts if len(rollout.states)]:
                _learn(run, config, rollouts, teacher)
            run.played(config.envs * config.rollout * config.tables, had_a_choice=bool(rollouts))
    return run


def _learn(run: Run, config: PpoConfig, rollouts: list[Rollout], teacher: ChanceTeacher) -> None:
    advantages = np.concatenate([rollout.advantages for rollout in rollouts])
    scale = float(np.sqrt(np.mean(advantages**2))) + 1e-8
    weights = {"policy": 1 / scale, "value": config.value_weight, "entropy": -config.entropy_weight}
    weights |= {"losing": config.hindsight_weight, "direction": _DIRECTION * config.hindsight_weight}
    weights["chance"] = config.chance_weight
    run.note(mean_return=float(np.concatenate([rollout.returns for rollout in rollouts]).mean()))
    hindsight = Hindsight(rollouts if config.hindsight_weight else [])
    for _ in range(config.epochs):
        batches = list(_batches(run, config, rollouts, advantages))
        for index, batch in enumerate(batches):
            count = sum(len(rows) for _, rows, _ in batch)
            losses = (_losses(run, config, rollout, rows, shares / count) for rollout, rows, shares in batch)
            labelled = hindsight.losses(run, slice(index, None, len(batches)))
            run.update(itertools.chain(losses, labelled, teacher.losses(batch[0][0].states)), weights)


def _batches(
    run: Run, config: PpoConfig, rollouts: list[Rollout], advantages: np.ndarray
) -> Iterator[list[_Piece]]:
    """Each is made of pieces from any of the tables, small enough to be passed through the network whole."""
    rows, weights = thin(np.abs(advantages), config.learned_share, run.random)
    piece, first, pieces = min(run.positions_at_once, config.batch_size), 0, []
    for rollout in rollouts:
        own = run.random.permutation(np.flatnonzero((rows >= first) & (rows < first + len(rollout.states))))
        if len(own):
            parts = np.array_split(own, -(-len(own) // piece))
            pieces += [(rollout, rows[part] - first, weights[part]) for part in parts]
        first += len(rollout.states)
    if pieces:
        count = min(max(round(len(rows) / config.batch_size), 1), len(pieces))
        for chosen in np.array_split(run.random.permutation(len(pieces)), count):
            yield [pieces[index] for index in chosen]


def _losses(run: Run, config: PpoConfig, rollout: Rollout, rows: np.ndarray, weights: np.ndarray) -> Losses:
    output = run.heads(rollout.states[rows])
    penalties, actions, earlier, returns, advantages, shares = (
        torch.from_numpy(array).to(output.logits.device)
        for array in (*(column[rows] for column in rollout[1:-1]), weights)
    )
    log_chances = (output.logits - penalties).log_softmax(dim=1)
    ratios = (log_chances.gather(1, actions[:, None])[:, 0] - earlier).exp()
    clipped = ratios.clamp(1 - config.clip_range, 1 + config.clip_range)
    each = {
        "policy": -torch.minimum(ratios * advantages, clipped * advantages),
        "value": (output.values - returns).square(),
        "entropy": -(log_chances.exp() * log_chances).sum(dim=1),
    }
    return {name: (loss * shares).sum() for name, loss in each.items()}
