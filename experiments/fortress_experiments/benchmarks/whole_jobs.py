"""Evaluation, labelling, training and rendering."""

import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import gymnasium
import numpy as np

from fortress_env.deals import deal
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.moves import replay
from fortress_env.solver import grade_moves
from fortress_experiments.benchmarks.rows import Row
from fortress_experiments.benchmarks.timing import FIRST_DEAL, Setup, Trial, rates
from fortress_experiments.evaluation.evaluator import evaluate


def larger_jobs(setup: Setup) -> Iterator[Row]:
    game, has_torch = setup.game, find_spec("sb3_contrib") is not None
    is_slow = game.cells or game.building.has_alike_cards  # such games have far more moves to try
    size = 300 if is_slow else 10_000
    counts = {"random": size, "heuristic": size, "solver": size}
    if has_torch:
        counts |= {"policy": size // 5, "search": size // 20}
    for agent, count in counts.items():
        run = partial(evaluate, agent, game=game, progress=False)
        deals = range(FIRST_DEAL, FIRST_DEAL + setup.scaled(count))
        trial = Trial(len(deals), partial(run, deals), partial(run, 2))
        yield Row(f"evaluate, {agent}", rates(trial, rounds=3)[0], "deals/s")
    if not setup.can_be_won:
        return

    wins = setup.wins(setup.scaled(size // 50))
    trail = [p for number, line in wins.items() for p in replay(deal(number, game), line)[:-1]]
    compacts = np.array([position.observation for position in trail[: setup.scaled(size)]])
    yield Row(
        "grade_moves, along wins",
        rates(Trial(len(compacts), partial(grade_moves, compacts, game)), rounds=3)[0],
        "positions/s",
    )

    for mode in ("rgb_array", "ansi"):
        yield _rendering(game, mode, *next(iter(wins.items())))
    for trainer in ("imitation", "ppo") if has_torch else ():
        try:
            yield _training(setup, trainer)
        except FortressError as error:  # such as a game with nothing to learn
            print(f"fortress: train {trainer} is left out: {error}", file=sys.stderr)


def _rendering(game: Game, mode: str, number: int, line: list[int]) -> Row:
    env = gymnasium.make(game.env_id, game=game.name, render_mode=mode)

    def play() -> None:
        for action in line:
            env.step(action)
            env.render()

    trial = Trial(len(line), play, partial(env.reset, options={"deal": number}))
    return Row(f"render, {mode}", rates(trial)[0], "frames/s")


def _training(setup: Setup, trainer: str) -> Row:
    from fortress_agents.training.launch import train

    for minutes in (0.01, 0.2 * setup.scale):  # the first run loads the kernels
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            steps = train(trainer, folder, game=setup.game.name, minutes=minutes, validation_deals=1).steps
            seconds = time.perf_counter() - began
    return Row(f"train {trainer}", [steps / seconds], "steps/s")
