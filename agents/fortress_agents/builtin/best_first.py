"""One position's best-first search for a win. It holds the frontier; `search_agent` evaluates the positions.

A choice waits on the frontier, and the position that it leads to is made only when its turn comes.
"""

import heapq
import itertools
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

# A choice's place in the queue is the sum of these costs, in logits, and of its own regret: how much less
# the network likes it than the best choice beside it.
_EARLIER_REGRET = 0.3  # for the regrets on the way to it
_DOUBT = 2.0  # for each e-fold fall in the chance that its position can be won
_LIKENESS = 3.0  # for each position tried that differs from where it leads only in the suits of built cards
_WIDENS_EVERY, _WIDEST = 64, 16


class Node(NamedTuple):
    parent: Node | None
    choice: int  # which led here
    compact: np.ndarray
    moves: int
    regret: float


class Step(NamedTuple):
    """A choice that has come to the head of the queue."""

    node: Node
    choice: int
    regret: float


class Search:
    def __init__(self, key: int, budget: int) -> None:
        self.evaluations, self._budget = 0, budget
        self.win: list[int] | None = None  # its choices, last first
        # Each entry is (cost, order, likenesses counted in the cost, key, likeness, step).
        self._frontier: list[tuple[float, int, int, int, int, Step]] = []
        self._seen, self._tried, self._order = {key}, Counter[int](), itertools.count(0, -1)

    def add(self, node: Node, doubt: float, choices: Iterable[tuple[int, int, int, float]]) -> None:
        """Takes an evaluated position with its choices, each as (choice, key, likeness, logit)."""
        self.evaluations += 1
        new = [each for each in choices if each[1] not in self._seen]
        best = max((logit for *_, logit in new), default=0)
        cost = _EARLIER_REGRET * node.regret + _DOUBT * doubt
        for choice, key, likeness, logit in new:
            step = Step(node, choice, best - logit)
            heapq.heappush(self._frontier, (cost + step.regret, next(self._order), 0, key, likeness, step))

    def finish(self, node: Node, choice: int) -> None:
        if self.win is None:
            self.win = [choice]
            while node.parent is not None:
                self.win.append(node.choice)
                node = node.parent

    def next_steps(self) -> list[Step]:
        """None once it is over. A search that has gone on for long takes several at a time."""
        wanted = min(1 + self.evaluations // _WIDENS_EVERY, _WIDEST, self._budget - self.evaluations)
        steps: list[Step] = []
        while self.win is None and self._frontier and len(steps) < wanted:
            cost, order, counted, key, likeness, step = heapq.heappop(self._frontier)
            if key in self._seen:
                continue
            if (tried := self._tried[likeness]) > counted:
                cost += _LIKENESS * (tried - counted)
                heapq.heappush(self._frontier, (cost, order, tried, key, likeness, step))
            else:
                self._seen.add(key)
                self._tried[likeness] += 1
                steps.append(step)
        return steps
