"""fortress deal"""

from typing import Annotated

from typer import Argument

from fortress_experiments.cli.flags import GameOption


def deal(
    number: Annotated[str, Argument(help="A deal number, or pysol:N.")], game: GameOption = "fortress"
) -> None:
    """Print a deal as a board."""
    from fortress_env import deals

    print(deals.deal(number, game))
