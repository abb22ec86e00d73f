"""Where everything lies on the table, in pixels, and what lies at a point."""

from functools import cache, lru_cache
from typing import NamedTuple

from fortress_env.board_shapes import dealt_columns
from fortress_env.cards import RANK_COUNT, SUIT_COUNT
from fortress_env.games import Game
from fortress_env.position import Position

WIDTH, HEIGHT = 896, 672  # multiples of 16, which every video codec takes as they are
BAR_HEIGHT = 36
CARD_WIDTH, CARD_HEIGHT, CARD_RADIUS = 78, 106, 7  # cards are narrower where a row has no room for these

CELL_NAMES_Y = BAR_HEIGHT + 11
TOP_ROW_Y = CELL_NAMES_Y + 11
NUMBERS_Y = TOP_ROW_Y + CARD_HEIGHT + 15
COLUMNS_Y = NUMBERS_Y + 13
TABLE_END = HEIGHT - BAR_HEIGHT

FOUNDATIONS = -1  # in place of a pile

_COLUMN_ROOM = TABLE_END - 4 - COLUMNS_Y
_WIDEST_STEP = 30
_STRIP, _SMALL_STRIP = 21, 14  # how much of a card must show for its rank and suit to be read
_MOST_IN_LARGE_PRINT, _MOST_IN_SMALL_PRINT = 20, 30  # in one lane; play never builds a column of more than 30
_SIDE_MARGIN, _WIDEST_PITCH, _LEAST_GAP = 8, 104, 6
_WIDEST_CELL_PITCH, _PARTING = 90, 20  # the parting is between the cells and the foundations
_WIDEST_LANE, _LANE_GAP = 41, 2


class Face(NamedTuple):
    """How a card is printed."""

    width: int
    small_print: bool = False


class Spot(NamedTuple):
    """The top left corner of a card."""

    x: int
    y: int
    face: Face

    @property
    def width(self) -> int:
        return self.face.width

    def holds(self, x: int, y: int) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < CARD_HEIGHT


def _pitch(game: Game) -> int:
    return min(_WIDEST_PITCH, (WIDTH - 2 * _SIDE_MARGIN) // game.columns)


def _cell_pitch(game: Game) -> int:
    return min(_WIDEST_CELL_PITCH, (WIDTH - 2 * _SIDE_MARGIN - _PARTING) // (game.cells + SUIT_COUNT))


@cache
def usual_face(game: Game) -> Face:
    return Face(min(CARD_WIDTH, _pitch(game) - _LEAST_GAP, _cell_pitch(game) - _LEAST_GAP))


def _centred(game: Game, place: int, count: int, y: int) -> Spot:
    """One of `count` places in the middle of the table, as far apart as the columns are."""
    face = usual_face(game)
    return Spot((WIDTH - face.width + _pitch(game) * (2 * place + 1 - count)) // 2, y, face)


def _cell_spot(game: Game, cell: int) -> Spot:
    """Cells start above the first column, or further left if the foundations need the room."""
    first, pitch = _centred(game, 0, game.columns, TOP_ROW_Y), _cell_pitch(game)
    row = (game.cells + SUIT_COUNT - 1) * pitch + _PARTING + first.width
    return first._replace(x=min(first.x, (WIDTH - row) // 2) + cell * pitch)


def pile_spot(game: Game, pile: int) -> Spot:
    """Where the bottom card of a column or a cell lies."""
    if pile < game.columns:
        return _centred(game, pile, game.columns, COLUMNS_Y)
    return _cell_spot(game, pile - game.columns)


def pile_labels(game: Game) -> list[tuple[str, Spot]]:
    """What moves call the piles, each with the left end of the line through its middle."""
    word = "cell " if usual_face(game).width == CARD_WIDTH else "c"  # on a phone, narrower labels would touch
    names = [str(column + 1) for column in range(game.columns)] + [
        f"{word}{c + 1}" for c in range(game.cells)
    ]
    heights = [NUMBERS_Y] * game.columns + [CELL_NAMES_Y] * game.cells
    return [(name, pile_spot(game, pile)._replace(y=heights[pile])) for pile, name in enumerate(names)]


@lru_cache(maxsize=256)
def foundation_spot(game: Game, suit: int) -> Spot:
    if game.cells:  # on the right, mirroring the cells
        mirrored = _cell_spot(game, SUIT_COUNT - 1 - suit)
        return mirrored._replace(x=WIDTH - mirrored.width - mirrored.x)
    return _centred(game, suit, SUIT_COUNT, TOP_ROW_Y)


@lru_cache(maxsize=4096)
def pile_spots(game: Game, pile: int, count: int) -> tuple[Spot, ...]:
    """The places of a pile's cards, bottom first. A long column closes up, but never hides a rank."""
    x, y, face = pile_spot(game, pile)
    # Small print is for games in which play can outgrow the large, by a run of every rank on a dealt column.
    is_deep = dealt_columns(game)[0] + game.ranks - 1 > _MOST_IN_LARGE_PRINT
    if count > (_MOST_IN_SMALL_PRINT if is_deep else _MOST_IN_LARGE_PRINT):
        return _two_lanes(game, pile, count)
    # When the steps cannot shrink further, the top card slides under the bar instead.
    fitting = min(_WIDEST_STEP, (_COLUMN_ROOM - CARD_HEIGHT) // max(1, count - 1))
    step = max(_SMALL_STRIP if is_deep else _STRIP, fitting)
    covered = face._replace(small_print=step < _STRIP)
    return tuple(Spot(x, y + at * step, face if at == count - 1 else covered) for at in range(count))


def _two_lanes(game: Game, column: int, count: int) -> tuple[Spot, ...]:
    """For a written board, which can have all 52 cards in one column."""
    x, y, usual = pile_spot(game, column)
    face = Face(min(_WIDEST_LANE, _pitch(game) // 2 - _LANE_GAP), small_print=True)
    left, lane = x + (usual.width - _LANE_GAP) // 2 - face.width, (count + 1) // 2
    step = min(_WIDEST_STEP, (_COLUMN_ROOM - _WIDEST_STEP) // (lane - 1))
    places = (divmod(at, lane) for at in range(count))
    return tuple(
        Spot(left + across * (face.width + _LANE_GAP), y + down * step, face) for across, down in places
    )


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
    distance, pile = min((abs(spot.x + spot.width // 2 - x), pile) for pile, spot in places)
    return pile if 2 * distance <= _pitch(game) else None
