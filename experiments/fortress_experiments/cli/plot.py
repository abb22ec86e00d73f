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
    from fortress_env.games import get_game
    from fortress_experiments.reports.statistics import Rate

    plots = import_extra("fortress_experiments.reports.plots", "plots")
    checkpoints = import_extra("fortress_agents.network.checkpoints", "agents")
    curves: dict[str, list[tuple[float, Rate]]] = {}
    for name in runs:
        folder = checkpoints.shipped_folder(get_game(game)) if name == "policy" else Path(name)
        record, before, points = checkpoints.read_record(folder), 0.0, []
        try:
            for run in checkpoints.lineage(record):
                deals, cpu_minutes = run["config"]["validation_deals"], run["cpu_seconds"] / 60
                for point in run["curve"]:
                    minutes = before + cpu_minutes * point["steps"] / run["steps"]
                    points.append((minutes, Rate(round(point["won"] * deals), deals)))
                before += cpu_minutes
        except (KeyError, TypeError, ZeroDivisionError) as error:
            raise FortressError(f"the record of {name} is damaged: {error}") from error
        if not points:
            raise FortressError(f"{name} has not been validated yet")
        curves[f"{name} ({record['trainer']})"] = points
    plots.plot_learning_curves(curves, out)
