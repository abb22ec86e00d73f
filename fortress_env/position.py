"""Positions as Python values, and observations decoded back into them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT, RANK_LETTERS, SUIT_COUNT, SUIT_LETTERS, card_code, rank
from fortress_env.engine.observe import PLANE_COUNT, planes_to_compact
from fortress_env.engine.records import COMPACT_SIZE, FOUNDATION
from fortress_env.engine.rulebook import rulebook
from fortress_env.engine.tableau import first_invalid, first_unreachable
from fortress_env.errors import BoardError
from fortress_env.games import Game, get_game

PLANES_SHAPE = (CARD_COUNT, PLANE_COUNT)
NEEDS_GAME = "an observation does not say which game it is of: give game=, such as game='fortress'"


def to_compact(observations: Any, game: Game | str) -> np.ndarray:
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


def read_observations(observations: Any, game: Game | str | None) -> tuple[Game, np.ndarray]:
    """`to_compact`. With no game they are of Fortress, unless no Fortress deal could have led to them."""
    if game is not None:
        return get_game(game), to_compact(observations, game)
    game = get_game("fortress")
    try:
        compacts = to_compact(observations, game)
    except BoardError as error:
        raise BoardError(f"{error}; for another game, give game=") from None
    if first_unreachable(rulebook(game), compacts) >= 0:
        raise BoardError(NEEDS_GAME)
    return game, compacts


@dataclass(frozen=True)
class Position:
    """Where every card lies. Immutable and hashable; `str` gives the board in Freecell Solver's format."""

    game: Game
    compact: bytes

    def __post_init__(self) -> None:
        if not isinstance(self.compact, bytes) or not isinstance(self.game, Game):
            raise BoardError("make a Position with from_observation, from_piles, deal or parse_board")
        to_compact(self.observation[None], self.game)

    @classmethod
    def _unchecked(cls, game: Game, compact: bytes) -> Position:
        """For what the engine has made. The check is most of the cost of a position."""
        made = object.__new__(cls)
        vars(made).update(game=game, compact=compact)
        return made

    @classmethod
    def from_observation(cls, observation: Any, game: Game | str | None = None) -> Position:
        game, compacts = read_observations(np.asarray(observation)[None], game)
        return cls(game, compacts.tobytes())

    @classmethod
    def from_piles(cls, piles: Sequence[Sequence[int]], game: Game | str = "fortress") -> Position:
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
        places, pile_of = np.frombuffer(self.compact, ">u2"), self.compact[::2]  # pile first, then depth
        in_order = tuple(places.argsort().tolist())
        edges = accumulate(map(pile_of.count, range(self.game.piles)), initial=0)
        return tuple(in_order[first:stop] for first, stop in pairwise(edges))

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
        return format_board(self)

    def __repr__(self) -> str:
        return f"<Position of {self.game.title}, {self.cards_up} cards up>"


def format_board(position: Position) -> str:
    lines = []
    if position.cards_up:
        tops = zip(SUIT_LETTERS, position.foundations, strict=True)
        lines.append("Foundations: " + " ".join(f"{suit}-{('0' + RANK_LETTERS)[up]}" for suit, up in tops))
    if any(card is not None for card in position.cells):
        lines.append(
            "Freecells: " + " ".join("-" if card is None else card_code(card) for card in position.cells)
        )
    lines += [" ".join([":", *map(card_code, column)]) for column in position.columns]
    return "\n".join(lines)
