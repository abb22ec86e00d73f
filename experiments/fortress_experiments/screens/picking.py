"""Picks a deal for someone who named none."""

import random
import sys

from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.solver import Budget, check_often_winnable, solve

_NUMBERS = range(1, 100_000)  # short enough to remember and type again
_QUICK = Budget(positions=20_000)  # another deal is a better bet than a longer search


def winnable_deal(game: Game) -> int:
    check_often_winnable(game)
    chance = random.Random()  # not the shared generator, which the user's program may have seeded
    for number in (chance.choice(_NUMBERS) for _ in _NUMBERS):
        if solve(number, game, budget=_QUICK).actions:  # a deal that is won as it is dealt has none
            return number
    raise FortressError(f"the solver found no deal of {game.title} that play can win")


def announce_winnable_deal(game: Game) -> int:
    number = winnable_deal(game)
    print(f"fortress: picked deal {number}, which can be won", file=sys.stderr)
    return number
