"""What can be asked of the solver. `read_positions` says what may stand for a position."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from fortress_env.cards import CARD_COUNT
from fortress_env.deals import deal_compacts
from fortress_env.engine.dealing import LAST_EVALUATION_DEAL
from fortress_env.errors import FortressError
from fortress_env.games import STEP_LIMIT, Game
from fortress_env.inputs import Inputs, held_states, read_positions
from fortress_env.options import Options
from fortress_env.solver import stages
from fortress_env.solver.structures import UNKNOWN, UNWINNABLE, WINNABLE
from fortress_env.solver.workspace import NO_LINES, Budget, search_all
from fortress_env.states import States, begin

_DEFAULT = Budget()
_PLAIN = Options()
# `winnable_only` skips what this leaves undecided, so changing it changes those streams.
_STREAM_BUDGET = Budget(positions=1_000_000)
_SMALL_BUDGET = 100_000
_POSITIONS_AT_ONCE = 4096
# Rules pass for winnable from about one deal in 2,500, or sooner if deals are slow to decide.
_WINS_WANTED, _DEALS_SAMPLED, _POSITIONS_SAMPLED = 4, 10_000, 10_000_000
_SAMPLE_BUDGET = Budget(positions=20_000)


class Verdict(StrEnum):
    UNWINNABLE = "unwinnable"  # proved
    WINNABLE = "winnable"
    UNKNOWN = "unknown"  # out of budget


_VERDICTS = {UNWINNABLE: Verdict.UNWINNABLE, WINNABLE: Verdict.WINNABLE, UNKNOWN: Verdict.UNKNOWN}


@dataclass(frozen=True)
class Solution:
    verdict: Verdict
    actions: list[int]  # a win in the default environment; empty unless winnable
    positions: int  # how many the verdict took

    @property
    def winnable(self) -> bool:
        return self.verdict is Verdict.WINNABLE


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Three boolean arrays of one shape."""

    codes: np.ndarray

    @property
    def winnable(self) -> np.ndarray:
        return self.codes == WINNABLE

    @property
    def unwinnable(self) -> np.ndarray:
        return self.codes == UNWINNABLE

    @property
    def unknown(self) -> np.ndarray:
        return self.codes == UNKNOWN


@dataclass(frozen=True, eq=False)
class Solutions(Verdicts):
    """The answers for a batch: arrays, or a `Solution` for each index."""

    positions: np.ndarray
    lines: dict[int, list[int]]

    @property
    def verdicts(self) -> list[Verdict]:
        return list(map(_VERDICTS.__getitem__, self.codes.tolist()))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: int) -> Solution:
        row = range(len(self))[index]
        return Solution(_VERDICTS[int(self.codes[row])], self.lines.get(row, []), int(self.positions[row]))

    def __iter__(self) -> Iterator[Solution]:
        return map(self.__getitem__, range(len(self)))


class MostCards(NamedTuple):
    cards: np.ndarray
    proven: np.ndarray  # where false, the budget ran out and `cards` is the most that was found


def solve(position: Any, game: Game | str | None = None, *, budget: Budget = _DEFAULT) -> Solution:
    """Decide a deal, a board, a `Position`, an observation or an environment in play."""
    return solve_many([position], game, actions=True, budget=budget)[0]


def solve_many(
    positions: Any, game: Game | str | None = None, *, actions: bool = False, budget: Budget = _DEFAULT
) -> Solutions:
    """Decide many positions. Winning lines are found and shortened only with `actions=True`."""
    game, compacts = _read(positions, game, budget)
    results, lines = search_all(
        compacts, game, _verdict_stages(game, budget), budget, CARD_COUNT if actions else NO_LINES
    )
    codes = results["verdict"].copy()
    if actions:
        won = np.flatnonzero(codes == WINNABLE)
        _, shorter = search_all(compacts[won], game, stages.short_stages(game), budget, CARD_COUNT)
        for index, row in enumerate(won.tolist()):
            found = (line for line in (lines.pop(row, None), shorter.get(index)) if line is not None)
            line = min(found, key=len, default=None)
            if line is not None and len(line) <= STEP_LIMIT:
                lines[row] = line
            else:
                codes[row] = UNKNOWN  # a win that no episode has time for is not one that we can hand over
    return Solutions(codes, results["positions"].copy(), lines)


