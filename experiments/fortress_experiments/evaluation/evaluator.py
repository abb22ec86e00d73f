"""Plays exactly one episode for each agent and listed deal, and grades it with the solver."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np

from fortress_agents.episodes import OUTCOMES
from fortress_env.cards import CARD_COUNT
from fortress_env.deals import deal_compacts
from fortress_env.errors import FortressError
from fortress_env.games import STEP_LIMIT, Game, get_game
from fortress_env.position import Position
from fortress_env.solver import Budget, Verdict, solve_many
from fortress_experiments.evaluation.blunders import find_blunders
from fortress_experiments.evaluation.report import Evaluation
from fortress_experiments.evaluation.scores import EvaluationTally, Graded
from fortress_experiments.jobs.agent_pool import AgentPool
from fortress_experiments.jobs.deal_list import Chunk, DealList
from fortress_experiments.jobs.executors import make_executor
from fortress_experiments.jobs.replaying import Replayed, replay_line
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
        compacts = deal_compacts(chunk.deals, self.game)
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

    def read(self, line: Line, start: Position) -> Graded:
        steps, blunder = len(line["actions"]), line["blunder"]
        replayed, won = replay_line(start, line["actions"]), line["outcome"] == "won"
        could_blunder, was_legal = line["verdict"] == "winnable" and not won, blunder not in replayed.illegal
        fits = {
            "cards": line["cards"] == replayed.cards,
            "outcome": line["outcome"] in _possible_outcomes(replayed, steps),
            "illegal": line.get("illegal") in (None, len(replayed.illegal)),
            "verdict": not (won and line["verdict"] == "unwinnable"),
            "blunder": blunder is None or (could_blunder and 0 <= blunder < steps and was_legal),
        }
        for key, is_possible in fits.items():
            if not is_possible:
                raise FortressError(f"its {key} is {line[key]!r:.40}, which the rest of the line rules out")
        return Graded(line, replayed.illegal)


def _possible_outcomes(replayed: Replayed, steps: int) -> tuple[str, ...]:
    if replayed.cards == CARD_COUNT:
        return ("won",)
    if not replayed.can_move:
        return ("stuck",)
    return ("loop", "timeout") if steps == STEP_LIMIT else ("gave_up",)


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
    each episode, and `resume` finishes such a file. A deal that is listed twice counts once.
    """
    game, listed = get_game(game), DealList(deals, seeds)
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
    return Evaluation.of(game, tally)
