"""One brief search for each position: estimates for labels and tuning, where a proof would cost too much."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fortress_env.checks import check_count
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.inputs import read_positions
from fortress_env.solver import stages
from fortress_env.solver.structures import UNWINNABLE, WEIGHT_NAMES, WINNABLE
from fortress_env.solver.workspace import Budget, search_all


class Probes(NamedTuple):
    won: np.ndarray  # a win was found
    lost: np.ndarray  # and proved so
    ran_dry: np.ndarray  # nothing was left to try. Where building ignores suit, that is short of a proof.
    positions: np.ndarray  # how many were searched
    builds: np.ndarray  # the single moves of the best line, those to the foundations apart
    delay: np.ndarray  # its choices before the first that sends a card up or lifts one that is not built


def probe(
    positions: Any,
    game: Game | str | None = None,
    *,
    limit: int = 2000,
    ordering: str | Mapping[str, int] = "fast",
) -> Probes:
    """Search at most `limit` positions from each. `ordering` is "fast", "short" or weights of your own."""
    game, compacts, _ = read_positions(positions, game, guess_game=False)
    if ordering in ("fast", "short"):
        ordering = stages.tuned_weights(game, ordering)
    if not isinstance(ordering, Mapping) or not set(ordering) <= set(WEIGHT_NAMES):
        raise FortressError(f"ordering is 'fast', 'short' or a dict of weights, not {ordering!r:.60}")
    stage = stages.brief_stage(game, ordering, check_count("limit", limit, 1_000_000))
    results, _ = search_all(compacts, game, stage, Budget())
    won = results["verdict"] == WINNABLE
    ran_dry = ~won & (results["positions"] < limit)
    return Probes(
        won,
        results["verdict"] == UNWINNABLE,
        ran_dry,
        results["positions"],
        results["builds"],
        results["delay"],
    )
