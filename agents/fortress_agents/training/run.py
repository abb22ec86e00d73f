"""A training run's budget, validation, logs and checkpoints."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from numba.core import event

from fortress_agents.builtin.policy_agent import PolicyAgent
from fortress_agents.episodes import play
from fortress_agents.network import Shape, checkpoints
from fortress_agents.network.model import Network
from fortress_agents.training import divergence, process_state
from fortress_agents.training.clock import TrainingClock
from fortress_agents.training.config import DEFAULT_MINUTES, RunConfig
from fortress_agents.training.event_log import EventLog
from fortress_agents.training.folder import resumable_run, set_run_aside, sole_writer
from fortress_agents.training.history import Record
from fortress_agents.training.interrupts import Interrupts
from fortress_agents.training.optimizer import MixedOptimizer
from fortress_agents.training.seeds import first_stream_seed, validation_deals
from fortress_env.deals import deal_compacts
from fortress_env.errors import FortressError
from fortress_env.games import get_game
from fortress_env.solver import check_often_winnable

_WARM_UP = 0.01  # of the budget
_MOST_PARAMETERS = 100_000_000  # keeps a checkpoint's files small enough to be read back


@contextmanager
def open_run(
    trainer: str, config: RunConfig, folder: Path | str, resume: bool, overwrite: bool
) -> Iterator["Run"]:
    """A trainer's frame. The run is marked finished only if the block ends without an exception."""
    folder, device = Path(folder), _check_device(config.device)
    if resume and overwrite:
        raise FortressError("pass --resume or --overwrite, not both")
    check_often_winnable(get_game(config.game))  # validation needs such deals, whatever the trainer plays
    with process_state.borrowed(device, config.threads), Interrupts() as interrupts:
        process_state.seed_torch(config.seed % 2**63, device)
        start = None if resume else _fresh_start(trainer, config)  # a bad `init` leaves no folder behind
        with sole_writer(folder):
            replaces = not resume and (folder / checkpoints.RECORD_NAME).exists()
            if replaces and not overwrite:
                raise FortressError(
                    f"{folder} already holds a run: pass --resume or --overwrite, or another --out"
                )
            network, record = start or _stored_start(trainer, config, folder)
            run = Run(config, folder, network.to(device), record, interrupts, replaces)
            if resume:
                run.optimizer.restore(checkpoints.read_tensors(folder, record, "optimizer"))
            with run.supervised():
                yield run


def _check_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).cpu().new_zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise FortressError(f"cannot use the device {name!r}: {str(error).splitlines()[0][:100]}") from error


def _fresh_start(trainer: str, config: RunConfig) -> tuple[Network, Record]:
    record: Record = {"trainer": trainer, "config": asdict(config), "finished": False}
    record |= {"steps": 0, "seconds": 0.0, "cpu_seconds": 0.0, "curve": []}
    if config.init is not None:
        network, record["started_from"] = checkpoints.load(config.init, config.game, config.transfer)
        return network, record
    game, shape = get_game(config.game), Shape(config.width, config.hidden, config.layers)
    with torch.device("meta"):
        size = sum(parameter.numel() for parameter in Network(game, shape).parameters())
    if size > _MOST_PARAMETERS:
        raise FortressError(
            f"width, hidden and layers make {size:,} parameters; the most is {_MOST_PARAMETERS:,}"
        )
    return Network(game, shape), record


def _stored_start(trainer: str, config: RunConfig, folder: Path) -> tuple[Network, Record]:
    record = resumable_run(folder, trainer, config) | {"config": asdict(config)}
    return checkpoints.load(folder, config.game).network, record


