"""Whether the lines of a written board are its columns or the rows of a screen. It never guesses."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from fortress_env.board_shapes import (
    Columns,
    dealt_columns,
    dealt_rows,
    is_mostly_down,
    lengths,
    may_be_an_uneven_deal,
    play_allows_columns,
    play_allows_rows,
)
from fortress_env.cards import SUIT_COUNT, card_code, rank
from fortress_env.errors import BoardError
from fortress_env.games import Game

WORD = re.compile(r"""[^\s,;|"'\[\]]+|\[ ?\]""")

_DELIMITER = re.compile(r"[,;|\t]")
_CARD_PITCH = 3  # two letters and a space
_TAPER = 2  # cards in the last row, as a rule

Row = dict[int, int]  # cards by their column


class Line(NamedTuple):
    number: int
    text: str
    places: Sequence[int | None]  # one for each word: a card, or None for a mark such as "-"
    cards: list[int]
    is_column: bool  # it says so, with a colon
    is_close: bool = False  # only cards, one separator apart, so it shows no gap


def find_columns(lines: list[Line], game: Game, in_rows: bool, unwritten_cells: int) -> Columns | None:
    """The one reading that the lines leave open, if there is just one.

    `in_rows` is the board's own word for it. `unwritten_cells` are those that no line has named.
    """
    filled = [line for line in lines if line.cards]
    if in_rows:
        if named := next((line for line in lines if line.is_column), None):
            raise BoardError(f"line {named.number}: a ':' starts a column, but the layout is in rows")
        return _stacked(read_rows(filled, game), game)
    columns = as_columns(lines, game)
    if all(line.is_column for line in filled):
        return columns
    if not all(line.is_close for line in filled) or lengths([f.cards for f in filled]) == dealt_rows(game):
        with suppress(BoardError):
            rows = read_rows(filled, game)
            if _are_plainly_rows(filled, rows, columns, game):
                return None if any(line.is_column for line in lines) else _stacked(rows, game)
    stretches = possible_rows(lines, game, unwritten_cells)
    return columns if columns and all(_outweigh(columns, each, game) for each in stretches) else None


def as_columns(lines: list[Line], game: Game) -> Columns | None:
    written = [at for at, line in enumerate(lines) if line.cards or line.is_column]
    if not written:
        return [[] for _ in range(game.columns)]
    if any(map(marks_gap, lines)):
        return None
    if len(written) == game.columns:
        return [lines[at].cards for at in written]
    if any(line.is_column for line in lines):
        return None
    # As in Freecell Solver, blank lines may stand for the empty columns.
    first = max(0, written[-1] + 1 - game.columns)
    fits = first <= written[0] and first + game.columns <= len(lines)
    return [line.cards for line in lines[first : first + game.columns]] if fits else None


def marks_gap(line: Line) -> bool:
    return not line.is_close and None in line.places[: len(line.cards)]


def possible_rows(lines: list[Line], game: Game, unwritten_cells: int) -> Iterator[list[Line]]:
    """Stretches of the lines that fit rows, whose gaps may have been closed: none is longer than the last.

    What lies outside could be the top of the screen without its labels: cells, and the first cards to go up.
    """
    filled = [at for at, line in enumerate(lines) if line.cards]
    cards = [lines[at].cards for at in filled]
    for head, tail in ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)):
        stop = len(filled) - tail
        if head < stop and _may_be_the_top(cards[:head] + cards[stop:], game, unwritten_cells):
            widths = [game.columns, *map(len, cards[head:stop])]
            if widths == sorted(widths, reverse=True):
                yield lines[filled[head] : filled[stop - 1] + 1]


def _may_be_the_top(outside: list[list[int]], game: Game, unwritten_cells: int) -> bool:
    for cards in outside:
        if len(cards) > SUIT_COUNT or max(map(rank, cards)) > game.ranks_up:  # so not the foundations
            if len(cards) > unwritten_cells:
                return False
            unwritten_cells = 0
    return True


