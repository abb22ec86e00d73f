"""The network's best choice: one forward pass on the present position, and no look-ahead."""

import copy

import numpy as np
import torch

from fortress_agents.builtin.choosing import ChoosingAgent, describe_choice, earlier_visits
from fortress_agents.network.model import Network
from fortress_agents.protocol import Candidate
from fortress_env.batch import Batch
from fortress_env.cancellation import raise_if_cancelled
from fortress_env.errors import FortressError
from fortress_env.games import Game

# Refusing every repeat would leave no way back from a harmless move into a corner.
MOST_VISITS = 3
REVISIT_COST = 4.0  # in logits, for each earlier visit
_CAUTION = 2.0  # the weight, beside its logit, of the log-probability that a choice keeps the win
_POSITIONS_AT_ONCE = 128  # keeps the activations in the CPU's cache
_STEPS_PER_UNIT = 32
_ROUNDING_ERROR = 1e-4  # the shipped networks differ from float64 by up to about 4e-5


class PolicyAgent(ChoosingAgent):
    most_visits = MOST_VISITS

    def __init__(self, network: Network, repeatable: bool = True) -> None:
        self.network = network
        self._precise = copy.deepcopy(network).double() if repeatable else None
        self._last: tuple[Batch, np.ndarray, np.ndarray, np.ndarray] | None = None

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        if game != self.network.game:
            raise FortressError(f"this network plays {self.network.game.title}, not {game.title}")
        super().reset(game, seeds)

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        self._last = None
        return super().act(observations, masks, episodes)

    def choose(self, games: Batch, episodes: np.ndarray) -> np.ndarray:
        logits, penalties = self.logits(games), REVISIT_COST * earlier_visits(games)
        self._last = games, episodes, logits, penalties
        return (logits - penalties).argmax(axis=1)

    def explain(self, episode: int) -> list[Candidate] | None:
        """The choices just weighed in an episode, in words and with their probabilities, best first."""
        if self._last is None or episode not in self._last[1]:
            return None
        games, episodes, logits, penalties = self._last
        row = episodes.tolist().index(episode)
        weights = np.exp(logits[row] - logits[row].max())
        ranked = [
            action
            for action in np.argsort(-weights, kind="stable").tolist()
            if np.isfinite(logits[row, action])
        ]
        taken = int((logits - penalties)[row].argmax())
        return [
            Candidate(
                describe_choice(games, row, action),
                float(weights[action] / weights.sum()),
                action == taken,
                float(penalties[row, action]),
            )
            for action in ranked
        ]

    def logits(self, games: Batch) -> np.ndarray:
        """Rounded so that they are the same in any batch and on any machine; -inf where masked."""
        report = games.look()
        masks = report.masks.view(np.bool_)
        logits = np.zeros(masks.shape)
        rows = np.flatnonzero(masks.sum(axis=1) > 1)
        logits[rows] = _forward(self.network, report.observations[rows], masks[rows])
        if self._precise is not None:
            # Float32 sums depend on the batch's shape, so any that fall near a rounding edge are redone.
            near_edge = masks & (
                np.abs(logits * _STEPS_PER_UNIT % 1 - 0.5) < _ROUNDING_ERROR * _STEPS_PER_UNIT
            )
            rows = np.flatnonzero(near_edge.any(axis=1))
            logits[rows] = _forward(self._precise, report.observations[rows], masks[rows])
        return np.where(masks, np.rint(logits * _STEPS_PER_UNIT) / _STEPS_PER_UNIT, -np.inf)


@torch.no_grad()
def _forward(network: Network, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    logits = np.empty(masks.shape)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # on products this small, threads mostly wait for each other
    try:
        for first in range(0, len(masks), _POSITIONS_AT_ONCE):
            raise_if_cancelled()
            part = slice(first, first + _POSITIONS_AT_ONCE)
            output = network(observations[part], masks[part])
            doubt = torch.nn.functional.logsigmoid(output.keeps_win) * network.knows_verdicts
            logits[part] = (output.logits + _CAUTION * doubt).cpu().numpy()
    finally:
        torch.set_num_threads(threads)
    return logits