class Run:
    """A trainer loops `while run.goes_on()`, and adds to `steps` the choices that it makes."""

    def __init__(
        self,
        config: RunConfig,
        folder: Path,
        network: Network,
        record: Record,
        interrupts: Interrupts,
        replaces: bool,
    ) -> None:
        self.config, self.folder, self.game = config, folder, get_game(config.game)
        self.network, self.record = network, record
        network.knows_verdicts = record["trainer"] == "imitation"
        self.optimizer = MixedOptimizer(
            network.parameters(), config.learning_rate, config.weight_decay, interrupts
        )
        self.steps: int = record["steps"]
        self.stream_seed = first_stream_seed(config.seed, self.steps)
        self.random = np.random.default_rng(self.stream_seed)
        self._interrupts = interrupts
        self._replaces = replaces  # the folder still holds an earlier run
        self._clock = TrainingClock(record["seconds"], record["cpu_seconds"])
        self._saved_steps, self._saved_seconds = self.steps, self._clock.seconds
        self._log = EventLog(folder)
        self._losses: dict[str, list[float]] = {}

    @contextmanager
    def supervised(self) -> Iterator[None]:
        """Saves at the start, at the end and on an interrupt, but never after a failure."""
        try:
            with (
                event.install_listener(TrainingClock.EVENT, self._clock),
                self.network.move_head.register_forward_hook(divergence.check_logits),
            ):
                self._save()
                deals = validation_deals(self.game, self.config.validation_deals)
                self._validation = deal_compacts(deals, self.game)
                print(f"training; validating on {len(deals)} winnable deals", file=sys.stderr)
                yield
                if not self.optimizer.has_stepped:
                    raise FortressError(f"{self.steps:,} steps gave nothing to learn from. {self._kept()}")
                self._checkpoint(finished=True)
        except divergence.DivergedError as error:
            raise FortressError(
                f"training diverged after {self.steps:,} steps: {error}. {self._kept()}"
            ) from None
        except BaseException as error:
            # Compiled code may turn an interrupt into another error.
            if self._interrupts.received or isinstance(error, KeyboardInterrupt):
                if not self.record["finished"]:
                    self._save()
                self._interrupts.raise_if_received()
            raise

    def _kept(self) -> str:
        kept = "the earlier run" if self._replaces else f"the checkpoint of step {self._saved_steps:,}"
        return f"{self.folder} keeps {kept}"

    def goes_on(self) -> bool:
        """Call between updates. Validates and saves when that is due. The first call starts the clock."""
        self._interrupts.raise_if_received()
        self._clock.start()
        if self.steps and self.progress >= 1:
            return False
        due = self._clock.seconds - self._saved_seconds >= self.config.checkpoint_seconds
        if due and self.steps > self._saved_steps and self.optimizer.has_stepped:
            self._checkpoint()
        return True

    @property
    def progress(self) -> float:
        minutes, steps = self.config.minutes, self.config.steps
        if minutes is None and steps is None:
            minutes = DEFAULT_MINUTES
        by_clock = self._clock.seconds / (60 * minutes) if minutes else 0
        return min(max(by_clock, self.steps / steps if steps else 0), 1)

    @property
    def learning_rate(self) -> float:
        progress = self.progress
        if progress == 1 and not self.optimizer.has_stepped:
            progress = 0  # a budget that ends before the first update still buys that one
        return self.config.learning_rate * min(0.1 + progress / _WARM_UP, 1 - progress)

    def note(self, **losses: float) -> None:
        for name, value in losses.items():
            divergence.check_loss(name, value)
            self._losses.setdefault(name, []).append(value)

    def _checkpoint(self, finished: bool = False) -> None:
        with self.network.fast_arithmetic():
            episodes = play(PolicyAgent(self.network, repeatable=False), self.game, self._validation)
        won, seconds = (
            sum(episode.outcome == "won" for episode in episodes) / len(episodes),
            self._clock.seconds,
        )
        means = {name: float(np.mean(values)) for name, values in self._losses.items()}
        self._losses.clear()
        self._interrupts.raise_if_received()
        with self._interrupts.held():
            self.record["curve"].append({"steps": self.steps, "seconds": round(seconds, 1), "won": won})
            self.record["finished"] = finished
            self._write()
            self._log.add(
                self.steps, {"validation/won": won} | {f"train/{name}": mean for name, mean in means.items()}
            )
        losses = "".join(f"  {name} {mean:.4f}" for name, mean in means.items())
        print(
            f"{self.progress:4.0%}  {seconds / 60:5.1f} min  {self.steps:11,} steps  won {won:6.1%}{losses}",
            file=sys.stderr,
        )

    def _save(self) -> None:
        """Without a validation. An earlier run does not make way for one that has learned nothing."""
        if not self._replaces or (self.steps and self.optimizer.has_stepped):
            with self._interrupts.held():
                self._write()

    def _write(self) -> None:
        if self._replaces:
            set_run_aside(self.folder)
        self.record["steps"], self.record["seconds"] = self.steps, round(self._clock.seconds, 1)
        self.record["cpu_seconds"] = round(self._clock.cpu_seconds, 1)
        optimizer = None if self.record["finished"] else self.optimizer.tensors()
        checkpoints.save(self.folder, self.network, self.record, optimizer)
        self._replaces, self._saved_steps, self._saved_seconds = False, self.steps, self._clock.seconds
