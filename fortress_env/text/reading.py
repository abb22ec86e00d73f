"""Finds the moves in an answer, as people and language models write them. It never raises."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fortress_env.cards import read_card
from fortress_env.errors import FortressError
from fortress_env.notation import parse_action, pile_name
from fortress_env.position import Position
from fortress_env.text.words import Word, split_words

LONGEST_ANSWER = 2_000_000

_THOUGHTS_END = re.compile(r"</(?:think|thinking|reasoning|scratchpad)>", re.IGNORECASE)
_TAG = re.compile(r"<(/?)(?:answer|solution|moves?)>", re.IGNORECASE)
_HEADING = re.compile(
    r"\b(?:(?:final|my|the) (?:answer|solution)(?: is)?[* ]{0,3}(?::|$)"
    r"|(?:answer|solution|my move)[* ]{0,3}:)",
    re.IGNORECASE | re.MULTILINE,
)
_NUMBERING = re.compile(
    r"[\s*_#>|(\[]{0,20}(?:(?:step|move) ?#?[0-9]{1,3}(?:\*{0,2} ?[.):\]]| [-–—] )"
    r"|[0-9]{1,3}\*{0,2} ?[.):\]|])",
    re.IGNORECASE,
)
_RUNNING_NUMBER = re.compile(
    r"(?<!\S)(?<!column )(?<!cell )(?<!col )(?<!to )(?<!> )([0-9]{1,3})[.)] ", re.IGNORECASE
)
_BULLET = re.compile(r"\s{0,20}[-*•+] ")
_ASIDE = re.compile(r"\(([^()]{0,300})\)")
# A reason runs to the end of its sentence, or to the next move's "then".
_REASON = re.compile(
    r"(?:\b(?:so|because|since|which|this|that|to (?:free|expose|reveal|uncover|make|allow|let)"
    r"|(?:free|expos|reveal|uncover|mak|allow|lett|leav|open|clear|prepar)ing)\b|#(?![0-9])|//)"
    r"(?:(?!\bthen\b)[^.;])*",
    re.IGNORECASE,
)

# In the letters of `words`: Card, Pile, Empty, Foundation, Number, on, from, > for "to", w for other words.
_PLACE = r"(?P<place>C(?:o?P(?![>-]))?|E{0,2}P(?:o?C(?![>o,f-]|P[>o]))?|E|F+|N)"
_MOVE = re.compile(
    rf"(?P<cards>C(?:,{{1,2}}C){{1,51}})(?:>|o)?F+"
    rf"|(?:(?P<card>C)(?:[fo]?(?P<origin>P)(?=[>o-]))?|(?P<pile>P|(?<![^.,])N))(?:F(?=[>o]F))?(?:[>o-]{{1,2}}|(?=F)){_PLACE}"
)
_BARE = re.compile(r"(?:(?:C(?:[CFPN]|EP?)|[PN][CFPN]|X)[.,]*)+")  # such as "7h 8h, 3 f", and nothing else
_BEGINS_AS_A_MOVE = re.compile(r"w?(?:C(?:fP)?>|w>[CFP])")


class Written(NamedTuple):
    """A move as `parse_action` reads it, or with no parts something that was meant for one."""

    parts: tuple[str, ...]
    line: str

    def action(self, position: Position, carries_runs: bool = False) -> int:
        """Raises a `FortressError` that says why it names no action."""
        if not self.parts:
            raise FortressError(f"cannot read a move in {self.line.strip()[:60]!r}")
        parts = self.parts
        if carries_runs and (card := read_card(parts[0])) is not None:  # which may lie deep in its run
            piles = (
                pile_name(position.game, pile) for pile, cards in enumerate(position.piles) if card in cards
            )
            parts = next(piles, parts[0]), parts[-1]
        return parse_action(position, " ".join(parts))


def read_moves(text: str) -> list[Written]:
    """The moves of the part that is marked as the answer, if one is, or else of the whole text."""
    text = _THOUGHTS_END.split(text)[-1]
    for part in _marked_parts(text):
        moves = _read_lines(part)
        if any(move.parts for move in moves):
            return moves
    return _read_lines(text)


def _marked_parts(text: str) -> Iterator[str]:
    tags = list(_TAG.finditer(text))
    if opening := [index for index, tag in enumerate(tags) if not tag[1]]:
        following = tags[opening[-1] + 1 :]
        yield text[tags[opening[-1]].end() : following[0].start() if following else None]
    if len(parts := _HEADING.split(text)) > 1:
        yield parts[-1]


def _read_lines(text: str) -> list[Written]:
    """Where moves stand in a list, the prose around it is left out."""
    numbered: list[list[Written]] = []
    bulleted: list[list[Written]] = []
    plain: list[list[Written]] = []
    for line in _lines(text):
        mark, items = _NUMBERING.match(line), numbered
        if not mark:
            mark = _BULLET.match(line)
            items = bulleted if mark else plain
        items.append(_read_line(line[mark.end() :] if mark else line))
    for items in (numbered, bulleted):
        readable = [index for index, moves in enumerate(items) if moves[0].parts]
        # A few numbered remarks are not the list, if the moves are all elsewhere.
        if readable and 2 * len(readable) >= sum(bool(moves[0].parts) for moves in plain):
            inside = range(readable[0], readable[-1]) if items is numbered else range(0)
            return [m for i, moves in enumerate(items) for m in moves if i in inside or _is_meant(m)]
    return [move for moves in plain for move in moves if _is_meant(move)]


def _lines(text: str) -> Iterator[str]:
    """A list that runs on in one line is cut before each of its numbers."""
    for line in text.replace("\\n", "\n").splitlines():
        start, last = 0, None
        for found in _RUNNING_NUMBER.finditer(line):
            if int(found[1]) == (last or 0) + 1 or (last is None and found.start() == 0):
                yield from filter(str.strip, [line[start : found.start()]])
                start, last = found.start(), int(found[1])
        yield line[start:]


def _is_meant(move: Written) -> bool:
    return bool(move.parts or _BEGINS_AS_A_MOVE.match(_letters(split_words(move.line[:200]))))


def _letters(words: list[Word]) -> str:
    return "".join(word.letter for word in words)


def _read_line(line: str) -> list[Written]:
    spaced = " ".join(line.replace("_", " ").split())
    words = split_words(_REASON.sub(" ", _ASIDE.sub(_without_remark, spaced)))
    letters = _letters(words)
    if _BARE.fullmatch(letters.strip(".,")):
        return [Written(parts, line) for parts in _pairs(words)]
    moves = [Written(parts, line) for found in _MOVE.finditer(letters) for parts in _parts(found, words)]
    return moves or [Written(("concede",) if re.fullmatch(r"w{0,2}X\.*", letters) else (), line)]


def _without_remark(aside: re.Match[str]) -> str:
    """Brackets may say where a card is, or hold a whole short move."""
    return f" {aside[1]} " if re.fullmatch(r"[fo]?P|C[>o]?[CFP]", _letters(split_words(aside[1]))) else " "


def _pairs(words: list[Word]) -> Iterator[tuple[str, ...]]:
    waiting: list[str] = []
    for word, following in zip(words, [*words[1:], Word("", "")], strict=True):
        if word.letter in "CFPNX" or (word.letter == "E" and following.letter != "P"):
            waiting.append(word.text)
        if len(waiting) == 2 or word.letter == "X":
            yield tuple(waiting)
            waiting = []


def _parts(found: re.Match[str], words: list[Word]) -> list[tuple[str, ...]]:
    if found["cards"]:
        return [
            (word.text, "foundation") for word in words[slice(*found.span("cards"))] if word.letter == "C"
        ]
    # A card says more than the pile that it is said to be in, and a pile more than "empty".
    place = min(words[slice(*found.span("place"))], key=lambda word: "CPFNE".find(word.letter) % 6)
    if found["pile"]:
        return [(words[found.start("pile")].text, place.text)]
    origin = words[found.start("origin")].text if found["origin"] else ""
    return [(words[found.start("card")].text, *([origin] if origin[-1:].isdigit() else []), place.text)]
