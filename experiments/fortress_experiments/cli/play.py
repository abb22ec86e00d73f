"""fortress play"""

from typing import Annotated

from typer import Option

from fortress_experiments.cli import flags


def play(
    deal: Annotated[str | None, Option(metavar="N", help="[default: a random winnable one]")] = None,
    game: flags.GameOption = "fortress",
    terminal: Annotated[bool, Option("--terminal", help="Type moves, even where a window can open.")] = False,
) -> None:
    """Play a game yourself, with the solver to ask."""
    from fortress_env.games import get_game
    from fortress_experiments.playing.play_terminal import play_in_terminal
    from fortress_experiments.playing.play_window import PlayWindow
    from fortress_experiments.playing.session import Session
    from fortress_experiments.screens.console import use_terminal
    from fortress_experiments.screens.picking import announce_winnable_deal

    rules = get_game(game)
    with Session(rules, announce_winnable_deal(rules) if deal is None else deal) as session:
        if use_terminal(terminal):
            play_in_terminal(session)
        else:
            PlayWindow(session).run()