def grade_moves(positions: Any, game: Game | str | None = None, *, budget: Budget = _DEFAULT) -> Verdicts:
    """The verdict after each action, as arrays of shape (positions, actions).

    For `States` and environments these are their own actions, with their assists. `winnable` marks those
    that keep the win. An action that moves no card is marked in none of them.
    """
    if isinstance(positions, Iterator):
        positions = list(positions)
    game, compacts = _read(positions, game, budget)
    codes = np.full((len(compacts), game.action_count), -1, np.int8)
    for rows, parents in _in_play(positions, game, compacts):
        lost = _verdicts(compacts[rows], game, budget) == UNWINNABLE
        among, actions, children = parents.expand()
        grades, undecided = np.full(len(actions), UNWINNABLE), ~lost[among]
        grades[undecided] = _verdicts(children.compacts[undecided], game, budget)
        codes[rows[among], actions] = grades
    return Verdicts(codes)


def _in_play(positions: Any, game: Game, compacts: np.ndarray) -> Iterator[tuple[np.ndarray, States]]:
    """Some rows at a time, each under its own options; a bare position has the default ones."""
    is_bare = np.ones(len(compacts), np.bool_)
    for rows, states in held_states(positions):
        is_bare[rows] = False
        for first in range(0, len(rows), _POSITIONS_AT_ONCE):
            yield rows[first : first + _POSITIONS_AT_ONCE], states[first : first + _POSITIONS_AT_ONCE]
    bare = np.flatnonzero(is_bare)
    for first in range(0, len(bare), _POSITIONS_AT_ONCE):
        rows = bare[first : first + _POSITIONS_AT_ONCE]
        yield rows, begin(Inputs(game, compacts[rows]), _PLAIN, None)


def _verdict_stages(game: Game, budget: Budget) -> np.ndarray:
    """A results file resumes only if a small budget leaves the same deals undecided as when it was begun."""
    return stages.verdict_stages(game, wins_only=budget.positions > _SMALL_BUDGET)


def _verdicts(compacts: np.ndarray, game: Game, budget: Budget) -> np.ndarray:
    return search_all(compacts, game, _verdict_stages(game, budget), budget)[0]["verdict"]


def most_cards(positions: Any, game: Game | str | None = None, *, budget: Budget = _DEFAULT) -> MostCards:
    """The most cards that can be on the foundations, counting those already there."""
    game, compacts = _read(positions, game, budget)
    results, _ = search_all(compacts, game, stages.verdict_stages(game, wins_only=False), budget)
    cards, proven = results["cards"].astype(np.int64), results["verdict"] != UNKNOWN
    if game.building.has_alike_cards:
        rows = np.flatnonzero(results["verdict"] == UNWINNABLE)
        exact, _ = search_all(compacts[rows], game, stages.exhaustive_stages(game), budget)
        cards[rows], proven[rows] = np.maximum(cards[rows], exact["cards"]), exact["verdict"] != UNKNOWN
    return MostCards(cards, proven)


def best_lines(
    positions: Any, game: Game | str | None = None, *, budget: Budget = _DEFAULT
) -> list[list[int]]:
    """For each position a win, or else the line that put the most cards up in a brief search."""
    game, compacts = _read(positions, game, budget)
    solutions = solve_many(compacts, game, actions=True, budget=budget)
    rows = np.flatnonzero(~solutions.winnable)
    _, partial = search_all(compacts[rows], game, stages.far_line_stages(game), budget, 0)
    lines = solutions.lines | {int(rows[index]): line for index, line in partial.items()}
    return [lines.get(row, []) for row in range(len(compacts))]


def proven_winnable(compacts: np.ndarray, game: Game) -> np.ndarray:
    """The filter behind `winnable_only`."""
    return _verdicts(compacts, game, _STREAM_BUDGET) == WINNABLE


@functools.cache
def check_often_winnable(game: Game) -> None:
    """Refuse rules under which looking for a winnable deal would seem to hang. The same on every machine."""
    tried = wins = effort = 0
    while tried < _DEALS_SAMPLED and effort < _POSITIONS_SAMPLED:
        first, count = LAST_EVALUATION_DEAL + 1 + tried, min(8 + tried, 64, _DEALS_SAMPLED - tried)
        compacts = deal_compacts(range(first, first + count), game)
        results, _ = search_all(compacts, game, _verdict_stages(game, _SAMPLE_BUDGET), _SAMPLE_BUDGET)
        tried, effort = tried + count, effort + results["positions"].sum()
        wins += int((results["verdict"] == WINNABLE).sum())
        if wins >= _WINS_WANTED:
            return
    raise FortressError(
        f"{game.title} is too seldom winnable to deal only winnable games: "
        f"the solver won {wins} of {tried:,} deals"
    )


def _read(positions: Any, game: Game | str | None, budget: Budget) -> tuple[Game, np.ndarray]:
    if not isinstance(budget, Budget):
        raise FortressError(f"budget is a Budget, such as Budget(seconds=1), not {budget!r:.60}")
    return read_positions(positions, game, guess_game=False)[:2]
