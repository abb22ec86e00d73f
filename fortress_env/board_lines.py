"""Whether the lines of a written board are its columns or the rows of a screen. It never guesses."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

from fortress_env.cards import CARD_COUNT, SUIT_COUNT, card_code, rank
from fortress_env.errors import BoardError
from fortress_env.games import GAMES, Game

WORD = re.compile(r"""[^\s,;|"'\[\]]+|\[ ?\]""")

_DELIMITER = re.compile(r"[,;|\t]")
_CARD_PITCH = 3  # two letters and a space
_TAPER = 2  # cards in the last row, as a rule
_SETTLE_ROWS = "add the line 'Layout: rows', start none with ':' and mark each gap with '-'"
_SETTLE_COLUMNS = "start each with ':', empty ones too"

Columns = list[list[int]]
Row = dict[int, int]  # cards by their column


@dataclass
class Line:
    number: int
    text: str
    places: list[int | None]  # one for each word: a card, or None for a mark such as "-"
    is_column: bool  # it says so, with a colon
    cards: list[int] = field(init=False)

    def __post_init__(self) -> None:
        self.cards = [card for card in self.places if card is not None]


def ranks_up_first(game: Game) -> int:
    return game.ranks_up


def _cards_dealt(game: Game) -> int:
    """To the columns; at most, if some may go up during the deal."""
    return CARD_COUNT - SUIT_COUNT * ranks_up_first(game)


def try_games(fits: Callable[[Game], bool]) -> str:
    names = [game.name for game in GAMES.values() if fits(game)]
    return f"; try --game {' or '.join(names)}" if names else ""


def find_columns(lines: list[Line], game: Game, in_rows: bool = False, unwritten_cells: int = 0) -> Columns:
    """`in_rows` is the board's own word for it. `unwritten_cells` are those that no line has named."""
    filled = [line for line in lines if line.cards]
    if in_rows:
        if named := next((line for line in lines if line.is_column), None):
            raise BoardError(f"line {named.number}: a ':' starts a column, but the layout is in rows")
        return _stacked(_rows(filled, game), game)
    columns = _settled(lines, game, unwritten_cells)
    if columns is None:
        raise BoardError(_why_unsettled(lines, game, unwritten_cells))
    return columns


def _settled(lines: list[Line], game: Game, unwritten_cells: int) -> Columns | None:
    """The one reading that the lines leave open, if there is just one."""
    filled, columns = [line for line in lines if line.cards], _as_columns(lines, game)
    if all(line.is_column for line in filled):
        return columns
    with suppress(BoardError):
        rows = _rows(filled, game)
        if _are_plainly_rows(filled, rows, game):
            return None if any(line.is_column for line in lines) else _stacked(rows, game)
    stretches = _possible_rows(lines, game, unwritten_cells)
    return columns if columns and all(_outweigh(columns, each, game) for each in stretches) else None


def _as_columns(lines: list[Line], game: Game) -> Columns | None:
    written = [at for at, line in enumerate(lines) if line.cards or line.is_column]
    if not written:
        return [[] for _ in range(game.columns)]
    if any(_marks_gap(line) for line in lines):
        return None
    if len(written) == game.columns:
        return [lines[at].cards for at in written]
    if any(line.is_column for line in lines):
        return None
    # As in Freecell Solver, blank lines may stand for the empty columns.
    first = max(0, written[-1] + 1 - game.columns)
    fits = first <= written[0] and first + game.columns <= len(lines)
    return [line.cards for line in lines[first : first + game.columns]] if fits else None


def _marks_gap(line: Line) -> bool:
    return None in line.places[: len(line.cards)]


def _possible_rows(lines: list[Line], game: Game, unwritten_cells: int) -> Iterator[list[Line]]:
    """Stretches of the lines that fit rows, whose gaps may have been closed: none is longer than the last.

    What lies outside could be the top of the screen without its labels: cells, and aces that are up.
    """
    filled = [at for at, line in enumerate(lines) if line.cards]
    for head, tail in ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)):
        inside = filled[head : max(0, len(filled) - tail)]
        outside = [lines[at].cards for at in filled if at not in inside]
        cells = [cards for cards in outside if any(map(rank, cards))]
        widths = [game.columns, *(len(lines[at].cards) for at in inside)]
        are_cells = not cells or (len(cells) == 1 and len(cells[0]) <= unwritten_cells)
        if inside and are_cells and widths == sorted(widths, reverse=True):
            yield lines[inside[0] : inside[-1] + 1]


