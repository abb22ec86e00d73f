"""The solver's CPU time, start-up apart, on deals that it was not tuned on. Verdicts only."""

import os
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from fortress_env.deal_list import DealList
from fortress_env.deals import deal
from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game
from fortress_env.solver import Budget, Verdict, solve_many
from fortress_experiments.benchmarks import freecell_solver
from fortress_experiments.benchmarks.timing import FIRST_DEAL, Row, Setup, Trial, best_rates
from fortress_experiments.jobs.executors import make_executor
from fortress_experiments.jobs.runner import run_job
from fortress_experiments.solving.verdicts import SolvingTask

Result = TypeVar("Result")

_RATE = "deals/s"
_SECONDS_A_DEAL = 1.0


class Race(NamedTuple):
    game: str
    deals: int
    rules: str  # the same game, as Freecell Solver's options
    preset: str  # its quickest there, even if that one gives some winnable deals up as lost


RACES = (
    Race("beleaguered-castle", 300, "-g beleaguered_castle", "as"),
    Race("streets-and-alleys", 300, "-g streets_and_alleys", "as"),
    Race("citadel", 300, "-g citadel", "as"),
    Race("freecell", 10_000, "-g freecell", "lg"),
    Race("bakers-game", 2000, "-g bakers_game", "eo"),
    Race("forecell", 2000, "-g forecell", "eo"),
    Race("freecell:cells=2", 2000, "-g freecell --freecells-num 2", "as"),
)


def races(setup: Setup) -> Iterator[Row]:
    fortress, count, peer = get_game("fortress"), setup.scaled(100_000), setup.fortress_peer
    _solve(fortress, 2)
    row = f"Fortress, {count:,} deals", count / _cpu_timed(partial(_solve, fortress, count))[1], _RATE
    yield Row(*row, peer.name, _program_rate(peer, count)) if peer else Row(*row)
    for race in RACES:
        yield run_race(race._replace(deals=setup.scaled(race.deals)))
    count = setup.scaled(300_000)
    two, one = best_rates(
        *(Trial(count, partial(_solve, fortress, count, jobs)) for jobs in (2, 1)), rounds=2
    )
    yield Row("Fortress, --jobs 2, by the clock", two, _RATE, "--jobs 1", one)


def run_race(race: Race) -> Row:
    """Both sides get our boards and the same time for each, and their verdicts are compared."""
    game, deals = get_game(race.game), range(FIRST_DEAL, FIRST_DEAL + race.deals)
    solve = partial(solve_many, game=game, budget=Budget(seconds=_SECONDS_A_DEAL))
    solve(deals[:2])
    ours, seconds = _cpu_timed(lambda: solve(deals).verdicts)
    limit = f"{_SECONDS_A_DEAL:g} s each at most ({ours.count(Verdict.UNKNOWN)} undecided)"
    row = f"{game.title}, {len(deals):,} deals, {limit}", len(deals) / seconds, _RATE
    if not freecell_solver.library():
        return Row(*row, "Freecell Solver is not installed")
    boards, options = [str(deal(number, game)) for number in deals], f"{race.rules} -l {race.preset}"
    theirs, seconds = _cpu_timed(partial(freecell_solver.decide, options, boards, _SECONDS_A_DEAL))
    pairs = list(zip(ours, theirs, strict=True))
    if (clash := (Verdict.UNWINNABLE, Verdict.WINNABLE)) in pairs:
        number = deals[pairs.index(clash)]
        raise FortressError(f"fc-solve {options} wins deal {number} of {game.name}, which we call lost")
    # Presets built on compound moves can run dry on a deal that single moves win.
    missed = Counter(pairs)[Verdict.WINNABLE, Verdict.UNWINNABLE]
    peer = f"fc-solve -l {race.preset} ({theirs.count(Verdict.UNKNOWN)} undecided, {missed} wins called lost)"
    return Row(*row, peer, len(deals) / seconds)


def _solve(game: Game, count: int, jobs: int = 1) -> None:
    task = SolvingTask(game, Budget(), writes_lines=False)
    run_job(task, DealList(range(FIRST_DEAL, FIRST_DEAL + count)), make_executor(jobs))


def _cpu_timed(work: Callable[[], Result]) -> tuple[Result, float]:
    began = time.process_time()
    result = work()
    return result, max(time.process_time() - began, 1e-6)  # some systems' clocks tick slowly


def _program_rate(program: Path, count: int) -> float:
    def seconds(deals: int) -> float:
        before = os.times()
        subprocess.run([program.resolve(), str(FIRST_DEAL), str(FIRST_DEAL + deals)], capture_output=True)
        after = os.times()
        return after.children_user + after.children_system - before.children_user - before.children_system

    return count / max(seconds(count) - seconds(0), 0.01)
