"""One plain MLP on a rung that stock PPO barely learns: from reward, with a curriculum, and from labels.

python examples/own_method.py runs/own-method
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fortress_agents import PolicyAgent, train
from fortress_env import Position, deal, get_game, replay, solve_many
from fortress_experiments import evaluate

GAME = "fortress-8x7"
PPO = {"envs": 512, "rollout": 16, "batch_size": 1024, "learned_share": 1.0, "learning_rate": 0.004}


class Mlp(nn.Module):
    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Flatten(), nn.Linear(52 * 32, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.logits, self.value = nn.Linear(width, get_game(GAME).action_count), nn.Linear(width, 1)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(observations)
        return self.logits(hidden), self.value(hidden)


def backwards(deals: list[int], progress: float) -> list[int] | list[Position]:
    """Begin part of the way through each deal's solution: less and less far, and from halfway not at all."""
    if progress >= 0.5:
        return deals
    solutions, starts = solve_many(deals, GAME, actions=True), []
    for number, solution in zip(deals, solutions, strict=True):
        share = np.random.default_rng(number).uniform(0, 0.5 - progress)
        starts.append(replay(deal(number, GAME), solution.actions[: int(share * len(solution.actions))])[-1])
    return starts


METHODS: dict[str, tuple[str, dict[str, Any]] | None] = {
    "untrained": None,
    "reward": ("ppo", PPO),
    "curriculum": ("ppo", PPO | {"curriculum": backwards}),
    "labels": ("imitation", {"games_per_update": 1024, "easy_share": 1.0}),
}


def main(folder: Path, steps: int = 1_000_000, seeds: int = 3, deals: str = "1-10000") -> None:
    agents: dict[str, list[PolicyAgent]] = {name: [] for name in METHODS}
    for name, method in METHODS.items():
        for seed in range(seeds):
            torch.manual_seed(seed)
            network = Mlp()
            if method:
                trainer, settings = method
                out = folder / f"{name}-{seed}"
                train(trainer, out, network=network, game=GAME, steps=steps, seed=seed, **settings)
            agents[name].append(PolicyAgent(network))
    result = evaluate({**agents, "heuristic": "heuristic"}, deals, game=GAME)
    print(result)
    result.plot(folder / "own-method.png")
    (folder / "own-method.json").write_text(json.dumps(result.figures(), indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "runs/own-method"))
