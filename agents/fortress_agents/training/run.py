"""A training run's budget, validation, logs and checkpoints."""

import itertools
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numba.core import event
from torch import nn

from fortress_agents.builtin.policy_agent import PolicyAgent
from fortress_agents.episodes import play
from fortress_agents.network import checkpoints, protocol
from fortress_agents.network.model import Network
from fortress_agents.training import divergence
from fortress_agents.training.clock import TrainingClock
from fortress_agents.training.config import DEFAULT_MINUTES, RunConfig
from fortress_agents.training.event_log import EventLog
from fortress_agents.training.exercises import Exercise, Pass, in_passes
from fortress_agents.training.folder import set_run_aside
from fortress_agents.training.history import Record
from fortress_agents.training.interrupts import Interrupts
from fortress_agents.training.optimizer import MixedOptimizer
from fortress_agents.training.seeds import first_stream_seed, validation_deals
from fortress_agents.training.tables import Table
from fortress_agents.training.workers import Workers
from fortress_env.cancellation import raise_if_cancelled
from fortress_env.deals import deal_compacts
from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game
from fortress_env.states import States

# From some fresh training deals and the share of the budget spent, the deals or positions to play.
Curriculum = Callable[[list[int], float], Any]
_WARM_UP = 0.01  # of the budget
_MOST_FORCED_STEPS = 20_000


class Run:
    """A trainer loops `while run.goes_on()`, calls `update`, and says what it has `played`."""

    def __init__(
        self,
        config: RunConfig,
        folder: Path,
        network: nn.Module,
        record: Record,
        interrupts: Interrupts,
        replaces: bool,
        curriculum: Curriculum | None,
    ) -> None:
        self._curriculum = curriculum
        self.config, self.folder, self.game = config, folder, get_game(config.game)
        self.network, self.record = network, record
        self.positions_at_once = protocol.positions_at_once(network)
        self.workers = Workers(config.workers, protocol.a_weight(network).device)
        # Ours has no modes to switch, so threads can use it at once.
        self._network_lock = nullcontext() if protocol.is_ours(network) else threading.RLock()
        self.optimizer = MixedOptimizer(
            network.parameters(), config.learning_rate, config.weight_decay, interrupts
        )
        self.steps: int = record["steps"]
        self.stream_seed = first_stream_seed(config.seed, self.steps)
        self.random = np.random.default_rng(self.stream_seed)
        self._seeds_taken, self._seeds_lock = 0, threading.Lock()
        self._forced_steps: int | None = 0  # None once there has been a choice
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
                protocol.in_mode(self.network, training=True),
                torch.enable_grad(),
            ):
                self._save()
                deals = validation_deals(self.game, self.config.validation_deals)
                self._validation = deal_compacts(deals, self.game)
                print(f"training; validating on {len(deals)} winnable deals", file=sys.stderr)
                with self.workers:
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
            with self._network_lock:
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

    def seating(self, tables: int) -> list[Game]:
        """The game of each of at least this many tables."""
        games = self.config.games_played()
        count = max(tables, len(games), self.workers.count + 1)
        return [games[index % len(games)] for index in self.random.permutation(count)]

    def table(self, game: Game, size: int, **options: Any) -> Table:
        curriculum = self._curriculum
        starts = None if curriculum is None else lambda deals: curriculum(deals, self.progress)
        return Table(game, self.take_seeds(size), starts, **options)

    def take_seeds(self, count: int) -> range:
        """Of streams that nothing else draws from."""
        with self._seeds_lock:
            first, self._seeds_taken = self.stream_seed + self._seeds_taken, self._seeds_taken + count
        return range(first, first + count)

    def played(self, steps: int, had_a_choice: bool) -> None:
        self.steps += steps
        self._forced_steps = (
            None if had_a_choice or self._forced_steps is None else self._forced_steps + steps
        )
        # A curriculum may begin with positions that the assists win by themselves.
        if self._curriculum is None and (self._forced_steps or 0) >= _MOST_FORCED_STEPS:
            raise FortressError(
                f"{self.game.name} has nothing to learn: with the assists, "
                f"none of {self._forced_steps:,} positions offered a choice"
            )

    @torch.no_grad()
    def judge(self, states: States, masks: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The logits and the reward to come, with nothing to be learned from them."""
        logits, values = np.empty((len(states), states.game.action_count), np.float32), np.empty(len(states))
        masks = states.masks if masks is None else masks
        with self._network_lock, protocol.in_mode(self.network, training=False):
            for rows in self.pieces(len(states)):
                raise_if_cancelled()
                output = protocol.heads(self.network, states[rows], masks[rows])
                divergence.check_logits(output.logits)
                logits[rows], values[rows] = output.logits.cpu().numpy(), output.values.cpu().numpy()
        return logits, values

    def pieces(self, count: int) -> list[slice]:
        """Even shares of so many rows, each small enough to pass through the network at once."""
        edges = np.linspace(0, count, -(-count // self.positions_at_once) + 1).astype(int).tolist()
        return list(itertools.starmap(slice, itertools.pairwise(edges)))

    def prepare(self, exercises: Iterable[Exercise]) -> Iterable[Pass]:
        """A worker encodes them all now. A lone thread waits until each is due, while it is in the cache."""
        passes = in_passes(self.network, exercises)
        return list(passes) if self.workers.count else passes

    def update(self, passes: Iterable[Pass], weights: Mapping[str, float]) -> None:
        """One step down the weighted sum of all the losses. Those with no weight are only noted."""
        with self._network_lock:
            self.optimizer.zero_grad()
            totals: dict[str, float] = {}
            for each in passes:
                named = [pair for losses in each.losses(self.network) for pair in losses.items()]
                stacked = torch.stack([loss for _, loss in named])
                stacked.backward(stacked.new_tensor([weights.get(name, 0) for name, _ in named]))
                for (name, _), value in zip(named, stacked.tolist(), strict=True):
                    totals[name] = totals.get(name, 0) + value
            self.note(**totals)
            for group in self.optimizer.param_groups:
                group["lr"] = self.learning_rate
            self.optimizer.step()

    def note(self, **losses: float) -> None:
        for name, value in losses.items():
            divergence.check_loss(name, value)
            self._losses.setdefault(name, []).append(value)

    def _checkpoint(self, finished: bool = False) -> None:
        self.judge(States.of(self._validation[: self.positions_at_once], self.game))  # checks for overflow
        with ExitStack() as arithmetic:
            if isinstance(self.network, Network):
                arithmetic.enter_context(self.network.fast_arithmetic())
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
