"""MaskablePPO as it comes, with its MLP and no assists, and the files that keep its runs."""

import json
import time
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from sb3_contrib import MaskablePPO

from fortress_agents.sb3_env import FortressVecEnv
from fortress_agents.training.process_state import borrowed
from fortress_env.errors import FortressError
from fortress_env.files import check_writable, replacing
from fortress_env.games import Game

_CPU = torch.device("cpu")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Whatever is not here is MaskablePPO's default."""

    steps: int  # MaskablePPO rounds them up to whole rollouts
    envs: int
    n_steps: int
    batch_size: int
    n_epochs: int
    learning_rate: float
    winnable_only: bool = False


@dataclass(frozen=True)
class StockRun:
    game: Game
    settings: Settings
    seed: int
    path: Path

    def train(self, env_seeds: list[int] | None = None) -> None:
        """On one thread, and on the streams of `seed` unless `env_seeds` names others."""
        check_writable(self.path)
        with borrowed(_CPU, threads=1):
            model = self._untrained()
            if env_seeds is not None:
                model.env.seed(env_seeds)  # type: ignore[union-attr, arg-type]
            started = time.process_time()
            model.learn(self.settings.steps)
            cost = {"steps": model.num_timesteps, "cpu_seconds": round(time.process_time() - started, 1)}
        # Saved with the model, so that a run is one file and is never found half written.
        model.stock_run = {"plan": self._plan, "cost": cost}  # type: ignore[attr-defined]
        with replacing(self.path) as scratch:
            model.save(scratch)

    def load(self) -> tuple[MaskablePPO, dict[str, Any]]:
        """The trained model, and its steps and CPU time. Unlike `MaskablePPO.load`, this runs no pickle."""
        try:
            with zipfile.ZipFile(self.path) as archive:
                record = json.loads(archive.read("data"))["stock_run"]
            plan, cost = record["plan"], record["cost"]
            changes = [f"{key} {plan[key]}, not {own}" for key, own in self._plan.items() if plan[key] != own]
            if not changes:
                with borrowed(_CPU, threads=1):
                    model = self._untrained()
                model.set_parameters(str(self.path), device=_CPU)
                return model, cost
        except Exception as error:  # zipfile, json and torch each have their own
            raise FortressError(
                f"{self.path} is damaged, or is no run of the ladder ({type(error).__name__}): "
                "move it away to train it again"
            ) from error
        raise FortressError(f"{self.path} was trained with {'; '.join(changes):.200}: choose another folder")

    @property
    def _plan(self) -> dict[str, Any]:
        return {"game": self.game.name, "seed": self.seed, **asdict(self.settings)}

    def _untrained(self) -> MaskablePPO:
        settings = self.settings
        return MaskablePPO(
            "MlpPolicy",
            FortressVecEnv(settings.envs, self.game, winnable_only=settings.winnable_only),
            learning_rate=settings.learning_rate,
            n_steps=settings.n_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.n_epochs,
            seed=self.seed,
            device=_CPU,
        )
