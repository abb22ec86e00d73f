"""fortress watch"""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fortress_experiments.cli import flags


def watch(
    results: Annotated[
        Path | None,
        Argument(
            help="A file from evaluate or solve. The first line that fits the options is shown.",
            readable=False,
        ),
    ] = None,
    agent: Annotated[
        str | None,
        Option(metavar="A", help=f"{flags.AGENT_HELP} [default: policy, or solver where there is none]"),
    ] = None,
    deal: Annotated[str | None, Option(metavar="N", help="[default: a random winnable one]")] = None,
    seed: Annotated[int | None, Option(metavar="S", help="The deal that reset(seed=S) gives.")] = None,
    game: Annotated[
        str | None,
        Option(metavar="NAME", help=f"{flags.GAME_HELP} [default: fortress, or any in a results file]"),
    ] = None,
    line: Annotated[int | None, Option(metavar="N", help="The line of the results file, from 1.")] = None,
    outcome: Annotated[
        str | None, Option(metavar="O", help="The outcome or verdict to look for in it, such as stuck.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="F", help="Write a .gif, .mp4 or .html. An earlier file is kept as .bak.")
    ] = None,
    speed: Annotated[float, Option(metavar="N", help="Moves a second.")] = 3,
    terminal: Annotated[
        bool, Option("--terminal", help="Use the terminal even where a window can open.")
    ] = False,
) -> None:
    """Show an episode, and the move that lost it."""
    from fortress_env.errors import FortressError
    from fortress_env.games import get_game
    from fortress_env.terminal import printable
    from fortress_experiments import watching
    from fortress_experiments.screens.console import say
    from fortress_experiments.screens.picking import announce_winnable_deal
    from fortress_experiments.watching.output import check_output
    from fortress_experiments.watching.replay import check_speed

    check_speed(speed)
    if deal is not None and seed is not None:
        raise FortressError("give --deal or --seed, not both")
    if results is None and (line is not None or outcome is not None):
        raise FortressError("--line and --outcome choose from a results file: name one")
    if out is not None:
        check_output(out)
    if results is not None:
        replay = watching.load_replay(
            results, line, deal=deal, seed=seed, agent=agent, outcome=outcome, game=game
        )
    else:
        rules = get_game("fortress" if game is None else game)
        chosen = announce_winnable_deal(rules) if deal is None and seed is None else deal
        replay = watching.watch(_default_agent() if agent is None else agent, chosen, seed=seed, game=rules)
    if out is None:
        replay.show(speed, terminal)
    else:
        replay.save(out, speed)
        print(f"fortress: wrote {printable(str(out))}", file=sys.stderr)
    say(f"{replay}\n")


def _default_agent() -> str:
    if find_spec("torch"):
        return "policy"
    print("fortress: the solver plays, not the policy (torch is not installed)", file=sys.stderr)
    return "solver"
