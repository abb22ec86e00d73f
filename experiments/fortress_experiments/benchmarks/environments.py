"""Steps a second, with masks and resets included.

Actions are recorded first and then replayed, for us and for the peer, so that choosing them is not timed.
"""

import math
import os
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from itertools import cycle, islice
from statistics import median
from types import SimpleNamespace
from typing import Any

import gymnasium
import numpy as np

from fortress_env.games import BASE_GAMES, Game
from fortress_env.options import ALL_ASSISTS, ASSISTS, observation_shape
from fortress_env.wrappers import mask_in_observation
from fortress_experiments.benchmarks.rows import Row
from fortress_experiments.benchmarks.timing import Setup, Trial, rates

_BATCH = 1024
_CARTPOLE = None  # in place of a game
_STEPS = "steps/s"
_ROUNDS = 15  # each is brief, and so easily upset
_WRAP = partial(mask_in_observation, library="rllib")
_OPTIONS: list[dict[str, Any]] = [
    {"reward": "win"},
    {"on_illegal": "raise"},
    {"concede": "always"},
    {"winnable_only": True},
    *({name: True} for name in ASSISTS),
]


def _naming(game: Game | None) -> dict[str, Any]:
    """The keywords that make a game, or with none CartPole."""
    return {"id": "CartPole-v1"} if game is None else {"id": game.env_id, "game": game.name}


def _random_actions(
    masks: Callable[[], np.ndarray] | None, count: int, random: np.random.Generator
) -> np.ndarray:
    if masks is None:
        return random.integers(2, size=count)
    legal = masks().reshape(count, -1)
    return (legal * (1 + random.random(legal.shape, np.float32))).argmax(axis=1)


def _replayed(env: Any, count: int, steps: int, reset: Callable[[], object], masks: Any) -> Trial:
    random, recorded = np.random.default_rng(0), []
    reset()
    for _ in range(steps):
        recorded.append(_random_actions(masks, count, random))
        env.step(recorded[-1])
    return Trial(count * steps, lambda: _step_all(env, recorded), reset)


def _step_all(env: Any, recorded: Any) -> None:
    for actions in recorded:
        env.step(actions)


