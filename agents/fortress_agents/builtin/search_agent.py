"""The network steers a small search. It never calls the solver.

Each *dive* follows the network's best choices from the present position to a win or a dead end. A failed
dive counts against every position on it, so the next one branches off where the network was least sure.
"""

import math
from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np

from fortress_agents.builtin.choosing import CHOICES
from fortress_agents.builtin.policy_agent import PolicyAgent
from fortress_agents.network.model import Network
from fortress_env.games import Game
from fortress_env.states import Spelled, States

EVALUATIONS_PER_CHOICE = 200
_DIVES_PER_CHOICE = 400  # a dive through known positions costs no evaluation, so dives need their own limit
_LONGEST_DIVE = 120
_FAILURE_COST = 3.0  # in logits, for each e-fold rise in a position's failed dives


@dataclass(eq=False, slots=True)
class _Node:
    key: int
    compact: np.ndarray
    won: bool = False
    dead: bool = False
    failures: int = 0
    children: list[tuple[float, "_Node"]] | None = None  # with their logits, once evaluated


@dataclass
class _Tree:
    """One episode's search, kept from choice to choice."""

    nodes: dict[int, _Node] = field(default_factory=dict)
    played: set[_Node] = field(default_factory=set)
    win: list[_Node] = field(default_factory=list)  # the rest of a winning dive, last position first

    def node(self, key: int, compact: np.ndarray, won: bool = False, dead: bool = False) -> _Node:
        return self.nodes.get(key) or self.nodes.setdefault(key, _Node(key, compact, won, dead))

    def best_child(self, node: _Node, avoided: set[_Node]) -> _Node | None:
        best, best_score = None, -math.inf
        for logit, child in node.children or ():
            score = math.inf if child.won else logit - _FAILURE_COST * math.log1p(child.failures)
            if score > best_score and not child.dead and child not in avoided:
                best, best_score = child, score
        return best

    def search(self, root: _Node) -> Generator[_Node, None, None]:
        """Yields each position that it needs evaluated."""
        self.played.add(root)
        evaluations = 0
        for _ in range(_DIVES_PER_CHOICE):
            if self.win or root.dead:
                return
            path, avoided = [root], set(self.played)
            while not path[-1].won and len(path) < _LONGEST_DIVE:
                if path[-1].children is None:
                    if evaluations == EVALUATIONS_PER_CHOICE:
                        return
                    evaluations += 1
                    yield path[-1]
                child = self.best_child(path[-1], avoided)
                if child is None:
                    path[-1].dead = True
                    break
                path.append(child)
                avoided.add(child)
            if path[-1].won:
                self.win = path[:0:-1]
            for node in path:
                node.failures += 1

    def next_key(self, root: _Node) -> int | None:
        chosen = self.win.pop() if self.win else self.best_child(root, self.played)
        return chosen.key if chosen else None


class SearchAgent(PolicyAgent):
    most_visits = 1  # it backs out of corners in its tree, not on the table

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.most_evaluations = 0  # for any one choice so far

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        super().reset(game, seeds)
        self._trees: dict[int, _Tree] = {}

    def begin(self, compacts: np.ndarray, episodes: np.ndarray) -> Spelled:
        for episode in episodes.tolist():
            self._trees[episode] = _Tree()
        return super().begin(compacts, episodes)

    def choose(self, states: States, episodes: np.ndarray) -> np.ndarray:
        trees = [self._trees[episode] for episode in episodes.tolist()]
        places = zip(trees, states.keys.tolist(), states.observations, strict=True)
        roots = [tree.node(key, compact) for tree, key, compact in places]
        searches = [(tree, tree.search(root)) for tree, root in zip(trees, roots, strict=True)]
        rounds = 0
        while asking := [(tree, search, node) for tree, search in searches if (node := next(search, None))]:
            self._evaluate([(tree, node) for tree, _, node in asking])
            searches, rounds = [(tree, search) for tree, search, _ in asking], rounds + 1
        self.most_evaluations = max(self.most_evaluations, rounds)

        # The tree may know a position with its columns in another order, so choices are matched by key.
        wanted = [tree.next_key(root) for tree, root in zip(trees, roots, strict=True)]
        parents, actions, children = states.expand()
        choices = np.full(len(states), -1)
        for parent, action, key in zip(parents.tolist(), actions, children.keys.tolist(), strict=True):
            if key == wanted[parent]:
                choices[parent] = action
        if (lost := choices < 0).any():  # no hope is left, so play on for the cards
            choices[lost] = self.logits(states[lost]).argmax(axis=1)
        return choices

    def _evaluate(self, requests: list[tuple[_Tree, _Node]]) -> None:
        states = States.of(np.array([node.compact for _, node in requests]), self.game, **CHOICES)
        parents, actions, children = states.expand()
        logits = self.logits(states)[parents, actions].tolist()
        compacts, won, stuck = children.observations, children.won, children.ended & ~children.won
        found: list[list[tuple[float, _Node]]] = [[] for _ in requests]
        for row, (parent, key) in enumerate(zip(parents.tolist(), children.keys.tolist(), strict=True)):
            child = requests[parent][0].node(key, compacts[row].copy(), bool(won[row]), bool(stuck[row]))
            found[parent].append((logits[row], child))
        for (_, node), own in zip(requests, found, strict=True):
            node.children = own
