"""fortress bench"""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Option

from fortress_experiments.cli import flags


def bench(
    only: Annotated[
        list[str] | None,
        Option(
            metavar="PART",
            help="envs, sizes, games, options, states, solver, work, own or startup; repeatable.",
        ),
    ] = None,
    game: flags.GameOption = "fortress",
    scale: Annotated[float, Option(help="Multiplies the size of each measurement.")] = 1.0,
    fortress_peer: Annotated[
        Path | None, Option(metavar="PROGRAM", help="A Fortress solver to race, run as PROGRAM FIRST LAST.")
    ] = None,
    summary: flags.SummaryOption = None,
) -> None:
    """Measure speed beside CartPole and, if it is installed, Freecell Solver. Takes half an hour with it."""
    from fortress_env.errors import FortressError
    from fortress_env.files import check_outputs
    from fortress_env.games import get_game
    from fortress_experiments.benchmarks import run_benchmarks
    from fortress_experiments.benchmarks.timing import Setup
    from fortress_experiments.reports.summaries import write_summary

    check_outputs(summary)
    if fortress_peer and not shutil.which(fortress_peer.absolute()):
        raise FortressError(f"--fortress-peer {fortress_peer} is not a program")
    figures = run_benchmarks(only, Setup(get_game(game), scale, fortress_peer))
    if summary:
        write_summary(summary, figures)
