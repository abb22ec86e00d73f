"""Small JSON files of figures, each with the command and the machine that made it."""

import json
import os
import platform
import shlex
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fortress_experiments.evaluation.scores import BLUNDER_SHARES, Evaluation, Score
from fortress_experiments.reports.statistics import Rate, quantile

FORMAT = 1


def rate_figures(rate: Rate) -> dict[str, Any]:
    low, high = rate.interval
    share = round(rate.share, 6) if rate.total else None
    return vars(rate) | {"share": share, "interval": [round(low, 6), round(high, 6)]}


def evaluation_figures(evaluation: Evaluation) -> dict[str, Any]:
    def figures(score: Score) -> dict[str, Any]:
        named = {name: rate_figures(v) if isinstance(v, Rate) else v for name, v in vars(score).items()}
        return named | {
            "blunder_moves": {share: quantile(score.blunder_moves, share) for share in BLUNDER_SHARES}
        }

    return {
        "game": evaluation.game.name,
        "winnable": rate_figures(evaluation.winnable),
        "agents": {name: figures(score) for name, score in evaluation.scores.items()},
        "comparisons": [vars(pair) | {"p_value": pair.p_value} for pair in evaluation.comparisons],
    }


def write_summary(path: Path, figures: dict[str, Any]) -> None:
    machine = {"processor": _processor(), "cores": os.cpu_count(), "python": platform.python_version()}
    machine |= {name: version(name) for name in ("fortress-env", "gymnasium", "numba", "numpy")}
    summary = {"format": FORMAT, "command": shlex.join(["fortress", *sys.argv[1:]]), "machine": machine}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(summary | figures, indent=1) + "\n")


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor())
