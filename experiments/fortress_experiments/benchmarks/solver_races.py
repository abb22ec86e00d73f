"""The solver's CPU time, start-up apart, on deals that it was not tuned on. Verdicts only."""

import math
import os
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from fortress_env.deal_list import DealList
from fortress_env.deals import deal
from fortress_env.errors import FortressError
from fortress_env.games import get_game
from fortress_env.solver import Budget, Verdict, solve_many
from fortress_experiments.benchmarks import freecell_solver
from fortress_experiments.benchmarks.rows import Row
from fortress_experiments.benchmarks.timing import FIRST_DEAL, Setup, Trial, rates
from fortress_experiments.jobs.executors import make_executor
from fortress_experiments.jobs.runner import run_job
from fortress_experiments.solving.verdicts import SolvingTask

_RATE = "deals/s"
_SECONDS_A_DEAL = 1.0
# The sides take turns within a sample, so that a slow spell hits both alike.
_TURNS, _FORTRESS_TURNS = 20, 5


class Race(NamedTuple):
    game: str
    deals: int  # in each sample
    rules: str  # the same game, as Freecell Solver's options
    preset: str  # its quickest there, even if that one gives some winnable deals up as lost
    samples: int = 2


RACES = (
    Race("beleaguered-castle", 6000, "-g beleaguered_castle", "as"),
    Race("streets-and-alleys", 4000, "-g streets_and_alleys", "as"),
    Race("citadel", 15_000, "-g citadel", "as"),
    Race("freecell", 5000, "-g freecell", "lg", samples=5),
    Race("bakers-game", 2000, "-g bakers_game", "eo"),
    Race("forecell", 2000, "-g forecell", "eo"),
    Race("freecell:cells=2", 2000, "-g freecell --freecells-num 2", "as"),
)


def races(setup: Setup) -> Iterator[Row]:
    yield _fortress_race(setup)
    if not freecell_solver.library():
        setup.missing.add("Freecell Solver")
    for race in RACES:
        yield from run_race(race._replace(deals=setup.scaled(race.deals)))
    (deals,) = _samples(setup.scaled(500_000), 1)
    two, one = rates(*(Trial(len(deals), partial(_solve, deals, jobs)) for jobs in (2, 1)), rounds=3)
    yield Row("Fortress, --jobs 2, by the clock", two, _RATE, "--jobs 1", one)


def _samples(size: int, count: int) -> list[range]:
    """Each round has deals of its own, so that the spread shows the luck of the sample too."""
    return [range(FIRST_DEAL + index * size, FIRST_DEAL + (index + 1) * size) for index in range(count)]


def _turns(deals: range, count: int) -> list[range]:
    size = math.ceil(len(deals) / count)
    return [deals[first : first + size] for first in range(0, len(deals), size)]


def _fortress_race(setup: Setup) -> Row:
    samples, peer = _samples(setup.scaled(50_000), 5), setup.fortress_peer
    _solve(samples[0][:2])
    ours, theirs = [], []
    for deals in samples:
        seconds = peer_seconds = 0.0
        for turn in _turns(deals, _FORTRESS_TURNS):
            seconds += _cpu_timed(partial(_solve, turn))[1]
            peer_seconds += _program_seconds(peer, turn) if peer else 0
        ours.append(len(deals) / seconds)
        theirs += [len(deals) / max(peer_seconds, 0.01)] if peer else []
    if not peer:
        setup.missing.add("a Fortress solver (--fortress-peer)")
    name = f"Fortress, {len(samples)} x {len(samples[0]):,} deals"
    return Row(name, ours, _RATE, peer.name if peer else "", theirs)


