"""Says why a board's lines do not fit the game, and which games they would fit."""

from contextlib import suppress
from dataclasses import replace

from fortress_env.board_lines import Line, as_columns, find_columns, marks_gap, possible_rows, read_rows
from fortress_env.board_shapes import Columns, dealt_columns, lengths, play_allows_columns
from fortress_env.errors import FortressError
from fortress_env.games import GAMES, Game

_MOST_SUGGESTED = 3
_SETTLE_ROWS = "add the line 'Layout: rows', start none with ':' and mark each gap with '-'"
_SETTLE_COLUMNS = "start each with ':', empty ones too"


def try_games(lines: list[Line], game: Game, in_rows: bool, cells: int, ranks_up: range) -> str:
    """A hint at the games that read the lines without doubt, given the cells in use and what may start up."""
    lacks_cells = cells > game.cells

    def reading(other: Game) -> Columns | None:
        if (
            (lacks_cells or other.columns != game.columns)
            and cells <= other.cells
            and other.ranks_up in ranks_up
        ):
            with suppress(FortressError):
                return find_columns(lines, other, in_rows, 0)
        return None

    readings = {other: columns for other in GAMES.values() if (columns := reading(other))}
    games = [other for other in readings if play_allows_columns(readings[other], other)] or list(readings)
    if not games:
        with suppress(FortressError):  # there may be no such rules
            changed = replace(game, cells=cells) if lacks_cells else replace(game, columns=_count(lines))
            # Any count of lines is some game's, so only the shape of its deal speaks for one.
            if (columns := reading(changed)) and (lacks_cells or lengths(columns) == dealt_columns(changed)):
                games = [changed]
    return f"; try --game {' or '.join(other.name for other in games[:_MOST_SUGGESTED])}" if games else ""


def _count(lines: list[Line]) -> int:
    return sum(bool(line.cards) or line.is_column for line in lines)


def why_unsettled(lines: list[Line], game: Game, unwritten_cells: int, hint: str) -> str:
    """For lines in which `find_columns` found none."""
    filled, count = [line for line in lines if line.cards], _count(lines)
    if count == len(filled) == 1 and len(filled[0].cards) > game.columns:
        return (
            f"line {filled[0].number} holds all {len(filled[0].cards)} cards, as a deck on one line: "
            f"write a line for each of the {game.columns} columns, or for each row"
        )
    choice = f"If they are rows, {_SETTLE_ROWS}. If they are columns, {_SETTLE_COLUMNS}"
    rows = next(possible_rows(filled, game, unwritten_cells), None)
    if (rows and rows != filled) or (unwritten_cells and game.dealt_cells):
        choice += ". Label any line of cells 'Freecells:', and of foundations 'Foundations:'"
    if as_columns(lines, game) is not None:
        return f"the lines fit both columns and the rows of a screen. {choice}"
    if gapped := next(filter(marks_gap, filled), None):
        read_rows(filled, game)  # raises the fault of the rows, if they have one
        return f"line {gapped.number} has a gap, which only the rows of a screen have: {_SETTLE_ROWS}"
    miscount = f"{game.title} has {game.columns} columns, but this board has {count}"
    if rows and not (hint and all(line.is_column for line in filled) and len(rows[0].cards) < game.columns):
        return f"{miscount} lines{hint}. They look like the rows of a screen. {choice}"
    loose = [line for line in filled[:1] + filled[-1:] if len(line.cards) <= unwritten_cells]
    if loose and count == game.columns + 1:
        cells = min(loose, key=lambda line: (line.is_column, len(line.cards)))
        return f"{miscount}: if line {cells.number} holds the cells, start it with 'Freecells:'"
    return miscount + hint + (" (an empty column is a lone ':')" if count < game.columns else "")
