"""The network's best choice: one forward pass on the present position, and no search."""

import copy

import numpy as np
import torch

from fortress_agents.builtin.choosing import ChoosingAgent, describe_choice, earlier_visits
from fortress_agents.network.model import Network
from fortress_agents.protocol import Candidate
from fortress_env.cancellation import raise_if_cancelled
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.states import States

# Refusing every repeat would leave no way back from a harmless move into a corner.
MOST_VISITS = 3
REVISIT_COST = 4.0  # in logits, for each earlier visit
_POSITIONS_AT_ONCE = 128  # keeps the activations in the CPU's cache
_STEPS_PER_UNIT = 32
_ROUNDING_ERROR = 1e-4  # the shipped networks differ from float64 by up to about 4e-5


class PolicyAgent(ChoosingAgent):
    most_visits = MOST_VISITS
    revisit_cost = REVISIT_COST

    def __init__(self, network: Network, repeatable: bool = True) -> None:
        self.network, self._repeatable = network, repeatable
        self._twin: tuple[Network, Network] | None = None  # a network, and its copy in float64
        self._last: tuple[States, np.ndarray, np.ndarray, np.ndarray] | None = None

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        if game != self.network.game:
            raise FortressError(f"this network plays {self.network.game.title}, not {game.title}")
        super().reset(game, seeds)

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        self._last = None
        return super().act(observations, masks, episodes)

    def choose(self, states: States, episodes: np.ndarray) -> np.ndarray:
        logits, penalties = self.logits(states), self.revisit_cost * earlier_visits(states)
        self._last = states, episodes, logits, penalties
        return (logits - penalties).argmax(axis=1)

    def explain(self, episode: int) -> list[Candidate] | None:
        """The choices just weighed in an episode, in words and with their probabilities, best first."""
        if self._last is None or episode not in self._last[1]:
            return None
        states, episodes, logits, penalties = self._last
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
                describe_choice(states[row], action),
                float(weights[action] / weights.sum()),
                action == taken,
                float(penalties[row, action]),
            )
            for action in ranked
        ]

    def logits(self, states: States) -> np.ndarray:
        """Rounded so that they are the same in any batch and on any machine; -inf where masked."""
        masks = states.masks
        logits = np.zeros(masks.shape)
        rows = np.flatnonzero(masks.sum(axis=1) > 1)
        logits[rows] = _forward(self.network, states, rows)
        if self._repeatable:
            # Float32 sums depend on the batch's shape, so any that fall near a rounding edge are redone.
            from_edge = np.abs((logits * _STEPS_PER_UNIT) % 1 - 0.5) / _STEPS_PER_UNIT
            if (rows := np.flatnonzero((masks & (from_edge < _ROUNDING_ERROR)).any(axis=1))).size:
                logits[rows] = _forward(self._in_float64(), states, rows)
        return np.where(masks, np.rint(logits * _STEPS_PER_UNIT) / _STEPS_PER_UNIT, -np.inf)

    @torch.no_grad()
    def _in_float64(self) -> Network:
        """With the weights as they are now, and on the CPU, since not every device has float64."""
        if self._twin is None or self._twin[0] is not self.network:
            self._twin = self.network, copy.deepcopy(self.network).cpu().double()
            self._twin_weights = list(self._twin[1].parameters())
        twin = self._twin[1]
        for own, present in zip(self._twin_weights, self.network.parameters(), strict=True):
            own.copy_(present.cpu())
        twin.knows_verdicts = self.network.knows_verdicts
        return twin


@torch.no_grad()
def _forward(network: Network, states: States, rows: np.ndarray) -> np.ndarray:
    logits = np.empty((len(rows), states.game.action_count))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # on products this small, threads mostly wait for each other
    try:
        for first in range(0, len(rows), _POSITIONS_AT_ONCE):
            raise_if_cancelled()
            part = slice(first, first + _POSITIONS_AT_ONCE)
            logits[part] = network.judge(states[rows[part]])[0].cpu().numpy()
    finally:
        torch.set_num_threads(threads)
    return logits