def run_race(race: Race) -> tuple[Row, Row]:
    """The total, and the median deal. Both sides get our boards and the same time for each."""
    game, samples = get_game(race.game), _samples(race.deals, race.samples)
    solve = partial(solve_many, game=game, budget=Budget(seconds=_SECONDS_A_DEAL))
    solve(samples[0][:2])
    ours, theirs = _Side(), _Side()
    for deals in samples:
        own, peers = _Sample(), _Sample()
        for turn in _turns(deals, _TURNS):
            solutions, seconds = _cpu_timed(partial(solve, turn))
            verdicts = solutions.verdicts
            own.add(verdicts, seconds, [_cpu_timed(partial(solve, [number]))[1] for number in turn])
            if freecell_solver.library():
                answers, times = _ask_peer(race, turn, verdicts)
                peers.add(answers, sum(times), times)
        ours.add(own)
        if peers.verdicts:
            theirs.add(peers)
    # Presets built on compound moves can run dry on a deal that single moves win.
    missed = Counter(zip(ours.verdicts, theirs.verdicts, strict=False))[Verdict.WINNABLE, Verdict.UNWINNABLE]
    name = f"{game.title}, {race.samples} x {race.deals:,} deals ({ours.undecided} undecided)"
    peer = f"fc-solve -l {race.preset}" if theirs.verdicts else ""
    faults = f" ({theirs.undecided} undecided, {missed} wins called lost)" if peer else ""
    return (
        Row(name, ours.totals, _RATE, peer + faults, theirs.totals),
        Row(f"{game.title}, the median deal", ours.medians, _RATE, peer, theirs.medians),
    )


def _ask_peer(race: Race, deals: range, ours: list[Verdict]) -> tuple[list[Verdict], list[float]]:
    """Its verdicts, which are checked against ours, and its seconds for each."""
    boards, options = [str(deal(number, race.game)) for number in deals], f"{race.rules} -l {race.preset}"
    with closing(freecell_solver.decide(options, [boards[0], *boards], _SECONDS_A_DEAL)) as answers:
        next(answers)  # its start-up
        timed = [_cpu_timed(partial(next, answers)) for _ in deals]
    for number, own, (theirs, _) in zip(deals, ours, timed, strict=True):
        if (own, theirs) == (Verdict.UNWINNABLE, Verdict.WINNABLE):
            raise FortressError(f"fc-solve {options} wins deal {number} of {race.game}, which we call lost")
    return [verdict for verdict, _ in timed], [seconds for _, seconds in timed]


@dataclass
class _Sample:
    verdicts: list[Verdict] = field(default_factory=list)
    seconds: float = 0.0
    seconds_of_each: list[float] = field(default_factory=list)

    def add(self, verdicts: list[Verdict], seconds: float, seconds_of_each: list[float]) -> None:
        self.verdicts += verdicts
        self.seconds += seconds
        self.seconds_of_each += seconds_of_each


@dataclass
class _Side:
    verdicts: list[Verdict] = field(default_factory=list)
    totals: list[float] = field(default_factory=list)  # deals a second, in each sample
    medians: list[float] = field(default_factory=list)  # the same, if each were like its median deal

    def add(self, sample: _Sample) -> None:
        self.verdicts += sample.verdicts
        self.totals.append(len(sample.verdicts) / sample.seconds)
        self.medians.append(1 / median(sample.seconds_of_each))

    @property
    def undecided(self) -> int:
        return self.verdicts.count(Verdict.UNKNOWN)


def _solve(deals: range, jobs: int = 1) -> None:
    task = SolvingTask(get_game("fortress"), Budget(), writes_lines=False)
    run_job(task, DealList(deals), make_executor(jobs))


def _cpu_timed[Result](work: Callable[[], Result]) -> tuple[Result, float]:
    began = time.process_time()
    result = work()
    return result, max(time.process_time() - began, 1e-6)  # some systems' clocks tick slowly


def _program_seconds(program: Path, deals: range) -> float:
    """Less its start-up, which is taken to be a run on one deal."""

    def seconds(last: int) -> float:
        before = os.times()
        subprocess.run([program.resolve(), str(deals[0]), str(last)], capture_output=True)
        after = os.times()
        return after.children_user + after.children_system - before.children_user - before.children_system

    return seconds(deals[-1]) - seconds(deals[0])
