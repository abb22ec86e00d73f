"""fortress study"""

from pathlib import Path
from typing import Annotated

from typer import Option

from fortress_experiments.cli import flags


def study(
    game: flags.GameOption = "fortress",
    deals: flags.DealsOption = None,
    jobs: flags.JobsOption = 1,
    summary: flags.SummaryOption = None,
    plot: Annotated[
        Path | None, Option(metavar="F.png", help="Draw Fortress's histogram of most cards.")
    ] = None,
) -> None:
    """Reproduce a game's published solver results, and print ours beside them."""
    from fortress_env.errors import FortressError, import_extra
    from fortress_env.files import check_outputs
    from fortress_env.games import get_game
    from fortress_env.solver import Budget
    from fortress_experiments.jobs.deal_list import DealList
    from fortress_experiments.jobs.executors import make_executor
    from fortress_experiments.jobs.runner import run_job
    from fortress_experiments.reports.summaries import write_summary
    from fortress_experiments.solving.studies import STUDIES, WOLTER_HISTOGRAM
    from fortress_experiments.solving.verdicts import SolvingTask

    rules = get_game(game)
    chosen = STUDIES[rules.name]
    listed = DealList(chosen.deals if deals is None else deals)
    check_outputs(summary, plot)
    if plot:
        if not chosen.counts_cards:
            raise FortressError("only the Fortress study has a histogram to plot")
        plots = import_extra("fortress_experiments.reports.plots", "plots")
        plots.check_plot_path(plot)
    task = SolvingTask(rules, Budget(), writes_lines=False, counts_cards=chosen.counts_cards)
    found = run_job(task, listed, make_executor(jobs), progress="solving")
    print(chosen.table(found))
    if summary:
        write_summary(summary, chosen.figures(found))
    if plot:
        plots.plot_most_cards(found.most_cards, WOLTER_HISTOGRAM, plot)
