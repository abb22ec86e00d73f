"""sb3-contrib's MaskablePPO in the assisted environment, from reward alone."""

from pathlib import Path
from typing import Annotated, Any, Literal, cast

import numpy as np
import torch
from pydantic import Field
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from fortress_agents.sb3_env import FortressVecEnv
from fortress_agents.sb3_policy import FortressPolicy
from fortress_agents.training.config import (
    MOST_AT_ONCE,
    Count,
    Layers,
    LearningRate,
    NonNegative,
    Positive,
    RunConfig,
    Share,
    checked_config,
)
from fortress_agents.training.process_state import seed_torch
from fortress_agents.training.run import Run, open_run
from fortress_env.errors import FortressError
from fortress_env.options import ALL_ASSISTS

_MOST_CHOICES = 150
_LOGGED = ("value_loss", "entropy_loss", "approx_kl")


@checked_config
class PpoConfig(RunConfig):
    layers: Layers = 6  # reward teaches more slowly than labels, so a quicker network does better
    learning_rate: LearningRate = 1.5e-3
    envs: Count = 128
    rollout: Count = 32  # choices in each env between updates
    batch_size: Annotated[Count, Field(ge=2)] = 256  # advantages are divided by their spread in each batch
    epochs: Count = 1  # new games cost less than a second pass over old ones
    gamma: Share = 0.995
    gae_lambda: Share = 0.85
    clip_range: Annotated[Positive, Field(le=1e9)] = 0.2
    entropy_weight: NonNegative = 0.02
    value_weight: NonNegative = 2.0
    reward: Literal["cards", "win"] = "cards"
    winnable_only: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        steps = self.envs * self.rollout
        if steps > MOST_AT_ONCE:
            raise FortressError(f"envs * rollout should be at most {MOST_AT_ONCE:,}")
        if steps % self.batch_size == 1:
            raise FortressError(
                f"batch_size={self.batch_size} leaves a last batch of one step, as envs * rollout is {steps}"
            )


class _Bookkeeper(BaseCallback):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run
        self._finished = False

    def _on_rollout_start(self) -> None:
        # The last rollout has been learned from by now.
        logged = self.logger.name_to_value
        self._run.note(
            **{name: float(logged[f"train/{name}"]) for name in _LOGGED if f"train/{name}" in logged}
        )
        self._finished = not self._run.goes_on()

    def _on_step(self) -> bool:
        return not self._finished

    def _on_rollout_end(self) -> None:
        self._run.steps += self.model.n_envs * cast(MaskablePPO, self.model).n_steps


def train(config: PpoConfig, folder: Path | str, resume: bool = False, overwrite: bool = False) -> Run:
    options = {
        "observation": "compact",
        "reward": config.reward,
        "winnable_only": config.winnable_only,
        **ALL_ASSISTS,
    }
    with open_run("ppo", config, folder, resume, overwrite) as run:
        env = FortressVecEnv(config.envs, config.game, max_episode_steps=_MOST_CHOICES, **options)
        # In place of the model's `seed`, which would also seed other devices and change cuDNN's flags.
        seed = int(run.random.integers(2**31))
        np.random.seed(seed)
        seed_torch(seed, torch.device(config.device))
        model = MaskablePPO(
            FortressPolicy,
            env,
            learning_rate=lambda _: run.learning_rate,
            n_steps=config.rollout,
            batch_size=config.batch_size,
            n_epochs=config.epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            ent_coef=config.entropy_weight,
            vf_coef=config.value_weight,
            policy_kwargs={"game": config.game},
            device=config.device,
        )
        model.policy.network, model.policy.optimizer = run.network, cast(Any, run.optimizer)
        model.set_logger(Logger(None, []))
        env.seed(list(range(run.stream_seed, run.stream_seed + config.envs)))
        model.learn(2**62, _Bookkeeper(run), log_interval=2**62)
    return run
