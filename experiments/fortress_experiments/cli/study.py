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
    from fortress_env.games import get_game
    from fortress_experiments.jobs.deal_list import DealList
    from fortress_experiments.jobs.executors import make_executor
    from fortress_experiments.reports.summaries import write_summary
    from fortress_experiments.solving import studies

    chosen = studies.STUDIES[get_game(game).name]
    if plot:
        if not chosen.counts_cards:
            raise FortressError("only the Fortress study has a histogram to plot")
        plots = import_extra("fortress_experiments.reports.plots", "plots")
        plots.check_plot_path(plot)
    findings = studies.run_study(get_game(game), DealList(deals or chosen.deals), make_executor(jobs))
    print(findings.beside(chosen))
    if summary:
        write_summary(summary, findings.figures() | {"published": chosen.published, "source": chosen.source})
    if plot:
        plots.plot_most_cards(findings.most_cards, studies.WOLTER_HISTOGRAM, plot)
