"""Imitation: the learner plays, and the solver labels every choice in each position that it reaches."""

from collections import deque
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from fortress_agents.builtin.choosing import CHOICES, earlier_visits
from fortress_agents.builtin.policy_agent import MOST_VISITS, REVISIT_COST
from fortress_agents.network.model import MASKED, Heads
from fortress_agents.training.config import (
    MOST_AT_ONCE,
    Count,
    NonNegative,
    Positive,
    RunConfig,
    Share,
    checked_config,
)
from fortress_agents.training.labels import LabelConfig, Labelled, label
from fortress_agents.training.run import Run, open_run
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.states import States
from fortress_env.vector import FortressVectorEnv

_MOST_CHOICES = 120
_UPDATES_REMEMBERED = 1500
_MOST_FORCED_STEPS = 20_000


@checked_config
class ImitationConfig(RunConfig, LabelConfig):
    games_per_update: Count = 896
    tables: Count = 4  # sets of games that take turns, so that neighbouring updates see different deals
    # Earlier positions added to each update; worth it where labels are dear.
    replayed: Annotated[int, Field(ge=0, le=2**20)] = 0
    trap_positions: Count = 40  # a position is always learned from if a choice takes this many to refute
    easy_share: Share = 0.04  # the chance of learning from a position without any such trap
    temperature: Positive = 3.0  # the cost that makes a winning choice e times less wanted
    direction_weight: NonNegative = 0.3  # for preferring short wins, beside 1 for not losing
    verdict_weight: NonNegative = 0.5  # for saying, of each choice, whether it wins
    skip_easy: Share = 0.15  # the chance of a new deal where no choice loses: most games are lost early
    skip_open: Share = 0.0  # added to it for each choice there, as a position with many is as good as won

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.games_per_update * self.tables > MOST_AT_ONCE:
            raise FortressError(f"games_per_update * tables should be at most {MOST_AT_ONCE:,}")


_MANY_CHOICES = {
    "games_per_update": 128,
    "tables": 16,
    "replayed": 112,
    "short_labels": False,
    "layers": 6,
    "verdict_weight": 2.0,
    "skip_easy": 0.0,
    "validation_deals": 100,
}
_WITH_ALIKE_CARDS = _MANY_CHOICES | {
    "easy_share": 0.2,
    "skip_open": 0.02,
    "length_weight": 0.1,
    "effort_weight": 2.0,
    "delay_weight": 3.0,
    "direction_weight": 0.25,
}
# No weight on delay: with cells, any card can be lifted at once, and doing so is seldom progress.
_WITH_CELLS = _MANY_CHOICES | {
    "easy_share": 0.6,
    "skip_open": 0.005,
    "label_positions": 1000,
    "length_weight": 0.2,
    "effort_weight": 3.0,
    "direction_weight": 1.0,
}


def defaults_for(game: Game) -> dict[str, Any]:
    """Cells, or several cards to build on, give many more choices to label, and few that lose."""
    if game.cells:
        return _WITH_CELLS
    return _WITH_ALIKE_CARDS if game.building.has_alike_cards else {}


def train(config: ImitationConfig, folder: Path | str, resume: bool = False, overwrite: bool = False) -> Run:
    with open_run("imitation", config, folder, resume, overwrite) as run:
        tables = deque(_deal_table(run, config, number) for number in range(config.tables))
        memory: deque[Labelled] = deque(maxlen=_UPDATES_REMEMBERED)
        has_had_a_choice, first_step = False, run.steps
        while run.goes_on():
            tables.rotate()
            states = tables[0].save()
            has_had_a_choice = has_had_a_choice or (states.masks.sum(axis=1) > 1).any()
            if not has_had_a_choice and run.steps - first_step >= _MOST_FORCED_STEPS:
                raise FortressError(
                    f"{run.game.name} has nothing to learn: with the assists, "
                    f"none of {run.steps - first_step:,} positions offered a choice"
                )
            fresh = label(states, config)
            rows = _worth_learning(fresh, config, run.random)
            logits = -fresh.cost / config.temperature  # the solver plays where the learner is not asked
            if len(rows):
                memory.append(Labelled(*(array[rows] for array in fresh)))
                lessons = _with_replay(memory, config.replayed, run.random)
                logits[rows] = _update(run, config, lessons)[: len(rows)]
            _play_on(tables[0], fresh, logits - REVISIT_COST * earlier_visits(states), config, run.random)
            run.steps += config.games_per_update
    return run


