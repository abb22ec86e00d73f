"""Trains the runs that a folder lacks, and scores every rung."""

import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from fortress_agents.sb3_agent import Sb3Agent
from fortress_env.files import check_writable
from fortress_env.games import LADDER, Game
from fortress_experiments.evaluation.evaluator import evaluate
from fortress_experiments.ladder.stock_ppo import Settings, StockRun
from fortress_experiments.reports.statistics import Rate
from fortress_experiments.reports.tables import table_text

_BASELINES = ("random", "heuristic")
_ACTION_CHOICES = ("sampled", "likeliest")


@dataclass(frozen=True)
class Rung:
    game: Game
    winnable: Rate
    baselines: dict[str, Rate]  # like every rate here, over all deals
    runs: list[dict[str, Any]]  # for each seed: its cost, and its `Score` with each choice of actions

    @property
    def columns(self) -> dict[str, list[Rate]]:
        """By heading. A trained agent has a rate for each seed."""
        single = {"winnable": self.winnable, **self.baselines}
        trained = {f"PPO, {how}": [run[how].wins for run in self.runs] for how in _ACTION_CHOICES}
        return {name: [rate] for name, rate in single.items()} | trained

    def figures(self) -> dict[str, Any]:
        runs = [
            run | {how: run[how].wins.figures() | {"outcomes": run[how].outcomes} for how in _ACTION_CHOICES}
            for run in self.runs
        ]
        rates = {name: rate.figures() for name, rate in self.baselines.items()}
        return {"game": self.game.name, "winnable": self.winnable.figures(), **rates, "runs": runs}


def plan_runs(folder: Path, settings: Settings, seeds: int) -> list[StockRun]:
    return [
        StockRun(game, settings, seed, folder / f"{game.name}-seed{seed}.zip")
        for game in LADDER
        for seed in range(seeds)
    ]


def train_missing(runs: list[StockRun]) -> None:
    missing = [run for run in runs if not run.path.exists()]
    for run in runs:  # whatever is wrong with the folder should show before any training
        if run in missing:
            check_writable(run.path)
        else:
            run.load()
    for number, run in enumerate(missing, 1):
        print(f"training {number} of {len(missing)}: {run.game.title}, seed {run.seed}", file=sys.stderr)
        run.train()


def score_rung(game: Game, runs: list[StockRun], deals: str) -> Rung:
    loaded = {run.seed: run.load() for run in runs if run.game == game}
    agents = {
        f"{how} {seed}": Sb3Agent(model, sampled=how == "sampled")
        for seed, (model, _) in loaded.items()
        for how in _ACTION_CHOICES
    }
    print(f"scoring {game.title}", file=sys.stderr)
    result = evaluate({name: name for name in _BASELINES} | agents, deals, game=game)
    scored = [
        {"seed": seed, **cost} | {how: result.scores[f"{how} {seed}"] for how in _ACTION_CHOICES}
        for seed, (_, cost) in loaded.items()
    ]
    return Rung(game, result.winnable, {name: result.scores[name].wins for name in _BASELINES}, scored)


def ladder_table(rungs: list[Rung]) -> str:
    rows = ([rung.game.name, *map(_cell, rung.columns.values())] for rung in rungs)
    return table_text(["game", *rungs[0].columns], rows)


def _cell(rates: list[Rate]) -> str:
    shares = [100 * rate.share for rate in rates]
    return f"{fmean(shares):.2f}%" + (f" [{min(shares):.2f}-{max(shares):.2f}]" if len(shares) > 1 else "")
