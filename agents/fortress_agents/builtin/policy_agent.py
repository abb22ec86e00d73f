"""The network's best choice: one forward pass on the present position, and no search."""

import numpy as np
from torch import nn

from fortress_agents.builtin import opinions
from fortress_agents.builtin.choosing import (
    MOST_VISITS,
    REVISIT_COST,
    ChoosingAgent,
    disorder,
    earlier_visits,
)
from fortress_agents.network import protocol
from fortress_agents.protocol import GIVE_UP, Candidate
from fortress_env.games import Game
from fortress_env.states import Spelled, States

_STEPS_PER_UNIT = 32  # our network's logits count as equal within this, and the first action is taken
# It gives up after this many choices with a lower chance than that, and no progress between them.
_PATIENCE, _HOPELESS = 12, 0.08


class PolicyAgent(ChoosingAgent):
    """Plays any network, with the weights that it has at each choice."""

    most_visits = MOST_VISITS
    revisit_cost = REVISIT_COST

    def __init__(self, network: nn.Module, repeatable: bool = True) -> None:
        self.network, self._repeatable = protocol.check_network(network), repeatable
        self._opinions = opinions.Opinions()
        self._last: tuple[States, np.ndarray, np.ndarray, np.ndarray] | None = None

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        protocol.check_plays(self.network, game)
        super().reset(game, seeds)
        self._disorder, self._stalled = np.zeros((2, len(seeds)), np.int64)

    def begin(self, compacts: np.ndarray, episodes: np.ndarray) -> Spelled:
        self._stalled[episodes] = self._disorder[episodes] = 0
        return super().begin(compacts, episodes)

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        self._last = None
        return super().act(observations, masks, episodes)

    def choose(self, states: States, episodes: np.ndarray) -> np.ndarray:
        penalties = self.revisit_cost * earlier_visits(states)
        logits, chances = self._opinion(states, penalties)
        choices = (logits - penalties).argmax(axis=1)
        if self._may_give_up():
            now, before = disorder(states), self._disorder[episodes]
            stalled = np.where(now == before, self._stalled[episodes] + (chances < _HOPELESS), 0)
            self._disorder[episodes], self._stalled[episodes] = now, stalled
            choices[stalled >= _PATIENCE] = GIVE_UP
        self._last = states, episodes, logits, penalties
        return choices

    def _may_give_up(self) -> bool:
        network = self.network
        return (
            protocol.is_ours(network)
            and protocol.has_chance_head(network)
            and protocol.values_are_chances(network)
        )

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
        taken = int((logits - penalties)[row].argmax()) if self._stalled[episode] < _PATIENCE else None
        return [
            Candidate(
                states.describe_action(row, action),
                float(weights[action] / weights.sum()),
                action == taken,
                float(penalties[row, action]),
            )
            for action in ranked
        ]

    def _opinion(self, states: States, penalties: np.ndarray) -> opinions.Opinion:
        """Exact enough that the choice is the same in any batch. A forced one needs no network."""
        logits, values = np.where(masks := states.masks, 0.0, -np.inf), np.ones(len(states))
        rows = np.flatnonzero(masks.sum(axis=1) > 1)
        logits[rows], values[rows] = self._opinions.quick(self.network, states[rows])
        if self._repeatable:
            least, most = (
                self._rounded(logits + error) - penalties for error in (-opinions.ERROR, opinions.ERROR)
            )
            may_be_best = most >= least.max(axis=1, keepdims=True)
            in_doubt = (may_be_best.sum(axis=1) > 1) & (may_be_best & (least != most)).any(axis=1)
            in_doubt |= (abs(values - _HOPELESS) < opinions.ERROR) & self._may_give_up()
            if in_doubt.any():
                logits[in_doubt], values[in_doubt] = self._opinions.exact(self.network, states[in_doubt])
        return opinions.Opinion(self._rounded(logits), values)

    def _rounded(self, logits: np.ndarray) -> np.ndarray:
        return opinions.rounded(logits, _STEPS_PER_UNIT) if protocol.is_ours(self.network) else logits
