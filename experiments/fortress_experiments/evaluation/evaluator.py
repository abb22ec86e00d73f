"""Plays exactly one episode for each agent and listed deal, and grades it with the solver."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np

from fortress_agents.episodes import OUTCOMES, Episode
from fortress_env.deal_list import Chunk, DealList
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.solver import Budget, Verdict, find_blunders, solve_many
from fortress_experiments.evaluation.report import Evaluation
from fortress_experiments.evaluation.scores import EvaluationTally, Graded
from fortress_experiments.jobs.agent_pool import AgentPool
from fortress_experiments.jobs.executors import make_executor
from fortress_experiments.jobs.replaying import replay_lines
from fortress_experiments.jobs.results_file import Fields, Line, encode_lines
from fortress_experiments.jobs.runner import run_job


@dataclass(frozen=True)
class EvaluationTask:
    game: Game
    pool: AgentPool
    budget: Budget
    writes_lines: bool
    largest_chunk = 2048

    @property
    def fields(self) -> Fields:
        return {
            "outcome": OUTCOMES,
            "cards": (int,),
            "verdict": tuple(Verdict),
            "blunder": (int, NoneType),
            "illegal": (int,),
            "actions": (list,),
        }

    def labels(self, deal: Line) -> list[Line]:
        return [{"game": self.game.name, **deal, "agent": name} for name in self.pool.names]

    def __call__(self, chunk: Chunk) -> tuple[EvaluationTally, bytes]:
        compacts = chunk.compacts(self.game)
        solutions = solve_many(compacts, self.game, budget=self.budget)
        verdicts, winnable = solutions.verdicts, np.flatnonzero(solutions.winnable).tolist()
        labels = [self.labels(chunk.label(row)) for row in range(len(chunk))]
        deals: list[list[Graded]] = [[] for _ in labels]
        for column, name in enumerate(self.pool.names):
            episodes = self.pool.play(name, compacts)
            lost = [row for row in winnable if episodes[row].outcome != "won"]
            played = [episodes[row].actions for row in lost]
            found = find_blunders(compacts[lost], played, self.game, self.budget)
            blunders = dict(zip(lost, found, strict=True))
            for row, episode in enumerate(episodes):
                (line := labels[row][column]).update(
                    outcome=episode.outcome,
                    cards=episode.cards,
                    verdict=verdicts[row],
                    blunder=blunders.get(row),
                    illegal=len(episode.illegal),
                    actions=episode.actions,
                )
                deals[row].append(Graded(line, episode.illegal))
        lines = (line for episodes in deals for line, _ in episodes) if self.writes_lines else ()
        return self.tally(deals), encode_lines(lines, self.budget)

    def tally(self, deals: list[list[Graded]]) -> EvaluationTally:
        tally = EvaluationTally()
        for episodes in deals:
            tally.count(episodes)
        return tally

    def read(self, lines: list[Line]) -> Iterator[Graded]:
        for line, episode in zip(lines, replay_lines(lines, self.game), strict=True):
            if key := _impossible_key(line, episode):
                raise FortressError(f"its {key} is {line[key]!r:.40}, which the rest of the line rules out")
            yield Graded(line, episode.illegal)


def _impossible_key(line: Line, episode: Episode) -> str | None:
    for key, true in (
        ("cards", episode.cards),
        ("outcome", episode.outcome),
        ("illegal", len(episode.illegal)),
    ):
        if line.get(key, true) != true:
            return key
    won, blunder = episode.outcome == "won", line["blunder"]
    if won and line["verdict"] == "unwinnable":
        return "verdict"
    if blunder is None:
        return None
    is_move = 0 <= blunder < len(episode.actions) and blunder not in episode.illegal
    return None if is_move and line["verdict"] == "winnable" and not won else "blunder"


def evaluate(
    agents: Any,
    deals: Any = None,
    *,
    seeds: Any = None,
    game: Game | str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    batch_size: int | None = None,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    budget: Budget = Budget(),
    progress: bool = True,
) -> Evaluation:
    """Score agents on `deals` (by default 1-10,000), or on the deals that `reset(seed=S)` gives.

    `deals` may hold `Position`s, whose game is then the default. `agents` is one agent, a list, or a dict by
    name, in which a list is one method trained with several seeds. The work runs on `jobs` threads, or on
    the Dask cluster whose address is `scheduler`; the results depend on neither, nor on `batch_size`. `out`
    gets one line for each episode, and `resume` finishes such a file. A deal listed twice counts once.
    """
    listed = DealList(deals, seeds, game=game, positions=True)
    game = listed.game
    if not isinstance(budget, Budget):
        raise FortressError(f"budget is a Budget, such as Budget(seconds=1), not {budget!r:.60}")
    pool = AgentPool(agents, game, shared=jobs != 1 or scheduler is not None)
    tally = run_job(
        EvaluationTask(game, pool, budget, out is not None),
        listed,
        make_executor(jobs, scheduler),
        out=None if out is None else Path(out),
        resume=resume,
        batch_size=batch_size,
        progress="evaluating" if progress else None,
    )
    return Evaluation.of(game, tally, pool.action_choices, pool.methods)
