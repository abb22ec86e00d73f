"""fortress plot"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fortress_experiments.cli import flags


def plot(
    runs: Annotated[list[str], Argument(help="Trained runs' folders, or 'policy' for the shipped network.")],
    out: Annotated[Path, Option(metavar="F.png", help="A .png, .svg or .pdf file.")],
    game: flags.GameOption = "fortress",
) -> None:
    """Draw learning curves. A run that began from another is drawn after it."""
    from fortress_env.errors import FortressError, import_extra
    from fortress_experiments.reports.statistics import Rate

    plots = import_extra("fortress_experiments.reports.plots", "plots")
    plots.check_plot_path(out)
    checkpoints = import_extra("fortress_agents.network.checkpoints", "agents")
    history = import_extra("fortress_agents.training.history", "agents")
    curves: dict[str, list[tuple[float, Rate]]] = {}
    for name in runs:
        folder = checkpoints.find_folder(name, game)
        record, before, points = checkpoints.read_record(folder), 0.0, []
        for run in history.lineage(record, folder):
            deals, cpu_minutes = run["config"]["validation_deals"], run["cpu_seconds"] / 60
            for point in run["curve"]:
                minutes = before + cpu_minutes * point["steps"] / max(run["steps"], 1)
                points.append((minutes, Rate(round(point["won"] * deals), deals)))
            before += cpu_minutes
        if not points:
            raise FortressError(f"{name} has not been validated yet")
        curves[f"{name} ({record['trainer']})"] = points
    plots.plot_learning_curves(curves, out)