def batch_trial(
    setup: Setup, game: Game | None, count: int = _BATCH, wrap: Any = None, **options: Any
) -> Trial:
    envs = gymnasium.make_vec(**_naming(game), num_envs=count, **options)
    masks = getattr(envs, "action_masks", None)
    envs = wrap(envs) if wrap else envs
    steps = setup.scaled(min(max(200_000 // count, 12), 5000))
    return _replayed(envs, count, steps, lambda: envs.reset(seed=0), masks)


def single_trial(setup: Setup, game: Game | None, wrap: Any = None, **options: Any) -> Trial:
    env = gymnasium.make(**_naming(game), **options)
    masks, random, recorded = getattr(env.unwrapped, "action_masks", None), np.random.default_rng(0), []
    env = wrap(env) if wrap else env

    def play(actions: list[int]) -> None:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    env.reset(seed=0)
    for _ in range(setup.scaled(10_000)):
        recorded += _random_actions(masks, 1, random).tolist()
        play(recorded[-1:])
    return Trial(len(recorded), lambda: play(recorded), lambda: env.reset(seed=0))


def _solver_games_trial(setup: Setup) -> Trial:
    """Whole wins. Each slot plays its own until the first of them is over."""
    lines = setup.wins(_BATCH)
    deals = list(islice(cycle(lines), _BATCH))
    recorded = np.array(list(zip(*(lines[deal] for deal in deals), strict=False)))
    envs = gymnasium.make_vec(**_naming(setup.game), num_envs=_BATCH, observation="compact")
    return Trial(
        recorded.size, lambda: _step_all(envs, recorded), lambda: envs.reset(options={"deal": deals})
    )


def _beside_cartpole(trials: dict[str, Trial], cartpole: Trial) -> Iterator[Row]:
    peer, *ours = rates(cartpole, *trials.values(), rounds=_ROUNDS)
    return (Row(name, rate, _STEPS, "CartPole", peer) for name, rate in zip(trials, ours, strict=True))


def _beside_memory(name: str, trial: Trial, count: int, game: Game) -> Row:
    """What bounds `planes`: filling new arrays as large as the observations and masks, and nothing else."""
    size = math.prod(observation_shape("planes")) + game.action_count

    def fill() -> None:
        for _ in range(trial.amount // count):
            np.ones((count, size), np.int8)

    ours, theirs = rates(trial, Trial(trial.amount, fill))
    peer = f"writing {size:,} bytes a step, at {median(theirs) * size / 1e9:.1f} GB/s"
    return Row(f"{name}, beside the memory", ours, _STEPS, peer, theirs)


def main_interfaces(setup: Setup) -> Iterator[Row]:
    batches = {"make_vec, 1,024 envs, compact": batch_trial(setup, setup.game, observation="compact")}
    if setup.can_be_won:
        batches["the same, along solver games"] = _solver_games_trial(setup)
    planes = batches["make_vec, 1,024 envs, planes"] = batch_trial(setup, setup.game)
    yield from _beside_cartpole(batches, batch_trial(setup, _CARTPOLE))
    yield _beside_memory("the same", planes, _BATCH, setup.game)
    yield from _beside_cartpole(
        {"gymnasium.make, one env": single_trial(setup, setup.game)}, single_trial(setup, _CARTPOLE)
    )
    if find_spec("stable_baselines3"):
        yield _sb3_adapter(setup)
    else:
        setup.missing.add("Stable-Baselines3")


def _sb3_adapter(setup: Setup) -> Row:
    from stable_baselines3.common.vec_env import DummyVecEnv

    from fortress_agents.sb3_env import FortressVecEnv

    def trial(envs: Any) -> Trial:
        def masks() -> np.ndarray:
            return np.asarray(envs.env_method("action_masks"))

        def step(actions: np.ndarray) -> None:
            masks()  # as MaskablePPO does before each step
            envs.step(actions)

        return _replayed(
            SimpleNamespace(step=step), 256, setup.scaled(40), lambda: (envs.seed(0), envs.reset()), masks
        )

    dummy = DummyVecEnv([lambda: gymnasium.make(**_naming(setup.game))] * 256)
    ours, theirs = rates(trial(FortressVecEnv(256, setup.game)), trial(dummy))
    return Row("SB3 adapter, 256 envs", ours, _STEPS, "DummyVecEnv", theirs)


def batch_sizes(setup: Setup) -> Iterator[Row]:
    cores = os.cpu_count() or 1
    for count in (1, 16, 65_536):
        variants: dict[str, dict[str, Any]] = {kind: {"observation": kind} for kind in ("compact", "planes")}
        if count > _BATCH and cores > 1:
            variants[f"compact, {cores} threads"] = {"observation": "compact", "threads": cores}
        trials = {
            f"batch of {count:,}, {name}": batch_trial(setup, setup.game, count, **options)
            for name, options in variants.items()
        }
        yield from _beside_cartpole(trials, batch_trial(setup, _CARTPOLE, count))
    largest = f"batch of {count:,}, planes"
    yield _beside_memory(largest, trials[largest], count, setup.game)


def every_game(setup: Setup) -> Iterator[Row]:
    games = dict.fromkeys((*BASE_GAMES, setup.game))
    batches = {f"{g.title}, 1,024 envs, compact": batch_trial(setup, g, observation="compact") for g in games}
    yield from _beside_cartpole(batches, batch_trial(setup, _CARTPOLE))
    singles = {f"{game.title}, one env": single_trial(setup, game) for game in games}
    yield from _beside_cartpole(singles, single_trial(setup, _CARTPOLE))


def every_option(setup: Setup) -> Iterator[Row]:
    usable = [options for options in _OPTIONS if "winnable_only" not in options or setup.can_be_won]
    named = {", ".join(f"{key}={value}" for key, value in options.items()): options for options in usable}
    named["all four assists"] = ALL_ASSISTS
    batch_only: dict[str, dict[str, Any]] = {
        "autoreset_mode=SameStep": {"autoreset_mode": "SameStep"},
        "mask wrapper": {"wrap": _WRAP},
    }
    batches = {
        f"1,024 envs, compact, {name}": batch_trial(setup, setup.game, observation="compact", **options)
        for name, options in (named | batch_only).items()
    }
    yield from _beside_cartpole(batches, batch_trial(setup, _CARTPOLE))
    named["mask wrapper"] = {"wrap": _WRAP}
    singles = {
        f"one env, {name}": single_trial(setup, setup.game, **options) for name, options in named.items()
    }
    yield from _beside_cartpole(singles, single_trial(setup, _CARTPOLE))
