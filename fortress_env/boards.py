"""Boards to and from Freecell Solver's text format, read leniently."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from fortress_env.cards import (
    CARD_COUNT,
    RANK_COUNT,
    RANK_LETTERS,
    SUIT_LETTERS,
    card_code,
    plain_spelling,
    read_card,
)
from fortress_env.errors import BoardError
from fortress_env.games import GAMES, Game, get_game
from fortress_env.position import Position

MAX_BOARD_BYTES = 64 * 1024

_WORD = re.compile(r"[^\s,;|\"'\ufeff\u200b]+")
_LABEL = re.compile(r"(foundations?|founds?|free ?cells?|cells?|fc) ?:(.*)", re.IGNORECASE)
_FOUNDATION = re.compile(r"([CDHS]) ?[-–—] ?(1[123]|[0-9ATJQK])(?: |$)")
_NUMBERED_RANKS = {"1": "A", "11": "J", "12": "Q", "13": "K"}
_EMPTY_CELL = ("-", "–", "—", "*")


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


def read_board(file: Path | BinaryIO, game: Game | str = "fortress") -> Position:
    """Parse a UTF-8 file, reading no further than the size limit."""
    if isinstance(file, Path):
        with file.open("rb") as stream:
            return read_board(stream, game)
    content = file.read(MAX_BOARD_BYTES + 1)
    _check_size(len(content))
    try:
        return parse_board(content.decode("utf-8-sig"), game)
    except UnicodeDecodeError:
        raise BoardError("this is not UTF-8 text: save the board as UTF-8") from None


def parse_board(text: str, game: Game | str = "fortress") -> Position:
    if not isinstance(text, str):
        raise BoardError(f"a board is text, not {type(text).__name__}")
    _check_size(len(text))
    board = _Board(get_game(game))
    # NFKC turns the full-width letters and colons of East Asian keyboards into plain ones.
    for number, line in enumerate(unicodedata.normalize("NFKC", text).splitlines(), 1):
        board.read_line(number, " ".join(_WORD.findall(line)))
    return board.finish()


def _check_size(size: int) -> None:
    if size > MAX_BOARD_BYTES:
        raise BoardError(f"over {MAX_BOARD_BYTES // 1024} KB: too large to be a board")


@dataclass
class _Board:
    game: Game
    columns: list[list[int]] = field(default_factory=list)
    cells: list[list[int]] = field(default_factory=list)
    line_of: dict[int, int] = field(default_factory=dict)
    has_foundations: bool = False

    def read_line(self, number: int, line: str) -> None:
        if not line or line.startswith("#"):
            return
        words = line.removeprefix(":").split()
        if label := _LABEL.fullmatch(line):
            read = self._read_foundations if label[1].lower().startswith("found") else self._read_cells
            read(number, label[2].strip())
        elif line.startswith(":") or (self.columns and not self._is_complete()) or _looks_like_cards(words):
            self.columns.append([self._take(number, word) for word in words])

    def _is_complete(self) -> bool:
        return len(self.line_of) == CARD_COUNT

    def _read_foundations(self, number: int, text: str) -> None:
        self.has_foundations = True
        spelled = plain_spelling(text)
        if unread := _FOUNDATION.sub("", spelled).strip():
            raise BoardError(f"line {number}: {unread[:20]!r} is not a foundation such as H-5 or S-0")
        for suit, top in _FOUNDATION.findall(spelled):
            for rank in range(RANK_LETTERS.find(_NUMBERED_RANKS.get(top, top)) + 1):
                self._take(number, RANK_LETTERS[rank] + suit)

    def _read_cells(self, number: int, text: str) -> None:
        self.cells += [[] if word in _EMPTY_CELL else [self._take(number, word)] for word in text.split()]
        if any(self.cells[self.game.cells :]):
            hint = "" if self.game.cells else self._other_games(lambda game: game.cells > 0)
            raise BoardError(f"line {number}: {self.game.title} has {self.game.cells or 'no'} cells{hint}")

    def _take(self, number: int, word: str) -> int:
        card = read_card(word)
        if card is None:
            raise BoardError(f"line {number}: {word[:20]!r} is not a card")
        if card in self.line_of:
            raise BoardError(
                f"line {number}: {card_code(card)} is doubled; it is also on line {self.line_of[card]}"
            )
        self.line_of[card] = number
        return card

    def finish(self) -> Position:
        game, count = self.game, len(self.columns)
        if not count:
            raise BoardError("no board found: write one line of cards for each column, such as ': JD 9S 10H'")
        missing = [card for card in range(CARD_COUNT) if card not in self.line_of]
        # People leave out the aces of a game that starts with them up.
        if not self.has_foundations and missing == [
            c for c in range(CARD_COUNT) if c % RANK_COUNT < game.ranks_up
        ]:
            missing = []
        if count != game.columns:
            hint = self._other_games(lambda other: other.columns == count) or " (an empty one is a lone ':')"
            raise BoardError(f"{game.title} has {game.columns} columns, but this board has {count}{hint}")
        if missing:
            raise BoardError(f"missing {', '.join(map(card_code, missing))}{self._where_missing()}")
        return Position.from_piles(self.columns + self.cells[: game.cells], game)

    def _where_missing(self) -> str:
        """Point at the likeliest place: the shortest column."""
        shortest = min(filter(None, self.columns), key=len, default=None)
        return f" (the shortest column is on line {self.line_of[shortest[0]]})" if shortest else ""

    def _other_games(self, fits: Callable[[Game], bool]) -> str:
        names = [game.name for game in GAMES.values() if fits(game)]
        return f"; try --game {' or '.join(names)}" if names else ""


def _looks_like_cards(words: list[str]) -> bool:
    """Tells a column, even one with a slip in it, from a title, even one with "as" or "ad" in it."""
    return 2 * sum(read_card(word) is not None for word in words) > len(words)
