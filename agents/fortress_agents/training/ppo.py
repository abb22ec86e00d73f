"""Proximal policy optimization in the assisted game. By default the solver only picks winnable deals."""

import functools
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import nn

from fortress_agents.network.model import Heads
from fortress_agents.training import hindsight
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
from fortress_agents.training.exercises import Exercise, Losses
from fortress_agents.training.lessons import Lessons
from fortress_agents.training.rollouts import Rollout, roll_out
from fortress_agents.training.run import Curriculum, Run
from fortress_agents.training.starting import open_run
from fortress_agents.training.thinning import thin
from fortress_env.errors import FortressError
from fortress_env.games import Game

_DIRECTION = 0.25  # in hindsight, the weight of preferring easy wins, beside 1 for not losing
# Some rows of a rollout, with their weights.
_Piece = tuple[Rollout, np.ndarray, np.ndarray]
_Played = tuple[Rollout, Lessons | None]


@checked_config
class PpoConfig(RunConfig):
    envs: Count = 128  # at each table
    tables: Count = 1  # played between updates; a run on several games takes them in turn
    rollout: Count = 32  # choices in each env between updates
    batch_size: Annotated[Count, Field(ge=2)] = 256
    epochs: Count = 1  # new games cost less than a second pass over old ones
    learned_share: Annotated[Share, Field(gt=0)] = 0.4  # of the choices, drawn by the size of their advantage
    skip_settled: Share = 0.1  # the chance of a new deal at each choice whose value says won or lost
    retried: Share = 0.0  # the chance that a lost game's deal is played again
    gamma: Share = 0.995
    gae_lambda: Share = 0.9
    clip_range: Annotated[Positive, Field(le=1e9)] = 0.2
    entropy_weight: NonNegative = 0.02
    value_weight: NonNegative = 2.0
    # Of the solver's labels where games were thrown away; 0 asks for none.
    hindsight_weight: NonNegative = 0.0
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
        tables = run.workers.in_turn([_play(run, config, game) for game in run.seating(config.tables)])
        teacher = ChanceTeacher(run)
        while run.goes_on():
            played = [each for each in itertools.islice(tables, config.tables) if len(each[0].states)]
            if played:
                _learn(run, config, played, teacher)
            run.played(config.envs * config.rollout * config.tables, had_a_choice=bool(played))
    return run


def _play(run: Run, config: PpoConfig, game: Game) -> Iterator[_Played]:
    table = run.table(game, config.envs, winnable_only=config.winnable_only, reward=config.reward)
    settings = config.gamma, config.gae_lambda, config.skip_settled, config.retried
    while True:
        rollout = roll_out(run, table, config.rollout, *settings)
        looks_back = config.hindsight_weight and len(rollout.states)
        yield rollout, hindsight.lessons_from(rollout) if looks_back else None


def _learn(run: Run, config: PpoConfig, played: list[_Played], teacher: ChanceTeacher) -> None:
    rollouts = [rollout for rollout, _ in played]
    labelled = [(rollout.states.game, lessons) for rollout, lessons in played if lessons is not None]
    advantages = np.concatenate([rollout.advantages for rollout in rollouts])
    scale = float(np.sqrt(np.mean(advantages**2))) + 1e-8
    weights = {"policy": 1 / scale, "value": config.value_weight, "entropy": -config.entropy_weight}
    weights |= {"losing": config.hindsight_weight, "direction": _DIRECTION * config.hindsight_weight}
    weights["chance"] = config.chance_weight
    run.note(mean_return=float(np.concatenate([rollout.returns for rollout in rollouts]).mean()))

    def exercises(batch: list[_Piece], share: slice) -> Iterator[Exercise]:
        count = sum(len(rows) for _, rows, _ in batch)
        for rollout, rows, shares in batch:
            states, grade = (
                rollout.states[rows],
                functools.partial(_losses, config, rollout, rows, shares / count),
            )
            yield Exercise(states, states.masks, grade)
        yield from hindsight.exercises_from([(game, lessons.take(share)) for game, lessons in labelled])
        yield from teacher.exercises(batch[0][0].states)

    for _ in range(config.epochs):
        batches = list(_batches(run, config, rollouts, advantages))
        updates = (exercises(batch, slice(index, None, len(batches))) for index, batch in enumerate(batches))
        for passes in run.workers.each(run.prepare, updates):
            run.update(passes, weights)


def _batches(
    run: Run, config: PpoConfig, rollouts: list[Rollout], advantages: np.ndarray
) -> Iterator[list[_Piece]]:
    """Each is made of pieces from any of the tables, small enough to be passed through the network whole."""
    rows, weights = thin(np.abs(advantages), config.learned_share, run.random)
    piece, first, pieces = min(run.positions_at_once, -(-config.batch_size // len(rollouts))), 0, []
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


def _losses(
    config: PpoConfig, rollout: Rollout, rows: np.ndarray, weights: np.ndarray, output: Heads
) -> Losses:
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
