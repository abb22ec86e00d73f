"""fortress solve"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from fortress_experiments.cli import flags


def solve(
    files: Annotated[
        list[Path] | None, Argument(help="Boards as text; - is standard input.", readable=False)
    ] = None,
    deals: flags.DealsOption = None,
    game: flags.GameOption = "fortress",
    seconds: Annotated[float | None, Option(metavar="S", help="Give up on a deal after this long.")] = None,
    positions: flags.PositionsOption = flags.DEFAULT_POSITIONS,
    memory: Annotated[int, Option(metavar="MB", help="The cap for each worker.")] = 1024,
    most_cards: Annotated[
        bool, Option("--most-cards", help="Also find the most cards that can go up.")
    ] = False,
    jobs: flags.JobsOption = 1,
    scheduler: flags.SchedulerOption = None,
    out: flags.OutOption = None,
    resume: flags.ResumeOption = False,
) -> None:
    """Decide which deals or boards can be won. For a single one, print the moves."""
    from fortress_env.deal_list import DealList
    from fortress_env.errors import FortressError
    from fortress_env.files import check_outputs
    from fortress_env.games import get_game
    from fortress_env.solver import Budget
    from fortress_experiments.jobs.executors import make_executor
    from fortress_experiments.jobs.runner import run_job
    from fortress_experiments.solving import board_files, verdicts

    if bool(files) == (deals is not None):
        raise FortressError("give either --deals or board files")
    task = verdicts.SolvingTask(
        get_game(game), Budget(positions, memory, seconds), out is not None, most_cards
    )
    if files and resume:
        raise FortressError("--resume works with --deals, not with board files")
    check_outputs(out, inputs=files or ())
    if files:
        boards, all_read = board_files.read_boards(files, task.game)
    elif len(listed := DealList(deals, game=task.game)) == 1 and not resume:
        boards, all_read = [board_files.dealt_board(listed.chunk(0, 1).deals[0], task.game)], True
    else:
        executor = make_executor(jobs, scheduler)
        print(run_job(task, listed, executor, out=out, resume=resume, progress="solving").text())
        return
    with_moves = len(boards) == 1 and all_read
    tally = board_files.solve_boards(task, boards, make_executor(jobs, scheduler), out, with_moves)
    if boards:  # copies of one board are no sample to give an interval for
        print(tally.text(with_share=len({board.position for board in boards}) == len(boards)))
    if not all_read:
        raise Exit(1)
