"""Imitation: the learner plays, and the solver labels every choice in each position that it reaches."""

import dataclasses
import functools
import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import nn

from fortress_agents.builtin.choosing import REVISIT_COST, earlier_visits
from fortress_agents.network.model import Heads
from fortress_agents.training.chances import ChanceTeacher
from fortress_agents.training.config import (
    MOST_AT_ONCE,
    Caution,
    Count,
    LearningRate,
    NonNegative,
    Positive,
    RunConfig,
    Share,
    checked_config,
)
from fortress_agents.training.exercises import Exercise, Losses, Pass
from fortress_agents.training.lessons import LabelConfig, Lessons, make_lessons, row_losses
from fortress_agents.training.run import Curriculum, Run
from fortress_agents.training.starting import open_run
from fortress_agents.training.tables import Table
from fortress_agents.training.thinning import thin
from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game
from fortress_env.states import States

_UPDATES_REMEMBERED = 1500


@checked_config
class ImitationConfig(RunConfig, LabelConfig):
    games_per_update: Count = 640
    learning_rate: LearningRate = 4e-3
    caution: Caution | None = 4.0  # most blunders are guesses, made while a safer choice was at hand
    tables: Count = 6  # sets of games that take turns, so that neighbouring updates see different deals
    # Earlier positions added to each update; worth it where labels are dear.
    replayed: Annotated[int, Field(ge=0, le=2**20)] = 0
    trap_positions: Count = 40  # a position is always learned from if a choice takes this many to refute
    easy_share: Share = 0.04  # the chance of learning from a position without any such trap
    # Below 1, the network first tries the positions, and learns from this share, drawn by how badly it did.
    learned_share: Annotated[Share, Field(gt=0)] = 1.0
    judged: Annotated[int, Field(ge=0, le=2**20)] = 16
    chance_weight: NonNegative = 0.3
    temperature: Positive = 3.0  # the cost that makes a winning choice e times less wanted
    direction_weight: NonNegative = 0.15  # for preferring short wins, beside 1 for not losing
    verdict_weight: NonNegative = 4.0  # for saying, of each choice, whether it wins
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
    "caution": None,
    "short_labels": False,
    "verdict_weight": 2.0,
    "chance_weight": 0.1,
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


@functools.cache
def lesson_settings(game: Game) -> ImitationConfig:
    return ImitationConfig(**defaults_for(game))


def train(
    config: ImitationConfig,
    folder: Path | str,
    resume: bool = False,
    overwrite: bool = False,
    network: nn.Module | None = None,
    curriculum: Curriculum | None = None,
) -> Run:
    with open_run("imitation", config, folder, resume, overwrite, network, curriculum) as run:
        seating, teacher = run.seating(config.tables), ChanceTeacher(run)
        courses = {game: _Course(run, _suited(config, game), teacher) for game in seating}
        turns = run.workers.in_turn([courses[game].turns(game) for game in seating])
        while run.goes_on():
            passes, weights, masks = next(turns)
            if passes is not None:
                run.update(passes, weights)
            run.played(len(masks), had_a_choice=bool((masks.sum(axis=1) > 1).any()))
    return run


def _suited(config: ImitationConfig, game: Game) -> ImitationConfig:
    """In a run on several games, each setting that was left at its default follows each game's rules."""
    usual, wanted = (vars(lesson_settings(each)) for each in (get_game(config.game), game))
    changes = {name: value for name, value in wanted.items() if getattr(config, name) == usual[name]}
    return dataclasses.replace(config, **changes)


class _Turn(NamedTuple):
    passes: Iterable[Pass] | None  # None if no position was worth learning from
    weights: dict[str, float]
    masks: np.ndarray  # of the table's games


