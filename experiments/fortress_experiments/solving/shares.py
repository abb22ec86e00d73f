"""Each game's share of winnable deals, at once: stored for the named games, and sampled for any other.

The stored file is a summary of `fortress games`, so it holds the command that remakes it.
"""

import functools
import json
from importlib import resources
from typing import Any, NamedTuple

from fortress_env.games import Game, get_game
from fortress_experiments.reports.statistics import Rate

_MOST_SAMPLED, _POSITIONS_IN_ALL, _POSITIONS_A_DEAL = 10_000, 5_000_000, 30_000
_SAMPLED_AT_ONCE = 20


class Share(NamedTuple):
    winnable: Rate
    positions: int  # the solver's budget for each deal

    def figures(self) -> dict[str, Any]:
        return self.winnable.figures() | {"positions": self.positions}


@functools.cache
def stored_shares() -> dict[Game, Share]:
    summary = json.loads(resources.files(__package__).joinpath("shares.json").read_text("utf-8"))
    return {
        get_game(text): Share(Rate(each["count"], each["total"], each["undecided"]), each["positions"])
        for text, each in summary["games"].items()
    }


def quick_share(game: Game) -> Share:
    return stored_shares().get(game) or sampled_share(game)


def sampled_share(game: Game) -> Share:
    """From deal 1 on, until the solver has done a fixed amount of work. The same on every machine."""
    from fortress_env.solver import Budget, solve_many  # loading it takes longer than the whole listing

    wins = tried = undecided = effort = 0
    while tried < _MOST_SAMPLED and effort < _POSITIONS_IN_ALL:
        deals = range(tried + 1, tried + 1 + _SAMPLED_AT_ONCE)
        found = solve_many(deals, game, budget=Budget(_POSITIONS_A_DEAL))
        wins, undecided = wins + int(found.winnable.sum()), undecided + int(found.unknown.sum())
        tried, effort = tried + len(deals), effort + int(found.positions.sum())
    return Share(Rate(wins, tried, undecided), _POSITIONS_A_DEAL)