def _deal_table(run: Run, config: ImitationConfig, number: int) -> FortressVectorEnv:
    size, options = config.games_per_update, {"most_visits": MOST_VISITS, "winnable_only": True, **CHOICES}
    table = FortressVectorEnv(size, run.game, _MOST_CHOICES, "Disabled", **options)
    table.reset(seed=range(run.stream_seed + number * size, run.stream_seed + (number + 1) * size))
    return table


def _worth_learning(fresh: Labelled, config: ImitationConfig, random: np.random.Generator) -> np.ndarray:
    """Nearly all blunders are choices that take long to refute, and a label costs far less than an update."""
    chance = config.easy_share + fresh.trap / config.trap_positions
    has_a_lesson = (fresh.masks.sum(axis=1) > 1) & np.isfinite(fresh.cost).any(axis=1)
    return np.flatnonzero(has_a_lesson & (random.random(len(chance)) < chance))


def _with_replay(memory: deque[Labelled], count: int, random: np.random.Generator) -> Labelled:
    """The newest positions, followed by about `count` older ones."""
    parts, wanted = [memory[-1]], count
    while wanted > 0:
        older = memory[random.integers(len(memory))]
        rows = random.permutation(len(older.cost))[: min(wanted, 32)]
        parts.append(Labelled(*(array[rows] for array in older)))
        wanted -= len(rows)
    return Labelled(*map(np.concatenate, zip(*parts, strict=True)))


def _update(run: Run, config: ImitationConfig, batch: Labelled) -> np.ndarray:
    with run.network.fast_arithmetic():
        output = run.network.heads(States.of(batch.observations, run.game), batch.masks)
    losses = _losses(output, batch, config.temperature)
    total = (
        losses["losing"]
        + config.direction_weight * losses["direction"]
        + config.verdict_weight * losses["verdict"]
    )
    for group in run.optimizer.param_groups:
        group["lr"] = run.learning_rate
    run.note(**{name: loss.item() for name, loss in losses.items()})
    run.optimizer.zero_grad()
    total.backward()
    run.optimizer.step()
    return output.logits.detach().cpu().numpy()


def _losses(output: Heads, batch: Labelled, temperature: float) -> dict[str, Tensor]:
    masks, cost = (torch.from_numpy(array).to(output.logits.device) for array in (batch.masks, batch.cost))
    wins = cost.isfinite()
    winning_logits = output.logits.masked_fill(~wins, MASKED)
    wanted = torch.softmax(-cost / temperature, dim=1)
    verdicts = functional.binary_cross_entropy_with_logits(
        output.keeps_win[masks], wins[masks].float(), reduction="sum"
    )
    return {
        "losing": (output.logits.logsumexp(1) - winning_logits.logsumexp(1)).mean(),
        "direction": functional.cross_entropy(winning_logits, wanted),
        "verdict": verdicts / masks.sum(),
        "blunders": (~wins.gather(1, output.logits.argmax(1, keepdim=True))).float().mean(),
    }


def _play_on(
    table: FortressVectorEnv,
    fresh: Labelled,
    logits: np.ndarray,
    config: ImitationConfig,
    random: np.random.Generator,
) -> None:
    """Sample the learner's choice among the winning ones, so that its games stay worth learning from."""
    wins = np.isfinite(fresh.cost)
    choices = np.where(wins, logits + random.gumbel(size=wins.shape), -np.inf).argmax(axis=1)
    _, _, terminated, truncated, _ = table.step(choices)
    easy = (wins == fresh.masks).all(axis=1) & (wins.sum(axis=1) > 1)
    skipped = easy & (random.random(len(wins)) < config.skip_easy + config.skip_open * wins.sum(axis=1))
    if (over := terminated | truncated | skipped | ~wins.any(axis=1)).any():
        table.reset(options={"reset_mask": over})
