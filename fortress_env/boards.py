"""Boards as text: Freecell Solver's format, and the ways in which people copy a layout."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from fortress_env.board_faults import try_games, why_unsettled
from fortress_env.board_lines import WORD, Line, find_columns
from fortress_env.cards import (
    CARD_COUNT,
    RANK_COUNT,
    SUIT_LETTERS,
    card_code,
    card_name,
    plain_spelling,
    rank,
    read_card,
)
from fortress_env.errors import BoardError
from fortress_env.games import Game, get_game
from fortress_env.position import Position

MAX_BOARD_BYTES = 64 * 1024

_INVISIBLE = re.compile("[\ufeff\u200b\ufe0e\ufe0f]")
_JSON = re.compile(r"""\s*(\{|\[\s*\[)\s*["'\[\]]""")
_LABEL = re.compile(r"(?i)(foundations?|founds?|free ?cells?|cells?|fc)( ?:| )(.*)")
_IN_ROWS = re.compile(r"(?i)layout ?: ?rows")
_COLON = r"(?:(?:column|col|stack|pile|cascade) ?\d\d? ?)?:"
_LEAD = re.compile(rf"""(?i)[\s,;|"']*+(?:(?P<column>{_COLON})|(?:row ?)?\d\d?[:.)])""")
_FOUNDATION = re.compile(r"(?<!\S)([CDHS]) ?[-–—] ?(1[0-3]|[0-9ATJQK])(?!\S)")
_GAP = re.compile(r"(?i)[-–—_.*·]+[♣♦♥♠]?|xx?|\(?empty\)?|\(K\)|\[ ?\]")
_USUAL_WORDS = {
    case(word): card
    for card in range(CARD_COUNT)
    for word in (card_code(card), card_code(card).replace("T", "10"), card_name(card))
    for case in (str.upper, str.lower)
}
_PACK = frozenset(range(CARD_COUNT))
_MOST_MISSING_NAMED = 13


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
    if not text.isascii():
        # NFKC turns the full-width letters and colons of East Asian keyboards into plain ones.
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    if _JSON.match(text):
        raise BoardError("this is JSON, not a board: write a line for each column, such as ': JD 9S 10H'")
    for number, line in enumerate(text.splitlines(), 1):
        if not board.read_close_line(number, line):
            board.read_line(number, line)
    return board.finish()


def _check_size(size: int) -> None:
    if size > MAX_BOARD_BYTES:
        raise BoardError(f"over {MAX_BOARD_BYTES // 1024} KB: too large to be a board")


@dataclass
class _Board:
    game: Game
    lines: list[Line] = field(default_factory=list)  # the columns or rows, and the blank lines among them
    cells: list[int | None] = field(default_factory=list)
    line_of: dict[int, int] = field(default_factory=dict)
    has_foundations: bool = False
    in_rows: bool = False
    begun: bool = False
    unread: str = ""  # about the first line of other words after the cards began

    def read_close_line(self, number: int, text: str) -> bool:
        """A short cut for the usual line, which is only cards, one separator apart."""
        spaced = text.removeprefix(": ").rstrip().replace(", ", " ").replace(",", " ").replace("\t", " ")
        try:
            cards = [_USUAL_WORDS[word] for word in spaced.split(" ")]
        except KeyError:
            return False
        self._take(number, cards)
        self.lines.append(Line(number, text.removeprefix(":"), cards, cards, text[0] == ":", is_close=True))
        self.begun = True
        return True

    def read_line(self, number: int, text: str) -> None:
        lead = _LEAD.match(text)
        is_column, text = bool(lead and lead["column"]), text[lead.end() :] if lead else text
        words = WORD.findall(text)
        if is_column or not self._read_heading(number, " ".join(words)):
            places, strangers = _read_words(words)
            # Tells cards, even with a slip in them, from a title, even one with "as" or "ad" in it.
            if is_column or not strangers or len(strangers) < len(places) - places.count(None):
                cards = self._take_places(number, places, strangers)
                self.lines.append(Line(number, text, places, cards, is_column))
                self.begun |= is_column or bool(cards)
                return
            if self.begun and not self.unread:
                self.unread = _not_a_card(number, strangers[0])
        if not self.begun:
            self.lines.clear()  # a blank line above a heading is no empty column

    def _read_heading(self, number: int, text: str) -> bool:
        """Reads a comment, or a line about the foundations, the cells or the layout, if this is one."""
        if text.startswith("#"):
            return True
        if _IN_ROWS.fullmatch(text):
            self.in_rows = True
        elif (label := _LABEL.fullmatch(text)) and (":" in label[2] or _only_cards(label[3])):
            read = self._read_foundations if label[1].lower().startswith("found") else self._read_cells
            read(number, label[3])
        elif (first := _FOUNDATION.search(text)) and _only_cards(text):  # as Freecell Solver draws them
            self._read_cells(number, text[: first.start()])
            self._read_foundations(number, text[first.start() :])
        else:
            return False
        return True

    def _read_foundations(self, number: int, text: str) -> None:
        self.has_foundations = True
        spelled = plain_spelling(text)
        tops = [top + suit for suit, top in _FOUNDATION.findall(spelled) if top != "0"]
        for word in tops + _FOUNDATION.sub("", spelled).split():
            if (top := read_card(word)) is not None:
                self._take(number, range(top - rank(top), top + 1))
            elif not _GAP.fullmatch(word.rstrip(SUIT_LETTERS)):
                raise BoardError(f"line {number}: {word[:20]!r} is not a foundation such as H-5 or S-0")

    def _read_cells(self, number: int, text: str) -> None:
        places, strangers = _read_words(text.split())
        self._take_places(number, places, strangers)
        self.cells += places

    def _take_places(self, number: int, places: list[int | None], strangers: list[str]) -> list[int]:
        if strangers:
            raise BoardError(_not_a_card(number, strangers[0]))
        cards = [card for card in places if card is not None]
        self._take(number, cards)
        return cards

    def _take(self, number: int, cards: Iterable[int]) -> None:
        line_of = self.line_of
        for card in cards:
            if card in line_of:
                raise BoardError(
                    f"line {number}: {card_code(card)} is doubled; it is also on line {line_of[card]}"
                )
            line_of[card] = number

    def finish(self) -> Position:
        game, missing = self.game, self._missing()
        if not self.begun and len(self.line_of) < CARD_COUNT:
            raise BoardError("no board found: write one line of cards for each column, such as ': JD 9S 10H'")
        if extra := [card for card in self.cells[game.cells :] if card is not None]:
            cells = f"{game.cells or 'no'} cell{'s' * (game.cells != 1)}"
            raise BoardError(f"line {self.line_of[extra[0]]}: {game.title} has {cells}{self._try_games()}")
        if missing and self.unread:
            raise BoardError(self.unread)
        unwritten_cells = 0 if self.cells else game.cells
        try:
            columns = find_columns(self.lines, game, self.in_rows, unwritten_cells)
            if columns is None:
                raise BoardError(why_unsettled(self.lines, game, unwritten_cells, self._try_games()))
        except BoardError as error:
            raise BoardError(f"{_lack(missing)}. Also, {error}" if missing else str(error)) from None
        if missing:
            raise BoardError(_lack(missing) + self._where_missing(missing, columns))
        return Position.from_piles(
            columns + [[] if c is None else [c] for c in self.cells[: game.cells]], game
        )

    def _missing(self) -> list[int]:
        """People leave out the ranks that start up, so those are missed only if some of them are in play."""
        unwritten, first_dealt = sorted(_PACK.difference(self.line_of)), self.game.ranks_up
        if unwritten and all(rank(card) >= first_dealt for card in self._in_play()):
            return [card for card in unwritten if rank(card) >= first_dealt]
        return unwritten

    def _in_play(self) -> list[int]:
        return [card for line in self.lines for card in line.cards] + [c for c in self.cells if c is not None]

    def _try_games(self) -> str:
        cells = max((at for at, card in enumerate(self.cells, 1) if card is not None), default=0)
        # The games that start with these many ranks up have every card that is in play, and miss none.
        fewest_up = max((rank(card) + 1 for card in _PACK.difference(self.line_of)), default=0)
        most_up = min(map(rank, self._in_play()), default=RANK_COUNT)
        return try_games(self.lines, self.game, self.in_rows, cells, range(fewest_up, most_up + 1))

    def _where_missing(self, missing: list[int], columns: list[list[int]]) -> str:
        """Point at the likeliest places: the shortest column, and the foundations if the cards fit there."""
        shortest = min(filter(None, columns), key=len, default=None)
        where = f" (the shortest column ends on line {self.line_of[shortest[-1]]})" if shortest else ""
        are_lowest = all(rank(card) <= self.game.ranks_up or card - 1 in missing for card in missing)
        if are_lowest and not self.has_foundations:
            return f"{where}; cards that are up go on a line such as 'Foundations: C-2 D-A'"
        return where


def _read_words(words: list[str]) -> tuple[list[int | None], list[str]]:
    """The card that each word names, if any; and the words that are neither cards nor marks for a gap."""
    places = list(map(read_card, words))
    pairs = zip(words, places, strict=True) if None in places else ()
    return places, [word for word, card in pairs if card is None and not _GAP.fullmatch(word)]


def _only_cards(text: str) -> bool:
    return not _read_words(_FOUNDATION.sub("", text).split())[1]


def _lack(missing: list[int]) -> str:
    more = f" and {len(missing) - _MOST_MISSING_NAMED} more" if len(missing) > _MOST_MISSING_NAMED else ""
    return f"missing {', '.join(map(card_code, missing[:_MOST_MISSING_NAMED]))}{more}"


def _not_a_card(number: int, word: str) -> str:
    return f"line {number}: {word[:20]!r} is not a card"
