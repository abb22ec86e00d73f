"""Where everything lies on the table, in pixels, and what lies at a point."""

from functools import lru_cache
from typing import NamedTuple

from fortress_env.cards import RANK_COUNT, SUIT_COUNT
from fortress_env.games import Game
from fortress_env.notation import pile_name
from fortress_env.position import Position

WIDTH, HEIGHT = 896, 672  # multiples of 16, which every video codec takes as they are
BAR_HEIGHT = 36
CARD_WIDTH, CARD_HEIGHT, CARD_RADIUS = 78, 106, 7
NARROW_WIDTH = 41

CELL_NAMES_Y = BAR_HEIGHT + 11
TOP_ROW_Y = CELL_NAMES_Y + 11
NUMBERS_Y = TOP_ROW_Y + CARD_HEIGHT + 15
COLUMNS_Y = NUMBERS_Y + 13
TABLE_END = HEIGHT - BAR_HEIGHT

FOUNDATIONS = -1  # in place of a pile

_COLUMN_ROOM = TABLE_END - 4 - COLUMNS_Y
_WIDEST_STEP, _TIGHTEST_STEP = 30, 21
# Play builds at most 19 cards in a column. A written board can have 52, which lie in two narrow lanes.
_LONGEST_PLAIN_COLUMN = 20
_SIDE_MARGIN, _WIDEST_PITCH = 8, 104


class Spot(NamedTuple):
    """The top left corner of a card."""

    x: int
    y: int
    narrow: bool = False

    @property
    def width(self) -> int:
        return NARROW_WIDTH if self.narrow else CARD_WIDTH

    def holds(self, x: int, y: int) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < CARD_HEIGHT


def _pitch(game: Game) -> int:
    return min(_WIDEST_PITCH, (WIDTH - 2 * _SIDE_MARGIN) // game.columns)


def _column_x(game: Game, column: int) -> int:
    return (WIDTH - CARD_WIDTH + _pitch(game) * (2 * column + 1 - game.columns)) // 2


def pile_spot(game: Game, pile: int) -> Spot:
    """Where the bottom card of a column or a cell lies."""
    if pile < game.columns:
        return Spot(_column_x(game, pile), COLUMNS_Y)
    return Spot(_column_x(game, 0) + (pile - game.columns) * (CARD_WIDTH + 12), TOP_ROW_Y)


def pile_labels(game: Game) -> list[tuple[str, Spot]]:
    """What moves call the piles, each with the left end of the line through its middle."""
    columns = [(str(column + 1), Spot(_column_x(game, column), NUMBERS_Y)) for column in range(game.columns)]
    cells = range(game.columns, game.piles)
    return columns + [(pile_name(game, cell), Spot(pile_spot(game, cell).x, CELL_NAMES_Y)) for cell in cells]


def foundation_spot(game: Game, suit: int) -> Spot:
    if game.cells:  # on the right, mirroring the cells
        return Spot(WIDTH - CARD_WIDTH - pile_spot(game, game.columns + SUIT_COUNT - 1 - suit).x, TOP_ROW_Y)
    return Spot(_column_x(game, (game.columns - SUIT_COUNT) // 2 + suit), TOP_ROW_Y)


@lru_cache(maxsize=4096)
def pile_spots(game: Game, pile: int, count: int) -> tuple[Spot, ...]:
    """The places of a pile's cards, bottom first. A long column closes up, but never hides a rank."""
    x, y, _ = pile_spot(game, pile)
    if count > _LONGEST_PLAIN_COLUMN:
        lane = (count + 1) // 2
        step = min(_WIDEST_STEP, (_COLUMN_ROOM - 30) // (lane - 1))
        return tuple(
            Spot(x - 3 + at // lane * (NARROW_WIDTH + 2), y + at % lane * step, True) for at in range(count)
        )
    # When the steps cannot shrink further, the top card slides under the bar instead.
    step = max(_TIGHTEST_STEP, min(_WIDEST_STEP, (_COLUMN_ROOM - CARD_HEIGHT) // max(1, count - 1)))
    return tuple(Spot(x, y + at * step) for at in range(count))


def top_spot(position: Position, pile: int, extra: int = 0) -> Spot:
    """The place of a pile's top card once it has `extra` more, or of the pile itself if it is empty."""
    return pile_spots(position.game, pile, max(1, len(position.piles[pile]) + extra))[-1]


def card_spots(position: Position) -> dict[int, Spot]:
    """Every card's place, lower cards before those that cover them."""
    game = position.game
    spots: dict[int, Spot] = {}
    for suit, up in enumerate(position.foundations):
        spots |= dict.fromkeys(range(suit * RANK_COUNT, suit * RANK_COUNT + up), foundation_spot(game, suit))
    for pile, cards in enumerate(position.piles):
        spots.update(zip(cards, pile_spots(game, pile, len(cards)), strict=True))
    return spots


def cards_end(position: Position) -> int:
    """Where the longest column ends."""
    return max(top_spot(position, column).y for column in range(position.game.columns)) + CARD_HEIGHT


def card_at(position: Position, x: int, y: int) -> int | None:
    return next((card for card, spot in reversed(card_spots(position).items()) if spot.holds(x, y)), None)


def pile_at(game: Game, x: int, y: int) -> int | None:
    """The pile, or `FOUNDATIONS`, whose part of the table holds a point. The parts are generous."""
    if not BAR_HEIGHT <= y < TABLE_END:
        return None
    if y >= NUMBERS_Y:
        places = [(column, pile_spot(game, column)) for column in range(game.columns)]
    else:
        places = [(cell, pile_spot(game, cell)) for cell in range(game.columns, game.piles)]
        places += [(FOUNDATIONS, foundation_spot(game, suit)) for suit in range(SUIT_COUNT)]
    distance, pile = min((abs(spot.x + CARD_WIDTH // 2 - x), pile) for pile, spot in places)
    return pile if 2 * distance <= _pitch(game) else None
