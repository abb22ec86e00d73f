"""Small MLPs on a rung that stock PPO barely learns: from reward, with a curriculum, and from labels.

python examples/own_method.py runs/own-method
"""

import json
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fortress_agents import PolicyAgent, train
from fortress_env import Position, deal, get_game, replay, solve_many
from fortress_experiments import evaluate

GAME = "fortress-8x7"
PPO = {"envs": 256, "rollout": 16, "batch_size": 512, "learned_share": 1.0, "learning_rate": 0.004}


def mlp(*widths: int) -> nn.Sequential:
    layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


class Mlp(nn.Module):
    """One MLP reads each card beside its neighbours in suit, a second each pile, and a third each move."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.game = get_game(GAME)
        self.card, self.pile = mlp(3 * 9 + 1, width, width), mlp(2 * width, width, width)
        self.move, self.value = mlp(2 * width, width, 1), mlp(width, width, 1)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        ranks, count = self.game.ranks, self.game.piles
        cards = observations.view(-1, 4, 13, 32)[:, :, -ranks:]
        covers = nn.functional.pad(cards[..., 12:21], (0, 0, 1, 1))  # whether it is up, or how deep it lies
        rank = torch.linspace(-1, 1, ranks)[:, None].expand(len(cards), 4, ranks, 1)
        seen = self.card(torch.cat([covers[:, :, :-2], covers[:, :, 1:-1], covers[:, :, 2:], rank], dim=3))
        piles = cards[..., :count].flatten(1, 2).mT @ seen.flatten(1, 2)  # the sum of each one's cards
        piles = self.pile(torch.cat([piles, piles.mean(1, keepdim=True).expand_as(piles)], dim=2))
        rows, sources, targets = masks[:, :-1].view(-1, count, count).nonzero(as_tuple=True)
        logits = torch.zeros(masks.shape)
        moves = torch.cat([piles[rows, sources], piles[rows, targets]], dim=1)
        logits[rows, sources * count + targets] = self.move(moves)[:, 0]
        return logits, self.value(piles.mean(1))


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
    "labels": ("imitation", {"games_per_update": 512, "easy_share": 1.0}),
}


def main(folder: Path, steps: int = 500_000, seeds: int = 3, deals: str = "1-10000") -> None:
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
