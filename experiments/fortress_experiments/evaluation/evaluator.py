"""Plays exactly one episode for each agent and listed deal, and grades it with the solver."""

from collections import Counter
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from fortress_agents.episodes import OUTCOMES
from fortress_env.deals import deal_compacts
from fortress_env.games import Game, get_game
from fortress_env.solver import Budget, Verdict, solve_many
from fortress_experiments.evaluation.blunders import find_blunders
from fortress_experiments.evaluation.scores import Evaluation, add_deal, summarise
from fortress_experiments.jobs.agent_pool import AgentPool
from fortress_experiments.jobs.deal_list import Chunk, DealList
from fortress_experiments.jobs.executors import make_executor
from fortress_experiments.jobs.results_file import Fields, Line, encode_lines
from fortress_experiments.jobs.runner import Piece, Tally, run_job


@dataclass(frozen=True)
class EvaluationTask:
    pool: AgentPool
    budget: Budget
    writes_lines: bool
    largest_chunk = 2048

    @property
    def fields(self) -> Fields:
        return {
            "outcome": OUTCOMES,
            "cards": int,
            "verdict": tuple(Verdict),
            "blunder": int | None,
            "actions": list,
        }

    def labels(self, deal: Line) -> list[Line]:
        return [{"game": self.pool.game.name, **deal, "agent": name} for name in self.pool.names]

    def tally(self, lines: list[Line]) -> Tally:
        tally: Tally = Counter()
        add_deal(tally, lines)
        return tally

    def __call__(self, chunk: Chunk) -> Piece:
        game = self.pool.game
        compacts = deal_compacts(chunk.deals, game)
        solutions = solve_many(compacts, game, budget=self.budget)
        verdicts = solutions.verdicts
        deal_lines = [self.labels(chunk.label(row)) for row in range(len(chunk))]
        for column, name in enumerate(self.pool.names):
            episodes = self.pool.play(name, compacts)
            lost = [
                row for row in np.flatnonzero(solutions.winnable).tolist() if episodes[row].outcome != "won"
            ]
            found = find_blunders(compacts[lost], [episodes[row].actions for row in lost], game, self.budget)
            blunders = dict(zip(lost, found, strict=True))
            for row, episode in enumerate(episodes):
                deal_lines[row][column].update(
                    outcome=episode.outcome,
                    cards=episode.cards,
                    verdict=verdicts[row],
                    blunder=blunders.get(row),
                    actions=episode.actions,
                )
        tally: Tally = Counter()
        for lines in deal_lines:
            add_deal(tally, lines)
        return Piece(
            tally, encode_lines(line for lines in deal_lines for line in lines) if self.writes_lines else b""
        )


def evaluate(
    agents: Any,
    deals: Any = None,
    *,
    seeds: Any = None,
    game: Game | str = "fortress",
    jobs: int = 1,
    scheduler: str | None = None,
    batch_size: int | None = None,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    budget: Budget = Budget(),
    progress: bool = True,
) -> Evaluation:
    """Score agents on `deals` (by default 1-10,000), or on the deals that `reset(seed=S)` gives.

    `agents` is one agent, a list or a dict by name. The work runs on `jobs` threads, or on the Dask cluster
    whose address is `scheduler`; the results depend on neither, nor on `batch_size`. `out` gets one line for
    each episode, and `resume` finishes such a file.
    """
    listed = DealList(deals, seeds)
    pool = AgentPool(agents, get_game(game), shared=jobs != 1 or scheduler is not None)
    tally = run_job(
        EvaluationTask(pool, budget, out is not None),
        listed,
        make_executor(jobs, scheduler),
        out=None if out is None else Path(out),
        resume=resume,
        batch_size=batch_size,
        progress="evaluating" if progress else None,
    )
    return summarise(pool.game, pool.names, tally)
