"""fortress games"""

import textwrap
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from fortress_experiments.cli import flags

if TYPE_CHECKING:
    from fortress_env.games import Game
    from fortress_experiments.solving.shares import Share

_WIDTH = 79
_POSITIONS = 500_000


def games(
    texts: Annotated[list[str] | None, Argument(metavar="TEXT", help=flags.GAME_HELP)] = None,
    deals: Annotated[
        str | None, Option(metavar="LIST", help="Solve these deals for the shares, such as 1-10000.")
    ] = None,
    jobs: flags.JobsOption = 1,
    summary: flags.SummaryOption = None,
) -> None:
    """List the named games, or explain any game's text."""
    from fortress_env.files import check_outputs
    from fortress_env.games import GAMES, get_game
    from fortress_experiments.reports.summaries import write_summary
    from fortress_experiments.solving.shares import quick_share

    chosen = dict.fromkeys(map(get_game, texts or GAMES))
    check_outputs(summary)
    figures = {}
    for game in chosen:
        share = quick_share(game) if deals is None else _solved_share(game, deals, jobs)
        print(_description(game, share, in_full=bool(texts)), end="\n\n", flush=True)
        figures[game.name] = share.figures()
    print(_filled("Brackets hold 95% intervals, which any undecided deals widen at the top."))
    if not texts:
        print(_how_to_change(), "  fortress games fortress:columns=7,ranks=9", sep="\n")
    if summary:
        write_summary(summary, {"games": figures})


def _solved_share(game: Game, deals: str, jobs: int) -> Share:
    from fortress_env.deal_list import DealList
    from fortress_env.solver import Budget
    from fortress_experiments.jobs.executors import make_executor
    from fortress_experiments.jobs.runner import run_job
    from fortress_experiments.solving.shares import Share
    from fortress_experiments.solving.verdicts import SolvingTask

    task = SolvingTask(game, Budget(_POSITIONS), writes_lines=False)
    return Share(run_job(task, DealList(deals), make_executor(jobs), progress="solving").winnable, _POSITIONS)


def _description(game: Game, share: Share, in_full: bool) -> str:
    from fortress_env.games import FIELDS, GAMES, spelling

    rate, is_named = share.winnable, game.name in GAMES
    lines = [game.in_words(), f"Winnable: {rate} of {rate.total:,} deals, {rate.undecided:,} undecided."]
    if in_full:
        lines.append(f"The solver had {share.positions:,} positions for each deal.")
        lines.append("Fields: " + ", ".join(f"{name}={spelling(getattr(game, name))}" for name in FIELDS))
        lines.append(f"Actions: {game.action_count}.")
    if not is_named:
        lines.append(f"It has no id of its own: make {game.env_id} with this text as game=.")
    heading = f"{game.name}  ({game.title}, {game.env_id})" if is_named else game.name
    return "\n".join([heading, *(_filled(line, "  ") for line in lines)])


def _how_to_change() -> str:
    from fortress_env.games import FIELDS

    return _filled(
        f"Any name may be followed by changes to {', '.join(FIELDS[:-1])} or {FIELDS[-1]}, "
        "wherever a game is given:"
    )


def _filled(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
