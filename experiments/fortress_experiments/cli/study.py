"""fortress study"""

from pathlib import Path
from typing import Annotated

from typer import Option

from fortress_experiments.cli import flags


def study(
    game: flags.GameOption = "fortress",
    deals: flags.DealsOption = None,
    positions: flags.PositionsOption = flags.DEFAULT_POSITIONS,
    fewest_cells: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Compare deal by deal with Pringle's list: a FreeCell deal and its fewest cells on each "
            "line. Its deals are then the default, and any difference is an error.",
            readable=False,
        ),
    ] = None,
    jobs: flags.JobsOption = 1,
    summary: flags.SummaryOption = None,
    plot: Annotated[
        Path | None, Option(metavar="F.png", help="Draw Fortress's histogram of most cards.")
    ] = None,
) -> None:
    """Find a game's share of winnable deals, and print any published results beside it."""
    from fortress_env.deal_list import DealList
    from fortress_env.errors import FortressError, import_extra
    from fortress_env.files import check_outputs
    from fortress_env.games import get_game
    from fortress_env.solver import Budget
    from fortress_experiments.jobs.executors import make_executor
    from fortress_experiments.jobs.runner import run_job
    from fortress_experiments.reports.summaries import write_summary
    from fortress_experiments.solving.fewest_cells import comparison_rows, expected_verdicts
    from fortress_experiments.solving.studies import WOLTER_HISTOGRAM, result_rows, study_of
    from fortress_experiments.solving.verdicts import SolvingTask

    rules = get_game(game)
    chosen, listed = study_of(rules), None if deals is None else DealList(deals, game=rules)
    check_outputs(summary, plot, inputs=[fewest_cells] if fewest_cells else [])
    expected = expected_verdicts(fewest_cells, rules, listed) if fewest_cells else None
    if plot:
        if not chosen.counts_cards:
            raise FortressError("only the Fortress study has a histogram to plot")
        plots = import_extra("fortress_experiments.reports.plots", "plots")
        plots.check_plot_path(plot)
    task = SolvingTask(
        rules, Budget(positions), writes_lines=False, counts_cards=chosen.counts_cards, expected=expected
    )
    found = run_job(
        task, listed or DealList(expected or chosen.deals), make_executor(jobs), progress="solving"
    )
    rows = result_rows(found) | (comparison_rows(found) if expected else {})
    print(chosen.table(rows))
    if summary:
        write_summary(summary, {"game": rules.name, "positions": positions} | chosen.figures(found, rows))
    if plot:
        plots.plot_most_cards(found.most_cards, WOLTER_HISTOGRAM, plot)
    if found.disputed:
        raise FortressError(f"{len(found.disputed):,} of the verdicts differ from {fewest_cells}")
