"""The network as a policy for sb3-contrib's `MaskablePPO`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from fortress_agents.network import Shape
from fortress_agents.network.designs import FIRST, LATEST
from fortress_agents.network.model import Network
from fortress_env.errors import FortressError
from fortress_env.games import BASE_GAMES, Game, get_game
from fortress_env.states import States


def _find_game(action_space: spaces.Space[Any], given: Game | str | None) -> Game:
    named = [get_game(each) for each in (given, getattr(action_space, "game", None)) if each is not None]
    # How the cards are dealt makes no difference to a policy.
    if len({(game.columns, game.cells, game.building, game.empty) for game in named}) > 1:
        raise FortressError(f"policy_kwargs names {named[0].name}, but the environment plays {named[1].name}")
    for game in named or BASE_GAMES:
        if action_space == spaces.Discrete(game.action_count):
            return game
    raise FortressError(
        "FortressPolicy needs the observations and actions of a Fortress environment. "
        "If a wrapper has replaced its action space, give policy_kwargs={'game': ...}"
    )


class FortressPolicy(MaskableActorCriticPolicy):
    """`MaskablePPO(FortressPolicy, env)`. `policy_kwargs` may give `shape`, and `game`.

    Our action spaces name their game. For one that does not, it is the first base game of that size.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        game: Game | str | None = None,
        shape: Shape = Shape(),
        **keywords: Any,
    ) -> None:
        if isinstance(observation_space, spaces.Dict):
            raise FortressError("FortressPolicy needs the observations and actions of a Fortress environment")
        self.game, self.shape = _find_game(action_space, game), shape
        super().__init__(observation_space, action_space, lr_schedule, **keywords)

    def _build(self, lr_schedule: Schedule) -> None:
        self._learning_rate = lr_schedule(1)
        self._adopt(Network(self.game, self.shape))

    def _adopt(self, network: Network) -> None:
        self.network, self.shape = network, network.shape
        settings = {"lr": self._learning_rate, **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def load_state_dict(self, state_dict: Mapping[str, Any], *arguments: Any, **keywords: Any) -> Any:
        """A model's file holds no design, and a shape only if one was given, so the weights tell both."""
        weights = {name.removeprefix("network."): weight for name, weight in state_dict.items()}
        if (context := weights.get("layers.0.context.weight")) is not None:
            hidden, width = context.shape
            shape = Shape(width, hidden, sum(name.endswith(".context.weight") for name in weights))
            design = LATEST if "chance_head.weight" in weights else FIRST
            if (shape, design) != (self.network.shape, self.network.design.number):
                self._adopt(Network(self.game, shape, design).to(self.device))
        return super().load_state_dict(state_dict, *arguments, **keywords)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"game": self.game.name, "shape": self.shape}

    def _run(self, observations: Any, masks: Any) -> tuple[MaskableDistribution, Tensor]:
        if masks is None:
            masks = np.ones((len(observations), self.game.action_count), np.bool_)
        with self.network.fast_arithmetic():
            output = self.network.heads(States.of(observations, self.game), masks)
        distribution = self.action_dist.proba_distribution(action_logits=output.logits)
        distribution.apply_masking(masks)
        return distribution, output.values[:, None]

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._run(obs, action_masks)
        actions = distribution.get_actions(deterministic=deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution, values = self._run(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self._run(obs, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        return self._run(obs, np.zeros((len(obs), self.game.action_count), np.bool_))[1]
