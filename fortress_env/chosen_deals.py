"""The deals or positions that an environment draws its episodes from, in place of its endless stream."""

from operator import length_hint
from typing import Any

import numpy as np

from fortress_env.checks import whole_number
from fortress_env.deal_list import DealList
from fortress_env.deals import NO_NUMBER, check_deal, deal_compacts, seed_streams
from fortress_env.engine import drawing
from fortress_env.engine.jit import fixed_types
from fortress_env.engine.records import COMPACT_SIZE
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.inputs import read_positions, refuse_won
from fortress_env.slots import Slots

MOST_LISTED = 2**23  # one range of deal numbers may be any length
_DRAWS_TRIED = (8, 64, 512, 10_000)  # for a winnable deal
_UNTRIED, _WON, _NOT_WON = range(3)
_start_drawn = fixed_types(drawing.start_drawn)


class ChosenDeals:
    def __init__(self, deals: Any, weights: Any, game: Game, winnable_only: bool) -> None:
        self._game = game
        self._numbers, self._compacts = np.empty(0, np.int64), np.empty((0, COMPACT_SIZE), np.int8)
        if isinstance(deals, str) or whole_number(deals) is not None:
            deals = DealList(deals, game=game).listed(MOST_LISTED)
        if isinstance(deals, range) and deals:
            check_deal(deals[0]), check_deal(deals[-1])
            self._span = np.array([len(deals), deals.start, deals.step if len(deals) > 1 else 0], np.int64)
        else:
            self._span = np.array([self._read_list(deals), 0, 0], np.int64)
        self._bounds = _read_weights(weights, len(self))
        self._verdicts = np.zeros(len(self) if winnable_only and len(self) <= MOST_LISTED else 0, np.int8)
        if winnable_only and not any(self.are_winnable(seed_streams(range(n))).any() for n in _DRAWS_TRIED):
            raise FortressError(
                f"winnable_only found no winnable deal in {_DRAWS_TRIED[-1]:,} draws from these"
            )

    def __len__(self) -> int:
        return int(self._span[0])

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An array may be unpickled read-only, and the kernel is compiled for one kind."""
        vars(self).update({k: v.copy() if isinstance(v, np.ndarray) else v for k, v in state.items()})

    def start(self, batch: Slots, actions: np.ndarray) -> None:
        """Start the slots whose action is `DEAL_NEXT`, and make that action `KEEP`."""
        records = batch.config, batch.slots, batch.histories
        _start_drawn(*records, actions, self._span, self._bounds, self._numbers, self._compacts)

    def are_winnable(self, streams: np.ndarray) -> np.ndarray:
        """Whether the solver wins what each stream draws next. It is asked once about each."""
        indices = np.empty(len(streams), np.int64)
        drawing.draw_indices(np.array(streams, np.uint64), len(self), self._bounds, indices)
        if not len(self._verdicts):
            return self._solve(indices)
        if len(new := np.unique(indices[self._verdicts[indices] == _UNTRIED])):
            self._verdicts[new] = np.where(self._solve(new), _WON, _NOT_WON)
        return self._verdicts[indices] == _WON

    def _solve(self, indices: np.ndarray) -> np.ndarray:
        from fortress_env.solver import proven_winnable

        if len(self._compacts):
            return proven_winnable(self._compacts[indices], self._game)
        numbers = self._numbers[indices] if len(self._numbers) else self._span[1] + self._span[2] * indices
        return proven_winnable(deal_compacts(numbers, self._game), self._game)

    def _read_list(self, deals: Any) -> int:
        if length_hint(deals) > MOST_LISTED:
            raise FortressError(f"at most {MOST_LISTED:,} deals can be listed; a range may be longer")
        _, compacts, numbers = read_positions(deals, self._game)
        if not len(compacts):
            raise FortressError("no deals were listed")
        self._numbers = np.array(np.broadcast_to(numbers, len(compacts)), np.int64)
        if isinstance(deals, Slots):  # these may have been played on from their deals
            self._numbers[:] = NO_NUMBER
        if (unnumbered := self._numbers == NO_NUMBER).any():
            refuse_won(compacts[unnumbered])
            self._compacts = np.array(compacts, np.int8)
        return len(compacts)


def _read_weights(weights: Any, count: int) -> np.ndarray:
    """As the share of the whole that each deal and those before it have."""
    if weights is None:
        return np.empty(0)
    try:
        given = np.asarray(weights, np.float64)
    except ValueError, TypeError, RuntimeError:
        raise FortressError(f"weights are numbers, not {weights!r:.60}") from None
    if given.shape != (count,):
        raise FortressError(f"{count:,} deals take as many weights, not an array of shape {given.shape}")
    if not (np.isfinite(given).all() and given.min() >= 0 and given.max() > 0):
        raise FortressError("weights are finite, none below 0 and at least one above")
    totals = np.cumsum(given / given.max())
    return totals / totals[-1]
