"""python -m fortress_experiments.tuning.solver GAME (fast | short) GENERATIONS

Improves the move ordering for that game's way of building, in fortress_env/solver/weights.json.
"""

import sys
from pathlib import Path

import numpy as np

from fortress_env import solver
from fortress_env.checks import check_count
from fortress_env.games import Game, get_game
from fortress_experiments.cli.script import run_script
from fortress_experiments.tuning.evolution import evolve, winnable_positions
from fortress_experiments.tuning.weights_file import retune

_WEIGHTS_FILE = Path(solver.__file__).with_name("weights.json")
_LIMIT = 3000
_SAMPLE = 400
_BUILDS_IF_NOT_FOUND = 200
_PER_UNIT = ("_rank", "_height", "_low_cards", "_lowest", "build")  # these multiply larger numbers


def tune(game: Game, aim: str, generations: int) -> dict[str, int]:
    tuned = solver.tuned_weights(game, aim)

    def named(vector: np.ndarray) -> dict[str, int]:
        return dict(zip(tuned, np.rint(vector).astype(int).tolist(), strict=True))

    def loss(vector: np.ndarray, positions: np.ndarray) -> float:
        found = solver.probe(positions, game, limit=_LIMIT, ordering=named(vector))
        effort = (np.where(found.won, found.positions, 2 * _LIMIT) ** 0.75).mean() / 4
        builds = np.where(found.won, found.builds, _BUILDS_IF_NOT_FOUND).mean()
        return float(effort + builds * (1 if aim == "short" else 0.01))

    start = np.array(list(tuned.values()))
    spread = np.array([2.0 if name.endswith(_PER_UNIT) else 14.0 for name in tuned])
    mean = start
    for mean, score in evolve(loss, start, spread, winnable_positions(game, 15_000), _SAMPLE, generations):  # noqa: B007
        print(f"{score:.2f}", end=" ", file=sys.stderr, flush=True)
    return named(mean)


def main(game: str, aim: str, generations: int) -> None:
    """Tune the solver's move ordering for fast or short wins, and store its weights."""
    rules, count = get_game(game), check_count("generations", generations, 10**6)
    retune(_WEIGHTS_FILE, [rules.building.name, aim], lambda: tune(rules, aim, count))


if __name__ == "__main__":
    run_script(main)
