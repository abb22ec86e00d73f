"""Teaches the value: the chance that a position can still be won."""

import functools
import threading
from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from fortress_agents.network import protocol
from fortress_agents.network.model import Heads, Network
from fortress_agents.training.exercises import Exercise, Losses
from fortress_agents.training.run import Run
from fortress_agents.training.tables import BRIEF, Dealer, any_deals
from fortress_env.games import Game
from fortress_env.solver import solve_many
from fortress_env.states import States

_OPENINGS = 0.3  # the share of new deals, winnable or not
_STRAYING = 0.6  # the chance of each further random move, which is how lost positions arise
_LEAST_SEEDS = 16


class ChanceTeacher:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._dealers: dict[Game, Dealer] = {}
        self._dealing = threading.Lock()
        has_head = protocol.has_chance_head(run.network) or not isinstance(run.network, Network)
        self._count = run.config.judged if has_head and protocol.values_are_chances(run.network) else 0

    def exercises(self, played: States) -> Iterator[Exercise]:
        """From the solver's verdicts on some positions near these, and on some openings."""
        if self._count:
            states = self._stray(self._sample(played))
            verdicts = solve_many(states, budget=BRIEF)
            if (known := ~verdicts.unknown).any():
                grade = functools.partial(_losses, verdicts.winnable[known])
                yield Exercise(states[known], states.masks[known], grade)

    def _sample(self, played: States) -> States:
        run, count = self._run, self._count
        with self._dealing:
            if played.game not in self._dealers:
                options = {"max_episode_steps": played.step_limit, **vars(played.options)}
                deals = any_deals(run.take_seeds(max(count, _LEAST_SEEDS)))
                self._dealers[played.game] = Dealer(played.game, deals, None, **options)
            openings = self._dealers[played.game].deal(run.random.binomial(count, _OPENINGS))
        nearby = played[run.random.integers(len(played), size=count - len(openings))]
        return States.concatenate([openings, nearby])

    def _stray(self, states: States) -> States:
        random = self._run.random
        rows = np.arange(len(states))
        while len(rows := rows[random.random(len(rows)) < _STRAYING]):
            masks = (walkers := states[rows]).masks
            states[rows] = walkers.step((masks * (1 + random.random(masks.shape))).argmax(axis=1))[0]
        return states


def _losses(winnable: np.ndarray, output: Heads) -> Losses:
    truth = torch.from_numpy(winnable).to(output.values)
    if output.winnable is None:
        return {"chance": functional.mse_loss(output.values, truth)}
    return {"chance": functional.binary_cross_entropy_with_logits(output.winnable, truth)}
