"""Plays the solver's line: a win, or else the most cards that it found a way to put up."""

import numpy as np

from fortress_agents.builtin.planning import PlanningAgent
from fortress_env.games import STEP_LIMIT
from fortress_env.solver import best_lines
from fortress_env.states import Spelled


class SolverAgent(PlanningAgent):
    def begin(self, compacts: np.ndarray, episodes: np.ndarray) -> Spelled:
        lines = [bytes(line[:STEP_LIMIT]) for line in best_lines(compacts, self.game)]
        padded = np.frombuffer(b"".join(line.ljust(STEP_LIMIT) for line in lines), np.uint8)
        return Spelled(padded.reshape(len(lines), STEP_LIMIT), np.array([len(line) for line in lines]))
