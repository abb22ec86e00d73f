"""Games in play for a trainer, dealt from the run's own streams. Those hold no evaluation deal."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fortress_agents.builtin.choosing import CHOICES, MOST_VISITS
from fortress_env.deals import LAST_EVALUATION_DEAL, draw_deals, seed_streams
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.solver import Budget, check_often_winnable, solve_many
from fortress_env.states import States

# A deal that takes longer to win is beyond a learner too, and would cost more than the episode.
BRIEF = Budget(positions=20_000)
_MOST_CHOICES = 150
_MOST_EMPTY_LOTS = 1000


def any_deals(seeds: range) -> Iterator[np.ndarray]:
    """Endless lots, with the next deal of each seed's stream."""
    streams = seed_streams(seeds)
    while True:
        deals, streams = draw_deals(streams)
        yield deals


def winnable_deals(game: Game, seeds: range) -> Iterator[np.ndarray]:
    check_often_winnable(game)
    return (deals[solve_many(deals, game, budget=BRIEF).winnable] for deals in any_deals(seeds))


class Dealer:
    """New episodes without end. `starts` may turn each lot of deals into other deals, or into positions."""

    def __init__(
        self,
        game: Game,
        lots: Iterator[np.ndarray],
        starts: Callable[[list[int]], Any] | None,
        **options: Any,
    ) -> None:
        self._game, self._lots, self._starts, self._options = game, lots, starts, options
        self._waiting = States.of([], game, **options)

    def deal(self, count: int) -> States:
        parts = [self._waiting]
        while sum(map(len, parts)) < count:
            parts.append(self._next_lot())
        waiting = States.concatenate(parts) if len(parts) > 1 else self._waiting
        self._waiting = waiting[count:]
        return waiting[:count]

    def _next_lot(self) -> States:
        for _ in range(_MOST_EMPTY_LOTS):
            deals = next(lot for lot in self._lots if len(lot))
            if self._starts is None:
                return States.of(deals, self._game, **self._options)
            states = States.of(self._starts(deals.tolist()), self._game, **self._options)
            if len(leaked := states.deals[(states.deals >= 0) & (states.deals <= LAST_EVALUATION_DEAL)]):
                raise FortressError(f"the curriculum gave deal {leaked[0]}, which is kept for evaluation")
            if len(states) > len(deals):  # a sample, so that it is soon asked again
                states = states[
                    np.random.default_rng(deals[0]).choice(len(states), len(deals), replace=False)
                ]
            if len(states):
                return states
        raise FortressError(f"the curriculum gave nothing to play, {_MOST_EMPTY_LOTS:,} times running")


class Table:
    """A game for each seed, under the options that `policy` plays by."""

    def __init__(
        self,
        game: Game,
        seeds: range,
        starts: Callable[[list[int]], Any] | None,
        winnable_only: bool = True,
        **options: Any,
    ) -> None:
        options = {"max_episode_steps": _MOST_CHOICES, "most_visits": MOST_VISITS, **CHOICES, **options}
        lots = winnable_deals(game, seeds) if winnable_only else any_deals(seeds)
        self._dealer = Dealer(game, lots, starts, **options)
        self.game, self.states = game, self._dealer.deal(len(seeds))
        self._openings = self.states[np.arange(len(seeds))]

    def go_on(self, states: States, restart: np.ndarray, again: np.ndarray | None = None) -> None:
        """Play on from these. Those that ended or `restart` get a new deal, or their own where `again`."""
        self.states = states
        over = restart | states.ended
        if (new := over if again is None else over & ~again).any():
            self._openings[new] = self._dealer.deal(int(new.sum()))
        if over.any():
            self.states[over] = self._openings[over]
