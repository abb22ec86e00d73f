"""A user's own MaskablePPO model as an agent. Its file holds pickles, so it is loaded only when asked for."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.distributions import make_masked_proba_distribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from fortress_agents.builtin.assisted_agent import AssistedAgent
from fortress_agents.sb3_policy import FortressPolicy
from fortress_env.cancellation import raise_if_cancelled
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.options import ALL_ASSISTS, Options
from fortress_env.states import States

_CLOSE_CALL = 1e-3  # in logits; from one batch to another they differ by about 1e-5
_POSITIONS_AT_ONCE = 256  # keeps the activations in the CPU's cache


class Sb3Agent:
    """For a model trained in the default environment: its likeliest legal action, or a `sampled` one.

    The model may go on learning. Each batch of episodes is played with the weights that it has then.
    """

    def __init__(self, model: MaskablePPO, *, sampled: bool = False) -> None:
        if not isinstance(model, MaskablePPO):
            raise FortressError(f"the model is a MaskablePPO of sb3-contrib, not {model!r:.60}")
        self.action_choice = "sampled" if sampled else "likeliest"
        self.observation = _observation_kind(model.observation_space)
        # Not the whole model, whose environments and logs cannot be copied to workers.
        self._policy = model.policy
        wrapper = model.get_vec_normalize_env()
        self._scaling: Any = (
            (wrapper.obs_rms, wrapper.epsilon, wrapper.clip_obs) if wrapper and wrapper.norm_obs else None
        )

    def __getstate__(self) -> dict[str, Any]:
        """After learning, a policy's last distribution is part of a graph, which torch refuses to copy."""
        policy = copy.copy(self._policy)
        policy.action_dist = make_masked_proba_distribution(policy.action_space)
        return vars(self) | {"_policy": policy}

    def check_game(self, game: Game) -> None:
        if (space := self._policy.action_space) != spaces.Discrete(game.action_count):
            origin = f" (from {space.game})" if hasattr(space, "game") else ""
            raise FortressError(
                f"the model was not trained on the actions of {game.title}: "
                f"it has {space!s:.60}{origin:.120}, not Discrete({game.action_count}). Name its game"
            )

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        self.check_game(game)
        self._policy.set_training_mode(False)
        self._generators = list(map(np.random.default_rng, seeds)) if self.action_choice == "sampled" else []
        self._alone: dict[bytes, np.ndarray] = {}  # a loop meets the same close call again and again

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        masks = np.asarray(masks, np.bool_)
        actions = masks.argmax(axis=1)
        choosing = np.flatnonzero(np.count_nonzero(masks, axis=1) > 1)
        for first in range(0, len(choosing), _POSITIONS_AT_ONCE):
            raise_if_cancelled()
            rows = choosing[first : first + _POSITIONS_AT_ONCE]
            actions[rows] = self._choose(observations[rows], masks[rows], episodes[rows])
        return actions

    def _choose(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        # With Gumbel noise added, the highest logit is a sample from their softmax.
        noise = np.zeros(masks.shape)
        if self._generators:
            noise[:] = [self._generators[episode].gumbel(size=masks.shape[1]) for episode in episodes]
        scores = self._logits(observations, masks) + noise
        # Float32 sums depend on the batch's shape. So close calls are judged alone, which gives each
        # position the action that it would get in a batch of one.
        second, best = np.partition(scores, -2, axis=1)[:, -2:].T
        for row in np.flatnonzero(best - second < _CLOSE_CALL):
            if (key := observations[row].tobytes() + masks[row].tobytes()) not in self._alone:
                self._alone[key] = self._logits(observations[[row]], masks[[row]])[0]
            scores[row] = self._alone[key] + noise[row]
        return scores.argmax(axis=1)

    @torch.no_grad()
    def _logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        policy: Any = self._policy
        if self._scaling:
            seen, epsilon, most = self._scaling
            observations = ((observations - seen.mean) / np.sqrt(seen.var + epsilon)).clip(-most, most)
        if isinstance(policy, FortressPolicy):
            # Its own distribution may be in bfloat16, whose errors are far wider than a close call.
            logits = policy.network.heads(States.of(observations, policy.game), masks).logits
        elif type(policy) is MaskableActorCriticPolicy:
            # Making a distribution takes longer than the stock MLP does.
            features = policy.pi_features_extractor(
                torch.as_tensor(observations, device=policy.device).float()
            )
            logits = policy.action_net(policy.mlp_extractor.forward_actor(features))
        else:
            logits = policy.get_distribution(policy.obs_to_tensor(observations)[0], masks).distribution.logits
        if logits.isnan().any():
            raise FortressError("the model's logits are not numbers: its training has diverged")
        return np.where(masks, logits.cpu().numpy(), -np.inf)


class AssistedSb3Agent(AssistedAgent):
    """For a model trained with all the assists: its choices are spelled out in the default environment."""

    def __init__(self, model: MaskablePPO, *, sampled: bool = False) -> None:
        super().__init__(chooser := Sb3Agent(model, sampled=sampled), ALL_ASSISTS)
        self.action_choice = chooser.action_choice

    def check_game(self, game: Game) -> None:
        self.chooser.check_game(game)


def _observation_kind(space: spaces.Space[Any]) -> str:
    for kind in ("planes", "compact"):
        if Options(observation=kind).observation_space() == space:
            return kind
    raise FortressError(f"the model was not trained on planes or compact observations: it has {space!s:.100}")


def load_sb3_agent(path: Path, game: Game, assisted: bool, sampled: bool) -> Sb3Agent | AssistedSb3Agent:
    try:
        model = MaskablePPO.load(path, device="cpu")
    except Exception as error:  # unpickling can raise anything
        raise FortressError(f"cannot load {path} as a MaskablePPO model: {error!s:.200}") from error
    try:
        agent = (AssistedSb3Agent if assisted else Sb3Agent)(model, sampled=sampled)
        agent.check_game(game)
    except FortressError as error:
        raise FortressError(f"{path}: {error}") from None
    return agent