class _Course:
    """The lessons of one game."""

    def __init__(self, run: Run, config: ImitationConfig, teacher: ChanceTeacher) -> None:
        self._run, self.config, self._teacher = run, config, teacher
        self._memory: deque[Lessons] = deque(maxlen=_UPDATES_REMEMBERED)

    def turns(self, game: Game) -> Iterator[_Turn]:
        """At a new table. Each game makes its choice once the update has shown what the learner wants."""
        run, config = self._run, self.config
        table = run.table(game, config.games_per_update)
        weights = {"direction": config.direction_weight, "verdict": config.verdict_weight}
        weights |= {"losing": 1, "chance": config.chance_weight}
        while True:
            fresh = make_lessons(states := table.states, config)
            logits = -fresh.cost / config.temperature  # the solver plays where the learner is not asked
            passes, learners = None, logits
            if len(rows := self._worth_learning(fresh)):
                lessons = self._with_replay(fresh.take(rows))
                learners = np.empty(lessons.cost.shape, np.float32)
                own = self._exercises(game, lessons, learners)
                passes = run.prepare(itertools.chain(own, self._teacher.exercises(states)))
            yield _Turn(passes, weights, states.masks)
            logits[rows] = learners[: len(rows)]
            self._play_on(table, fresh, logits - REVISIT_COST * earlier_visits(states))

    def _worth_learning(self, fresh: Lessons) -> np.ndarray:
        """Nearly all blunders are choices that take long to refute, and a label costs less than an update."""
        chance = self.config.easy_share + fresh.trap / self.config.trap_positions
        has_a_lesson = (fresh.masks.sum(axis=1) > 1) & np.isfinite(fresh.cost).any(axis=1)
        return np.flatnonzero(has_a_lesson & (self._run.random.random(len(chance)) < chance))

    def _with_replay(self, newest: Lessons) -> Lessons:
        """The newest positions, followed by about `replayed` older ones."""
        parts, wanted, random = [newest], self.config.replayed, self._run.random
        if wanted:
            self._memory.append(newest)
        while wanted > 0:
            older = self._memory[random.integers(len(self._memory))]
            parts.append(older.take(random.permutation(len(older.cost))[: min(wanted, 32)]))
            wanted -= len(parts[-1].cost)
        return Lessons(*map(np.concatenate, zip(*parts, strict=True)))

    def _exercises(self, game: Game, lessons: Lessons, learners: np.ndarray) -> Iterator[Exercise]:
        """Piece by piece. Their grading fills `learners` with the network's logits."""
        run, states = self._run, States.of(lessons.observations, game)
        rows, weights = np.arange(len(states)), np.ones(len(states), np.float32)
        if self.config.learned_share < 1:
            learners[:] = run.judge(states, lessons.masks)[0]
            losing = torch.from_numpy(learners).softmax(dim=1).numpy() * np.isinf(lessons.cost)
            rows, weights = thin(losing.sum(axis=1) ** 0.5, self.config.learned_share, run.random)

        def grade(piece: slice, output: Heads) -> Losses:
            learners[rows[piece]] = output.logits.detach().cpu().numpy()
            shares = torch.from_numpy(weights[piece] / len(rows)).to(output.logits.device)
            each = row_losses(output, lessons.take(rows[piece]), self.config.temperature)
            return {name: (loss * shares).sum() for name, loss in each.items()}

        for piece in run.pieces(len(rows)):
            yield Exercise(states[rows[piece]], lessons.masks[rows[piece]], functools.partial(grade, piece))

    def _play_on(self, table: Table, fresh: Lessons, logits: np.ndarray) -> None:
        """Sample the learner's choice among the winning ones, so that its games stay worth learning from."""
        config, random, wins = self.config, self._run.random, np.isfinite(fresh.cost)
        noisy = np.full(wins.shape, -np.inf)
        noisy[wins] = logits[wins] + random.gumbel(size=wins.sum())
        easy = (wins == fresh.masks).all(axis=1) & (wins.sum(axis=1) > 1)
        skipped = easy & (random.random(len(wins)) < config.skip_easy + config.skip_open * wins.sum(axis=1))
        table.go_on(table.states.step(noisy.argmax(axis=1))[0], skipped | ~wins.any(axis=1))
