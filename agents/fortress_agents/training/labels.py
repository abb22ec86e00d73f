"""The solver's grade for every move of many positions, for any trainer. It needs no torch."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fortress_agents.training.seeds import label_seeds
from fortress_agents.training.tables import BRIEF, winnable_deals
from fortress_env.cards import CARD_COUNT
from fortress_env.checks import check_count, check_seed
from fortress_env.deals import deal_compacts
from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game
from fortress_env.moves import after_actions, replay_compacts
from fortress_env.position import Position
from fortress_env.solver import Budget, Probes, probe, solve_many
from fortress_env.states import States

_FIRST_TRY = 2000  # positions
_STRAYS = 0.2  # the share that is taken one random move off the solver's line
_LARGEST_BATCH = 2**20
_MOST_DEALS_AT_ONCE = 64
_MOST_EMPTY_LOTS = 100


class LabelledBatch(NamedTuple):
    """A row for each position, all of them winnable. The last four tables have a column for each action."""

    observations: np.ndarray
    deals: np.ndarray  # which each position comes from
    masks: np.ndarray
    keeps_win: np.ndarray  # a win was found after it
    undecided: np.ndarray  # the budget ran out. A card move that is neither is proved to lose.
    moves_to_win: np.ndarray  # single-card moves in the win that was found, its own included; else inf


class _Wins(NamedTuple):
    """The positions along some solutions, with the moves left from each."""

    states: States
    moves: np.ndarray

    def moves_from(self, states: States) -> np.ndarray:
        """inf for a position that is not among them."""
        own, wanted = self.states.keys, states.keys
        order = np.argsort(own)
        rows = order[np.searchsorted(own, wanted, sorter=order).clip(max=len(own) - 1)]
        return np.where(own[rows] == wanted, self.moves[rows], np.inf)


def search_each(states: States, limit: int, short: bool = False) -> Probes:
    """One brief search from each. Positions that differ only in the order of their piles share one."""
    _, firsts, same = np.unique(states.keys, return_index=True, return_inverse=True)
    found = probe(states[firsts], limit=limit, ordering="short" if short else "fast")
    return Probes(*(column[same] for column in found))


def labelled_batches(
    game: Game | str = "fortress", size: int = 256, seed: int = 0, *, budget: Budget = BRIEF, **options: Any
) -> Iterator[LabelledBatch]:
    """Endless batches of positions from training deals, with each action of an environment with `options`."""
    game, size, seed = get_game(game), check_count("size", size, _LARGEST_BATCH), check_seed(seed)
    if not isinstance(budget, Budget):
        raise FortressError(f"budget is a Budget, such as Budget(positions=1000), not {budget!r:.60}")
    States.of([], game, **options)  # a wrong option should fail here, not at the first batch
    supply = winnable_deals(game, label_seeds(seed))
    return _in_batches(_labelled(game, supply, budget, np.random.default_rng(seed), options), size)


def _labelled(
    game: Game,
    supply: Iterator[np.ndarray],
    budget: Budget,
    random: np.random.Generator,
    options: dict[str, Any],
) -> Iterator[LabelledBatch]:
    """The first lots are small, so that the first batch comes soon."""
    deals, labelled = np.empty(0, np.int64), 0
    for lot in itertools.count():
        count = min(16 << min(lot, 8), _MOST_DEALS_AT_ONCE)
        while len(deals) < count:
            deals = np.concatenate([deals, next(supply)])
        wins, picks, origins = _along_wins(game, deals[:count], random)
        states, deals = States.of(_strayed(picks, random), game, **options), deals[count:]
        different = np.unique(states.keys, return_index=True)[1]
        batch = _label(states[different], origins[different], wins, budget)
        rows = random.permutation(np.flatnonzero(batch.keeps_win.any(axis=1)))
        if not (labelled := labelled + len(rows)) and lot == _MOST_EMPTY_LOTS:
            raise FortressError(f"with these options, no deal of {game.title} leaves a move to label")
        yield LabelledBatch(*(column[rows] for column in batch))


def _along_wins(
    game: Game, deals: np.ndarray, random: np.random.Generator
) -> tuple[_Wins, States, np.ndarray]:
    """The deals' wins; positions from all along them, mostly from where games are lost; their deals."""
    starts = deal_compacts(deals, game)
    lines = solve_many(starts, game, actions=True, budget=BRIEF).lines
    trails = [replay_compacts(Position(game, starts[row].tobytes()), line) for row, line in lines.items()]
    actions = np.concatenate([[*line, -1] for line in lines.values()])
    sizes = np.array(list(map(len, trails)))
    moves = np.repeat(sizes.cumsum(), sizes) - 1 - np.arange(sizes.sum())
    wins = _Wins(States.of(np.concatenate(trails), game), moves)
    weights = (np.exp(4 * (moves / np.repeat(sizes, sizes) - 1)) + 0.1) * (moves > 0)
    weights *= np.where(np.diff(actions, prepend=-1), 1, 0.3)  # less in the midst of a run
    rows = random.random(len(moves)) < weights
    return wins, wins.states[rows], np.repeat(deals[list(lines)], sizes)[rows]


