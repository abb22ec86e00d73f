"""python -m fortress_experiments.value_check SUMMARY.json

How well the shipped networks' values tell the openings that can be won from those that cannot.
"""

from pathlib import Path

import numpy as np
import torch
from scipy.stats import mannwhitneyu

from fortress_agents import load_network
from fortress_env import ALL_ASSISTS, States, solve_many
from fortress_env.files import check_outputs
from fortress_experiments.cli.script import run_script
from fortress_experiments.reports.summaries import write_summary

_GAMES = ("fortress", "beleaguered-castle", "streets-and-alleys", "citadel")  # FreeCell loses too few


@torch.no_grad()
def rate_values(source: str, game: str, deals: range) -> dict[str, float]:
    """The area under the ROC curve, and the squared error beside that of always saying the winnable share."""
    states = States.of(deals, game, **ALL_ASSISTS)
    verdicts = solve_many(states)
    values = load_network(source, game)(states[~verdicts.unknown])[1].numpy()
    winnable = verdicts.winnable[~verdicts.unknown]
    in_order = mannwhitneyu(values[winnable], values[~winnable]).statistic
    return {
        "auc": float(in_order / (winnable.sum() * (~winnable).sum())),
        "brier": float(np.mean((values - winnable) ** 2)),
        "brier_of_the_share": float(winnable.var()),
        "mean_value": float(values.mean()),
        "winnable": float(winnable.mean()),
    }


def main(summary: Path) -> None:
    check_outputs(summary)
    asked = [("policy", "fortress"), *(("general", game) for game in _GAMES)]
    rows = [{"network": name, "game": game} | rate_values(name, game, range(1, 2001)) for name, game in asked]
    command = f"python -m {__spec__.name} {summary}"
    write_summary(summary, {"command": command, "values": rows})


if __name__ == "__main__":
    run_script(main)
