"""The solver's CPU time, start-up apart, on deals that it was not tuned on. Verdicts only."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from functools import partial

from fortress_env.deals import deal
from fortress_env.games import GAMES, Game
from fortress_env.solver import Budget
from fortress_experiments.benchmarks.timing import Row, Setup, Trial, best_rates
from fortress_experiments.jobs.deal_list import DealList
from fortress_experiments.jobs.executors import make_executor
from fortress_experiments.jobs.runner import run_job
from fortress_experiments.jobs.task import Tally
from fortress_experiments.solving.verdicts import SolvingTask

_FIRST = 500_001
_RATE = "deals/s"
_SECONDS_A_DEAL = 1.0
_RANGE_SOLVER = "freecell-solver-range-parallel-solve"


def _solve(game: Game, count: int, jobs: int = 1, seconds: float | None = None) -> Tally:
    task = SolvingTask(game, Budget(seconds=seconds), writes_lines=False)
    return run_job(task, DealList(range(_FIRST, _FIRST + count)), make_executor(jobs))


def _our_rate(game: Game, count: int, seconds: float | None = None) -> tuple[float, int]:
    _solve(game, 2)
    began = time.process_time()
    tally = _solve(game, count, seconds=seconds)
    return count / (time.process_time() - began), tally["unknown"]


def _peer_seconds(command: list[str], board: str = "", limit: float | None = None) -> tuple[float, bool]:
    """A program's CPU time, and whether it had to be stopped."""
    before, stopped = os.times(), False
    try:
        subprocess.run(command, input=board, text=True, capture_output=True, timeout=limit)
    except subprocess.TimeoutExpired:
        stopped = True
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system,
        stopped,
    )


def _range_rate(command: list[str], options: list[str], count: int) -> float:
    start_up, whole = (
        _peer_seconds([*command, str(_FIRST), str(_FIRST + n), *options])[0] for n in (0, count)
    )
    return count / max(whole - start_up, 0.01)


def _race_fc_solve(game: Game, count: int) -> Row:
    rate, unknown = _our_rate(game, count, _SECONDS_A_DEAL)
    name = f"{game.title}, {count} deals, 1 s each at most ({unknown} undecided)"
    if not shutil.which("fc-solve"):
        return Row(name, rate, _RATE, "fc-solve is not installed")
    command = ["fc-solve", "-g", game.name.replace("-", "_"), "-l", "as"]
    won = "Foundations: C-K D-K H-K S-Q\n: KS" + "\n:" * (game.columns - 1) + "\n"
    start_up = sum(_peer_seconds(command, won)[0] for _ in range(count))
    runs = [_peer_seconds(command, f"{deal(_FIRST + n, game)}\n", _SECONDS_A_DEAL) for n in range(count)]
    seconds = max(sum(seconds for seconds, _ in runs) - start_up, 0.01)
    return Row(
        name,
        rate,
        _RATE,
        f"fc-solve -l as ({sum(stopped for _, stopped in runs)} undecided)",
        count / seconds,
    )


def races(setup: Setup) -> Iterator[Row]:
    fortress, freecell, count = GAMES["fortress"], GAMES["freecell"], setup.scaled(100_000)
    peer = setup.fortress_peer
    peer_rate = _range_rate([str(peer.resolve())], [], count) if peer else None
    yield Row(
        f"Fortress, {count:,} deals",
        _our_rate(fortress, count)[0],
        _RATE,
        peer.name if peer else "",
        peer_rate,
    )
    for game in GAMES.values():
        if game not in (fortress, freecell):
            yield _race_fc_solve(game, setup.scaled(300))
    count = setup.scaled(10_000)
    name, rate = f"FreeCell, {count:,} deals", _our_rate(freecell, count)[0]
    if shutil.which(_RANGE_SOLVER):
        yield Row(
            name,
            rate,
            _RATE,
            f"{_RANGE_SOLVER} -l lg",
            _range_rate([_RANGE_SOLVER], [str(count), "-l", "lg"], count),
        )
    else:
        yield Row(name, rate, _RATE, "Freecell Solver is not installed")
    count = setup.scaled(300_000)
    two, one = best_rates(
        *(Trial(count, partial(_solve, fortress, count, jobs)) for jobs in (2, 1)), rounds=2
    )
    yield Row("Fortress, --jobs 2, by the clock", two, _RATE, "--jobs 1", one)