def _strayed(states: States, random: np.random.Generator) -> np.ndarray:
    rows = random.random(len(states)) < _STRAYS
    compacts, masks = states.compacts, states[rows].masks
    compacts[rows] = states[rows].step((masks * (1 + random.random(masks.shape))).argmax(axis=1))[0].compacts
    return compacts


def _solve(states: States, moves: np.ndarray, budget: Budget) -> np.ndarray:
    """Fills in the moves to a win for the rows that lack them. Returns which stay undecided."""
    undecided, rows = np.zeros(len(states), np.bool_), np.flatnonzero(np.isinf(moves))
    found = search_each(asked := states[rows], min(_FIRST_TRY, budget.positions))
    moves[rows] = np.where(found.won, found.builds + CARD_COUNT - asked.cards, np.inf)
    if len(rows := rows[~found.won & ~found.lost]):
        solutions = solve_many(states[rows], actions=True, budget=budget)
        undecided[rows] = solutions.unknown
        moves[rows[list(solutions.lines)]] = list(map(len, solutions.lines.values()))
    return undecided


def _label(states: States, deals: np.ndarray, wins: _Wins, budget: Budget) -> LabelledBatch:
    """A move needs no search if it stays on a known win, or if it can be taken back."""
    before = wins.moves_from(states)
    _solve(states, before, budget)
    winnable = np.isfinite(before)
    states, deals, before = states[winnable], deals[winnable], before[winnable]
    parents, actions, children = states.expand()
    sources, targets = np.divmod(actions, states.game.piles)
    taken_back = after_actions(children.compacts, targets * states.game.piles + sources, states.game)
    returning = (taken_back == states.compacts[parents]).all(axis=1)
    moves = wins.moves_from(children)
    moves[returning] = np.minimum(moves[returning], before[parents[returning]] + 1)
    undecided = _solve(children, moves, budget)
    options = states.options
    moves += states[parents].spell(actions)[1].counts if options.carry_runs or options.auto_foundation else 1

    masks = states.masks
    open_table, moves_table = np.zeros_like(masks), np.full(masks.shape, np.inf, np.float32)
    open_table[parents, actions], moves_table[parents, actions] = undecided, moves
    return LabelledBatch(states.observations, deals, masks, np.isfinite(moves_table), open_table, moves_table)


def _in_batches(lots: Iterator[LabelledBatch], size: int) -> Iterator[LabelledBatch]:
    parts: list[LabelledBatch] = []
    waiting = 0
    for lot in lots:
        while waiting + len(lot.deals) >= size:
            parts.append(LabelledBatch(*(column[: size - waiting] for column in lot)))
            lot = LabelledBatch(*(column[size - waiting :] for column in lot))
            yield LabelledBatch(*map(np.concatenate, zip(*parts, strict=True)))
            parts, waiting = [], 0
        parts.append(lot)
        waiting += len(lot.deals)
