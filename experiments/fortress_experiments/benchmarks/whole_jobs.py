"""Evaluation, labelling, training and rendering."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import gymnasium
import numpy as np

from fortress_env.deals import deal
from fortress_env.moves import replay
from fortress_env.solver import grade_moves, solve_many
from fortress_experiments.benchmarks.timing import Row, Setup, Trial, best_rates
from fortress_experiments.evaluation.evaluator import evaluate

_FIRST = 500_001


def larger_jobs(setup: Setup) -> Iterator[Row]:
    game, has_torch = setup.game, find_spec("sb3_contrib") is not None
    size = 10_000 if game.name == "fortress" else 300  # the other games are far longer
    counts = {"random": size, "heuristic": size, "solver": size} | (
        {"policy": size // 5, "search": size // 25} if has_torch else {}
    )
    for agent, count in counts.items():
        run = partial(evaluate, agent, game=game, progress=False)
        trial = Trial(
            setup.scaled(count), partial(run, range(_FIRST, _FIRST + setup.scaled(count))), partial(run, 2)
        )
        yield Row(f"evaluate, {agent}", best_rates(trial, rounds=1)[0], "deals/s")

    wins = solve_many(range(_FIRST, _FIRST + setup.scaled(size // 50) + 50), game, actions=True).lines
    trail = [p for row, line in wins.items() for p in replay(deal(_FIRST + row, game), line)[:-1]]
    compacts = np.array([position.observation for position in trail[: setup.scaled(size)]])
    yield Row(
        "grade_moves, along wins",
        best_rates(Trial(len(compacts), partial(grade_moves, compacts, game)), rounds=2)[0],
        "positions/s",
    )

    for mode in ("rgb_array", "ansi"):
        yield _rendering(setup, mode, *next(iter(wins.items())))
    if has_torch:
        yield from (_training(setup, trainer) for trainer in ("imitation", "ppo"))


def _rendering(setup: Setup, mode: str, row: int, line: list[int]) -> Row:
    env = gymnasium.make(setup.game.env_id, render_mode=mode)

    def play() -> None:
        for action in line:
            env.step(action)
            env.render()

    trial = Trial(len(line), play, partial(env.reset, options={"deal": _FIRST + row}))
    return Row(f"render, {mode}", best_rates(trial)[0], "frames/s")


def _training(setup: Setup, trainer: str) -> Row:
    from fortress_agents.training.launch import train

    for minutes in (0.01, 0.2 * setup.scale):  # the first run loads the kernels
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            steps = train(trainer, folder, game=setup.game.name, minutes=minutes, validation_deals=1).steps
            seconds = time.perf_counter() - began
    return Row(f"train {trainer}", steps / seconds, "steps/s")
