"""python -m fortress_experiments.ladder"""

import shlex
import sys
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from typer import Option

from fortress_env.checks import check_count
from fortress_env.deal_list import BENCHMARK_DEALS, DealList
from fortress_env.errors import import_extra
from fortress_env.files import check_outputs
from fortress_env.games import LADDER
from fortress_experiments.cli import flags
from fortress_experiments.cli.script import run_script
from fortress_experiments.reports.summaries import write_summary


def climb(
    models: Annotated[
        Path, Option(metavar="DIR", help="Keeps each finished model, which is then not trained again.")
    ] = Path("runs/ladder"),
    steps: Annotated[int, Option(metavar="N", help="Training steps for each model.")] = 1_228_800,
    runs: Annotated[int, Option(metavar="N", help="Models for each rung, with seeds from 0.")] = 3,
    deals: flags.DealsOption = None,
    summary: flags.SummaryOption = None,
    plot: Annotated[Path | None, Option(metavar="F.png", help="Also draw the table.")] = None,
) -> None:
    """Train stock MaskablePPO on each rung, and score it beside random and heuristic on deals 1-10000."""
    deals = BENCHMARK_DEALS if deals is None else deals
    deal_count, runs = len(DealList(deals)), check_count("runs", runs, 100)
    ladder = import_extra("fortress_experiments.ladder.rungs", "agents")
    settings = ladder.Settings(
        steps=check_count("steps", steps, 10**10),
        envs=128,
        n_steps=32,
        batch_size=512,
        n_epochs=2,
        learning_rate=0.002,
    )
    planned = ladder.plan_runs(models, settings, runs)
    check_outputs(summary, plot, inputs=[models, *(run.path for run in planned)])
    if plot:
        plots = import_extra("fortress_experiments.reports.plots", "plots")
        plots.check_plot_path(plot)

    ladder.train_missing(planned)
    rungs = [ladder.score_rung(game, planned, deals) for game in LADDER]

    spread = f": the mean [and range] of {runs} seeds" if runs > 1 else ""
    print(f"Shares of all {deal_count:,} deals. PPO is stock MaskablePPO after {steps:,} steps{spread}.\n")
    print(ladder.ladder_table(rungs))
    if summary:
        figures = {
            "command": shlex.join(["python", "-m", "fortress_experiments.ladder", *sys.argv[1:]]),
            "libraries": {name: version(name) for name in ("sb3-contrib", "stable-baselines3", "torch")},
            "deals": deals,
            "settings": asdict(settings),
            "training_cpu_seconds": round(sum(run["cpu_seconds"] for rung in rungs for run in rung.runs), 1),
            "rungs": [rung.figures() for rung in rungs],
        }
        write_summary(summary, figures)
    if plot:
        shares = {
            name: [[rate.share for rate in rung.columns[name]] for rung in rungs] for name in rungs[0].columns
        }
        title = f"Wins in {deal_count:,} deals (PPO: {steps:,} steps, a tick for each seed)"
        plots.plot_ladder(title, [game.title for game in LADDER], shares, plot)


if __name__ == "__main__":
    run_script(climb)
