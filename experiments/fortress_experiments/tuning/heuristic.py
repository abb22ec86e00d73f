"""python -m fortress_experiments.tuning.heuristic GAME GENERATIONS

Improves the heuristic for that game's way of building, in fortress_agents/heuristic_weights.json.
"""

import json
import sys
from pathlib import Path

import numpy as np

from fortress_agents.builtin import heuristic_agent
from fortress_agents.builtin.choosing import CHOICES
from fortress_env.games import Game, get_game
from fortress_env.states import States
from fortress_experiments.tuning.evolution import evolve, winnable_positions

_MOST_CHOICES = 120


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


if __name__ == "__main__":
    tuned_game = get_game(sys.argv[1])
    weights = tune(tuned_game, int(sys.argv[2]))
    path = Path(heuristic_agent.__file__).with_name("heuristic_weights.json")
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {tuned_game.building.name: weights}, indent=1) + "\n"
    )