def _outweigh(columns: Columns, stretch: list[Line], game: Game) -> bool:
    """Whether these are surely columns, although a stretch of their lines fits rows."""
    rows = [line.cards for line in stretch if line.cards]
    if sum(map(len, columns)) == 1:
        return True
    is_opening = lengths(columns) == dealt_columns(game)
    if not is_opening and not play_allows_columns(columns, game):
        return False
    # Nobody puts a column between two rows, though they may space all the rows out.
    spaced = len(stretch) >= 2 * len(rows) - 1
    if any(line.is_column or (not line.cards and not spaced) for line in stretch):
        return True
    if any(None in line.places and len(line.places) == game.columns for line in stretch):
        return False  # marks pad it to the width of a row
    # Play cannot have made these rows, and they look more like a game just begun than a made-up position.
    is_blunt = len(rows[-1]) > _TAPER and is_mostly_down(columns, game)
    is_no_taper = is_opening or is_blunt or may_be_an_uneven_deal(columns, game)
    return is_no_taper and not play_allows_rows(rows, game)


def _are_plainly_rows(filled: list[Line], rows: list[Row], columns: Columns | None, game: Game) -> bool:
    """Short lines alone prove nothing: the gaps in them may have been lost in the copying."""
    ends = [(at, row) for above, row in pairwise(rows) for at in above if at not in row and at < max(row)]
    if len(filled) == game.columns:
        return any(at > min(row) for at, row in ends)  # not a mere indent
    padded = any(None in line.places for line in filled) and {len(f.places) for f in filled} == {game.columns}
    is_opening = tuple(map(len, rows)) == dealt_rows(game)
    return bool(ends) or padded or (is_opening and not (columns and play_allows_columns(columns, game)))


def read_rows(filled: list[Line], game: Game) -> list[Row]:
    rows: list[Row] = []
    for line, slots in zip(filled, _slots(filled, game), strict=True):
        row = {slot: card for slot, card in zip(slots, line.places, strict=True) if card is not None}
        for slot, card in row.items():
            if slot >= game.columns:
                raise BoardError(f"line {line.number}: this row is wider than {game.columns} columns")
            if rows and slot not in rows[-1]:
                raise BoardError(f"line {line.number}: {card_code(card)} lies under a gap in the row above")
        rows.append(row)
    return rows


def _slots(filled: list[Line], game: Game) -> list[list[int]]:
    """The column of each word: by the delimiters before it, by how the words line up, or by counting."""
    texts = [line.text.lstrip(" ").removeprefix("|") for line in filled]
    fields = [[at for at, part in enumerate(_DELIMITER.split(t)) for _ in WORD.findall(part)] for t in texts]
    words = [list(WORD.finditer(line.text)) for line in filled]
    starts, ends = [[w.start() for w in row] for row in words], [[w.end() - 1 for w in row] for row in words]
    for keys in (fields, starts, ends):
        flat = [key for row in keys for key in row]
        left = min(flat, default=0)
        pitch = 1 if keys is fields else math.gcd(*(key - left for key in flat))
        if (
            flat
            and (keys is fields or pitch >= _CARD_PITCH)
            and all(len(set(row)) == len(row) for row in keys)
        ):
            spare = game.columns - 1 - (max(flat) - left) // pitch
            indent = max(0, min(left // pitch, spare))  # empty columns on the left, where there is room
            return [[indent + (key - left) // pitch for key in row] for row in keys]
    for above, line in pairwise(filled[:1] + filled):
        if len(line.places) < len(above.places) and _has_room_for_a_card(line.text, above.text):
            raise BoardError(f"line {line.number}: the cards do not line up, so write a '-' for each gap")
    return [list(range(len(line.places))) for line in filled]


def _has_room_for_a_card(text: str, above: str) -> bool:
    """Whether some spaces may be a gap: more of them than the row above has in the same sort of place."""
    (indent, *between), (usual_indent, *usual) = (list(map(len, WORD.split(t)[:-1])) for t in (text, above))
    return indent > usual_indent + 1 or max(between, default=0) > min(usual, default=0) + 1


def _stacked(rows: list[Row], game: Game) -> Columns:
    return [[row[column] for row in rows if column in row] for column in range(game.columns)]
