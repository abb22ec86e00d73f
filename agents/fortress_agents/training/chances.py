"""Teaches the value: the chance that a position can still be won."""

import numpy as np
import torch
from torch.nn import functional

from fortress_agents.training.run import Losses, Run
from fortress_agents.training.tables import BRIEF, Dealer, any_deals
from fortress_env.games import Game
from fortress_env.solver import solve_many
from fortress_env.states import States

_OPENINGS = 0.3  # the share of new deals, winnable or not
_STRAYING = 0.6  # the chance of each further random move, which is how lost positions arise
_SEEDS = 16


class ChanceTeacher:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._dealers: dict[Game, Dealer] = {}

    def losses(self, played: States) -> list[Losses]:
        """From the solver's verdicts on some positions near these, and on some openings."""
        run = self._run
        if not run.teaches_chances:
            return []
        states = self._stray(self._sample(played, run.config.judged))
        verdicts = solve_many(states, budget=BRIEF)
        if verdicts.unknown.all():
            return []
        output = run.heads(states[~verdicts.unknown])
        truth = torch.from_numpy(verdicts.winnable[~verdicts.unknown]).to(output.values)
        if output.winnable is None:
            return [{"chance": functional.mse_loss(output.values, truth)}]
        return [{"chance": functional.binary_cross_entropy_with_logits(output.winnable, truth)}]

    def _sample(self, played: States, count: int) -> States:
        if played.game not in self._dealers:
            options = {"max_episode_steps": played.step_limit, **vars(played.options)}
            self._dealers[played.game] = Dealer(
                played.game, any_deals(self._run.take_seeds(_SEEDS)), None, **options
            )
        openings = self._dealers[played.game].deal(self._run.random.binomial(count, _OPENINGS))
        return States.concatenate(
            [openings, played[self._run.random.integers(len(played), size=count - len(openings))]]
        )

    def _stray(self, states: States) -> States:
        random = self._run.random
        rows = np.arange(len(states))
        while len(rows := rows[random.random(len(rows)) < _STRAYING]):
            masks = (walkers := states[rows]).masks
            states[rows] = walkers.step((masks * (1 + random.random(masks.shape))).argmax(axis=1))[0]
        return states
