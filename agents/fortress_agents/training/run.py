"""A training run's budget, validation, logs and checkpoints."""

import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from fortress_agents.builtin.policy_agent import PolicyAgent
from fortress_agents.episodes import play
from fortress_agents.network import Shape, checkpoints
from fortress_agents.network.model import Network
from fortress_agents.training.config import DEFAULT_MINUTES, RunConfig
from fortress_agents.training.optimizer import MixedOptimizer
from fortress_agents.training.seeds import first_stream_seed, validation_deals
from fortress_env.deals import deal_compacts
from fortress_env.errors import FortressError
from fortress_env.games import get_game

_WARM_UP = 0.01  # of the budget


class Run:
    """Used as `with Run(...) as run`, so that Ctrl-C leaves a checkpoint."""

    def __init__(self, trainer: str, config: RunConfig, folder: Path, resume: bool, overwrite: bool) -> None:
        self.config, self.folder, self.game = config, folder, get_game(config.game)
        self.record: dict[str, Any] = {"trainer": trainer, "config": asdict(config), "finished": False}
        self.record |= {"steps": 0, "seconds": 0.0, "cpu_seconds": 0.0, "curve": []}
        self._optimizer_state: checkpoints.Tensors = {}
        device = _check_device(config.device)
        torch.set_num_threads(config.threads)
        torch.manual_seed(config.seed % 2**63)
        self.network = (self._resume() if resume else self._start(overwrite)).to(device)
        self.network.knows_verdicts = trainer == "imitation"
        self.steps: int = self.record["steps"]
        self.stream_seed = first_stream_seed(config.seed, self.steps)
        self.random = np.random.default_rng(self.stream_seed)
        self._began = time.monotonic() - self.record["seconds"]
        self._cpu_began = time.process_time() - self.record["cpu_seconds"]
        self._last_checkpoint = time.monotonic()
        self._validation = deal_compacts(validation_deals(self.game, config.validation_deals), self.game)
        self._losses: dict[str, list[float]] = {}
        self.optimizer = MixedOptimizer(self.network.parameters(), config.learning_rate, config.weight_decay)
        self.optimizer.restore(self._optimizer_state)

    def _start(self, overwrite: bool) -> Network:
        config = self.config
        if (self.folder / checkpoints.RECORD_NAME).exists() and not overwrite:
            raise FortressError(
                f"{self.folder} already holds a run: pass --resume or --overwrite, or another --out"
            )
        if config.init is None:
            return Network(self.game, Shape(config.width, config.hidden, config.layers))
        source = checkpoints.shipped_folder(self.game) if config.init == "policy" else Path(config.init)
        network = checkpoints.load_network(source, self.game, config.transfer)
        self.record["started_from"] = checkpoints.read_record(source)
        return network

    def _resume(self) -> Network:
        record = checkpoints.read_record(self.folder)
        if any(type(record.get(key)) is not type(value) for key, value in self.record.items()):
            raise FortressError(f"{self.folder / checkpoints.RECORD_NAME} is damaged: a field is missing")
        if record["finished"]:
            raise FortressError(
                f"{self.folder} is finished: to train on, pass it as --init with another --out"
            )
        self._optimizer_state = checkpoints.read_tensors(self.folder, record, "optimizer")
        self.record = record | {"config": self.record["config"]}
        return checkpoints.load_network(self.folder, self.game)

    def __enter__(self) -> Self:
        self._save()
        self._board = SummaryWriter(str(self.folder / "tensorboard"), purge_step=self.steps)
        print(
            f"training in {self.folder}; validating on {len(self._validation)} winnable deals",
            file=sys.stderr,
        )
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        try:
            if kind is None:
                self._validate()
                self.record["finished"] = True
            if kind in (None, KeyboardInterrupt):
                self._save()
        finally:
            self._board.close()

    @property
    def progress(self) -> float:
        minutes, steps = self.config.minutes, self.config.steps
        if minutes is None and steps is None:
            minutes = DEFAULT_MINUTES
        by_clock = (time.monotonic() - self._began) / (60 * minutes) if minutes else 0
        return min(max(by_clock, self.steps / steps if steps else 0), 1)

    @property
    def learning_rate(self) -> float:
        progress = self.progress
        return self.config.learning_rate * min(0.1 + progress / _WARM_UP, 1 - progress)

    def note(self, **losses: float) -> None:
        """Call between updates: logs, validates and saves when that is due."""
        for name, value in losses.items():
            self._losses.setdefault(name, []).append(value)
        if time.monotonic() - self._last_checkpoint >= self.config.checkpoint_seconds and self.progress < 1:
            self._validate()
            self._save()

    def _validate(self) -> None:
        with self.network.fast_arithmetic():
            episodes = play(PolicyAgent(self.network, repeatable=False), self.game, self._validation)
        won = sum(episode.outcome == "won" for episode in episodes) / len(episodes)
        seconds = round(time.monotonic() - self._began, 1)
        self.record["curve"].append({"steps": self.steps, "seconds": seconds, "won": won})
        self._board.add_scalar("validation/won", won, self.steps)
        means = {name: float(np.mean(values)) for name, values in self._losses.items()}
        for name, mean in means.items():
            self._board.add_scalar(f"train/{name}", mean, self.steps)
        self._board.flush()
        self._losses.clear()
        losses = "".join(f"  {name} {mean:.4f}" for name, mean in means.items())
        print(
            f"{self.progress:4.0%}  {seconds / 60:5.1f} min  {self.steps:11,} steps  won {won:6.1%}{losses}",
            file=sys.stderr,
        )

    def _save(self) -> None:
        self.record["steps"], self.record["seconds"] = self.steps, round(time.monotonic() - self._began, 1)
        self.record["cpu_seconds"] = round(time.process_time() - self._cpu_began, 1)
        optimizer = None if self.record["finished"] else self.optimizer.tensors()
        checkpoints.save(self.folder, self.network, self.record, optimizer)
        self._last_checkpoint = time.monotonic()


def _check_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).cpu().new_zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise FortressError(f"cannot use the device {name!r}: {str(error).splitlines()[0][:100]}") from error
