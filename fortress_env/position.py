"""Positions as Python values, and observations decoded back into them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT, SUIT_COUNT, rank
from fortress_env.engine.observe import PLANE_COUNT, planes_to_compact
from fortress_env.engine.records import COMPACT_SIZE, FOUNDATION
from fortress_env.engine.rulebook import rulebook
from fortress_env.engine.tableau import first_invalid
from fortress_env.errors import BoardError
from fortress_env.games import Game, get_game

PLANES_SHAPE = (CARD_COUNT, PLANE_COUNT)


def to_compact(observations: Any, game: Game | str = "fortress") -> np.ndarray:
    """A batch of observations of either kind as a new, checked array of compact ones."""
    game = get_game(game)
    given = np.asarray(observations)
    if given.shape[1:] not in (PLANES_SHAPE, (COMPACT_SIZE,)) or given.dtype.kind not in "biuf":
        raise BoardError(
            f"an observation is numbers of shape {PLANES_SHAPE} or ({COMPACT_SIZE},), not {given.shape[1:]}"
        )
    with np.errstate(invalid="ignore"):
        compacts = small = np.array(given, np.int8, order="C")
    if given.dtype != np.int8 and not np.array_equal(small, given):
        raise BoardError("an observation holds only small whole numbers")
    if given.shape[1:] == PLANES_SHAPE:
        compacts = np.empty((len(small), COMPACT_SIZE), np.int8)
        planes_to_compact(small, compacts)
    if (row := first_invalid(rulebook(game), compacts)) >= 0:
        raise BoardError(f"observation {row} is not a position of {game.title}")
    return compacts


@dataclass(frozen=True)
class Position:
    """Where every card lies. Immutable and hashable; `str` gives the board as text."""

    game: Game
    compact: bytes

    def __post_init__(self) -> None:
        if not isinstance(self.compact, bytes) or not isinstance(self.game, Game):
            raise BoardError("make a Position with from_observation, from_piles, deal or parse_board")
        to_compact(self.observation[None], self.game)

    @classmethod
    def from_observation(cls, observation: Any, game: Game | str = "fortress") -> "Position":
        return cls(get_game(game), to_compact(np.asarray(observation)[None], game).tobytes())

    @classmethod
    def from_piles(cls, piles: Sequence[Sequence[int]], game: Game | str = "fortress") -> "Position":
        """From columns and then cells, each bottom card first. All other cards are on the foundations."""
        places = {card: (pile, depth) for pile, cards in enumerate(piles) for depth, card in enumerate(cards)}
        game = get_game(game)
        if len(piles) > game.piles or len(places.keys() & range(CARD_COUNT)) != sum(map(len, piles)):
            raise BoardError(f"{game.title} has {game.piles} piles, which hold different cards from 0 to 51")
        rows = [places.get(card, (FOUNDATION, rank(card))) for card in range(CARD_COUNT)]
        return cls(game, np.array(rows, np.int8).tobytes())

    @property
    def observation(self) -> np.ndarray:
        """The compact observation, read-only."""
        return np.frombuffer(self.compact, np.int8)

    @cached_property
    def piles(self) -> tuple[tuple[int, ...], ...]:
        """The columns and then the cells, each bottom card first."""
        piles: list[list[int]] = [[] for _ in range(FOUNDATION + 1)]
        for card in sorted(range(CARD_COUNT), key=self.compact[1::2].__getitem__):
            piles[self.compact[2 * card]].append(card)
        return tuple(map(tuple, piles[: self.game.piles]))

    @property
    def columns(self) -> tuple[tuple[int, ...], ...]:
        return self.piles[: self.game.columns]

    @property
    def cells(self) -> tuple[int | None, ...]:
        return tuple(cell[0] if cell else None for cell in self.piles[self.game.columns :])

    @property
    def foundations(self) -> tuple[int, ...]:
        """How many clubs, diamonds, hearts and spades are up."""
        piles = self.compact[::2]
        return tuple(piles.count(FOUNDATION, RANK_COUNT * s, RANK_COUNT * (s + 1)) for s in range(SUIT_COUNT))

    @property
    def cards_up(self) -> int:
        return self.compact[::2].count(FOUNDATION)

    def __str__(self) -> str:
        from fortress_env.boards import format_board

        return format_board(self)

    def __repr__(self) -> str:
        return f"<Position of {self.game.title}, {self.cards_up} cards up>"
