"""python -m fortress_experiments.tuning.heuristic GAME GENERATIONS

Improves the heuristic for that game's way of building, in fortress_agents/builtin/heuristic_weights.json.
"""

import sys
from pathlib import Path

import numpy as np

from fortress_agents.builtin import heuristic_agent
from fortress_agents.builtin.choosing import CHOICES
from fortress_env.checks import check_count
from fortress_env.games import Game, get_game
from fortress_env.states import States
from fortress_experiments.cli.script import run_script
from fortress_experiments.tuning.evolution import evolve, winnable_positions
from fortress_experiments.tuning.weights_file import retune

_MOST_CHOICES = 120
_WEIGHTS_FILE = Path(heuristic_agent.__file__).with_name("heuristic_weights.json")


def tune(game: Game, generations: int) -> dict[str, float]:
    def loss(weights: np.ndarray, positions: np.ndarray) -> float:
        states, wins = States.of(positions, game, _MOST_CHOICES, **CHOICES), 0
        while len(states):
            states, _ = states.step(heuristic_agent.best_choices(states, weights))
            wins += int(states.won.sum())
            states = states[~states.ended]
        return -wins / len(positions)

    mean = np.array(heuristic_agent.tuned_weights(game))
    steps = evolve(loss, mean, np.full(len(mean), 0.2), winnable_positions(game, 20_000), 400, generations)
    for mean, score in steps:  # noqa: B007
        print(f"{-score:.3f}", end=" ", file=sys.stderr, flush=True)
    return dict(zip(heuristic_agent.FEATURES, mean.round(2).tolist(), strict=True))


def main(game: str, generations: int) -> None:
    """Tune the heuristic, and store its weights."""
    rules, count = get_game(game), check_count("generations", generations, 10**6)
    retune(_WEIGHTS_FILE, [rules.building.name], lambda: tune(rules, count))


if __name__ == "__main__":
    run_script(main)