def _outweigh(columns: Columns, stretch: list[Line], game: Game) -> bool:
    """Whether these are surely columns, although a stretch of their lines fits rows."""
    rows, sizes = [line.cards for line in stretch if line.cards], _dealt_columns(game)
    if sum(map(len, columns)) == 1 or list(map(len, columns)) == sizes != _dealt_rows(game):
        return True
    # Above the dealt cards, play can have put a card only on one that takes it.
    allows = game.building.allows
    built = (pairwise(cards[max(0, size - 1) :]) for cards, size in zip(columns, sizes, strict=True))
    if not all(allows(card, onto) for pairs in built for onto, card in pairs):
        return False
    # Nobody puts a column between two rows, though they may space all the rows out.
    spaced = len(stretch) >= 2 * len(rows) - 1
    if any(line.is_column or (not line.cards and not spaced) for line in stretch):
        return True
    # Play cannot have made these rows, and they do not thin out as those of a made-up position would.
    return (len(rows[-1]) > _TAPER or _may_be_an_uneven_deal(columns, game)) and any(
        sum(not any(allows(card, onto) for onto in above) for card in row) > sum(s > depth for s in sizes)
        for depth, (above, row) in enumerate(pairwise(rows), 1)
    )


def _may_be_an_uneven_deal(columns: Columns, game: Game) -> bool:
    """Where cards go up during the deal, an opening has no one shape; but most of them stay down."""
    lengths = list(map(len, columns))
    within = all(length <= size for length, size in zip(lengths, _dealt_columns(game), strict=True))
    return game.cards_up_while_dealing and within and 3 * sum(lengths) > 2 * _cards_dealt(game)


def _dealt_columns(game: Game) -> list[int]:
    return [len(range(column, _cards_dealt(game), game.columns)) for column in range(game.columns)]


def _dealt_rows(game: Game) -> list[int]:
    return [min(game.columns, left) for left in range(_cards_dealt(game), 0, -game.columns)]


def _are_plainly_rows(filled: list[Line], rows: list[Row], game: Game) -> bool:
    """Short lines alone prove nothing: the gaps in them may have been lost in the copying."""
    ends = [(at, row) for above, row in pairwise(rows) for at in above if at not in row and at < max(row)]
    if len(filled) == game.columns:
        return any(at > min(row) for at, row in ends)  # not a mere indent
    padded = any(None in line.places for line in filled) and {len(f.places) for f in filled} == {game.columns}
    return bool(ends) or padded or list(map(len, rows)) == _dealt_rows(game)


def _rows(filled: list[Line], game: Game) -> list[Row]:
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


def _why_unsettled(lines: list[Line], game: Game, unwritten_cells: int) -> str:
    filled = [line for line in lines if line.cards]
    count = sum(bool(line.cards) or line.is_column for line in lines)
    if count == len(filled) == 1 and len(filled[0].cards) > game.columns:
        return (
            f"line {filled[0].number} holds all {len(filled[0].cards)} cards, as a deck on one line: "
            f"write a line for each of the {game.columns} columns, or for each row"
        )
    choice = f"If they are rows, {_SETTLE_ROWS}. If they are columns, {_SETTLE_COLUMNS}"
    rows = next(_possible_rows(filled, game, unwritten_cells), None)
    if rows and rows != filled:
        choice += ". Label any line of cells 'Freecells:', and of foundations 'Foundations:'"
    if _as_columns(lines, game) is not None:
        return f"the lines fit both columns and the rows of a screen. {choice}"
    if gapped := next(filter(_marks_gap, filled), None):
        _rows(filled, game)  # raises the fault of the rows, if they have one
        return f"line {gapped.number} has a gap, which only the rows of a screen have: {_SETTLE_ROWS}"
    miscount = f"{game.title} has {game.columns} columns, but this board has {count}"
    others = try_games(lambda other: other.columns != game.columns and bool(_settled(lines, other, 0)))
    all_named = all(line.is_column for line in filled)
    if rows and not (all_named and others):
        return f"{miscount} lines{others}. They look like the rows of a screen. {choice}"
    loose = [line for line in filled[:1] + filled[-1:] if len(line.cards) <= unwritten_cells]
    if loose and count == game.columns + 1:
        cells = min(loose, key=lambda line: line.is_column)
        return f"{miscount}: if line {cells.number} holds the cells, start it with 'Freecells:'"
    return miscount + (others or (" (an empty one is a lone ':')" if count < game.columns else ""))
