"""Finds the move that threw a win away."""

from collections.abc import Sequence

import numpy as np

from fortress_env.games import Game
from fortress_env.moves import replay_compacts
from fortress_env.position import Position
from fortress_env.solver.api import solve_many
from fortress_env.solver.workspace import Budget


def find_blunders(
    starts: np.ndarray, lines: Sequence[Sequence[int]], game: Game, budget: Budget = Budget()
) -> list[int | None]:
    """For lines from winnable positions: the index of the action from a proven win to a proven loss.

    None where the line ends still winnable, or the solver cannot tell. A lost game stays lost, so a
    bisection finds the place.
    """
    trails = [
        replay_compacts(Position._unchecked(game, start.tobytes()), line)
        for start, line in zip(starts, lines, strict=True)
    ]
    winnable_at = np.zeros(len(trails), np.int64)
    lost_at = np.array([len(trail) for trail in trails], np.int64)  # one past the end, until a loss is proven
    decided = np.ones(len(trails), np.bool_)
    while (rows := np.flatnonzero(decided & (lost_at - winnable_at > 1))).size:
        middles = (winnable_at[rows] + lost_at[rows]) // 2
        probes = np.array([trails[row][middle] for row, middle in zip(rows, middles, strict=True)])
        verdicts = solve_many(probes, game, budget=budget)
        winnable_at[rows[verdicts.winnable]] = middles[verdicts.winnable]
        lost_at[rows[verdicts.unwinnable]] = middles[verdicts.unwinnable]
        decided[rows[verdicts.unknown]] = False
    return [
        int(winnable_at[row]) if decided[row] and lost_at[row] < len(trail) else None
        for row, trail in enumerate(trails)
    ]
