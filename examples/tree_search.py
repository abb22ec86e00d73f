"""PUCT, as in AlphaZero, on many deals at once: each round evaluates one leaf of every tree in one batch.

python examples/tree_search.py
"""

import math
from dataclasses import dataclass, field

import torch

from fortress_agents import load_network
from fortress_env import ALL_ASSISTS, States, solve_many

EXPLORATION = 0.3  # small, as a win lies some fifty actions deep


@dataclass
class Node:
    state: States  # one row
    line: list[int]  # the actions from the deal to here
    prior: float = 1.0
    visits: int = 0
    total: float = 0.0
    children: list[Node] = field(default_factory=list)

    def appeal(self, parent: Node) -> float:
        value = self.total / self.visits if self.visits else 0.0
        return value + EXPLORATION * self.prior * math.sqrt(parent.visits) / (1 + self.visits)


def descend(root: Node) -> list[Node]:
    path = [root]
    while path[-1].children:
        path.append(max(path[-1].children, key=lambda child: child.appeal(path[-1])))
    return path


@torch.no_grad()
def search(deals: range, rounds: int = 200) -> dict[int, list[int]]:
    """For each deal that it wins, the actions, in the assisted game."""
    network, wins = load_network("policy", game="fortress"), {}
    starts = States.of(deals, "fortress", **ALL_ASSISTS)
    roots = {deal: Node(starts[row], []) for row, deal in enumerate(deals)}
    for _ in range(rounds):
        paths = {deal: descend(root) for deal, root in roots.items()}
        leaves, listed = States.concatenate(path[-1].state for path in paths.values()), list(paths)
        logits, values = network(torch.from_numpy(leaves.observations), torch.from_numpy(leaves.masks))
        priors = logits.softmax(dim=1).tolist()
        parents, actions, children = leaves.expand()
        for parent, action, child in zip(parents, actions.tolist(), children, strict=True):
            leaf = paths[listed[parent]][-1]
            if child.won[0]:
                wins[listed[parent]] = [*leaf.line, action]
            elif not child.ended[0]:
                leaf.children.append(Node(child, [*leaf.line, action], priors[parent][action]))
        for (deal, path), value in zip(paths.items(), values.tolist(), strict=True):
            for node in path:
                node.visits, node.total = node.visits + 1, node.total + value * bool(path[-1].children)
            while len(path) > 1 and not path[-1].children:  # a dead end is never worth another visit
                dead = path.pop()
                path[-1].children = [child for child in path[-1].children if child is not dead]
            if deal in wins or not path[0].children:
                del roots[deal]
        if not roots:
            break
    return wins


if __name__ == "__main__":
    deals = range(1, 101)
    wins = search(deals)
    for deal in sorted(wins):
        print(f"deal {deal}: won in {len(wins[deal])} steps")
    print(f"won {len(wins)} of the {solve_many(deals).winnable.sum()} winnable deals")
