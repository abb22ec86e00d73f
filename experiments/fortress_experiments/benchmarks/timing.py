"""How a measurement is taken."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.solver import Budget, check_often_winnable, solve_many

FIRST_DEAL = 500_001  # the solver was not tuned on these
_ROUNDS = 7
_WIN_BUDGET = Budget(positions=100_000)
_POSITIONS_FOR_WINS = 10_000_000


@dataclass(frozen=True)
class Setup:
    game: Game
    scale: float = 1.0
    fortress_peer: Path | None = None
    missing: set[str] = field(default_factory=set)  # the peers that the parts so far have had to do without

    def __post_init__(self) -> None:
        if not 0 < self.scale <= 100:
            raise FortressError(f"the scale is above 0 and at most 100, not {self.scale}")

    @cached_property
    def can_be_won(self) -> bool:
        """Whether to take the measurements that need winnable deals. If not, says so once."""
        try:
            check_often_winnable(self.game)
        except FortressError as error:
            print(f"fortress: {error}. The rows that need wins are left out", file=sys.stderr)
            return False
        return True

    def wins(self, count: int) -> dict[int, list[int]]:
        """Winning lines by deal. Where they are dear there may be fewer, but never none if `can_be_won`."""
        lines: dict[int, list[int]] = {}
        first, effort = FIRST_DEAL, 0
        while len(lines) < count and (effort < _POSITIONS_FOR_WINS or not lines):
            found = solve_many(range(first, first + 64), self.game, actions=True, budget=_WIN_BUDGET)
            lines |= {first + row: line for row, line in found.lines.items() if line}
            first, effort = first + 64, effort + found.positions.sum()
        return dict(islice(lines.items(), count))

    def scaled(self, amount: int) -> int:
        return max(2, round(amount * self.scale))


@dataclass(frozen=True)
class Trial:
    amount: int
    run: Callable[[], object]
    prepare: Callable[[], object] = lambda: None


def rates(*trials: Trial, rounds: int = _ROUNDS) -> list[list[float]]:
    """Each trial's amount a second, in each round. They take turns, so that a slow spell hits all alike."""
    found: list[list[float]] = [[] for _ in trials]
    for _ in range(rounds):
        for own, trial in zip(found, trials, strict=True):
            trial.prepare()
            began = time.perf_counter()
            trial.run()
            own.append(trial.amount / (time.perf_counter() - began))
    return found
