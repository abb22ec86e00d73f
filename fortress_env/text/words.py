"""Splits a line of free text into the cards, piles and small words that moves are made of."""

import re
from typing import NamedTuple

from fortress_env.cards import RANK_LETTERS, SUIT_NAMES, card_code, read_card

_RANK_NAMES = (
    "ace",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "jack",
    "queen",
    "king",
)
_RANK = r"10|[2-9ATJQK]"
_SYMBOL = "[♣♦♥♠♧♢♡♤][\ufe0e\ufe0f]?"
_SUIT_NAME = "|".join(f"{name}?" for name in SUIT_NAMES)
_SKIPPED = r"the|a|an|its|it|another|first|second|third|fourth|last|card|back|can|now|newly|over"
_WORD = re.compile(
    rf"""
      (?P<named>\b(?P<rank>{"|".join(_RANK_NAMES)}|{_RANK})\ (?:of\ )?(?P<suit>{_SUIT_NAME})\b)
    | (?P<card>\b(?:{_RANK})(?:[CDHS]\b|\ ?{_SYMBOL}))
    | (?P<turned>(?P<symbol>{_SYMBOL})(?P<after>{_RANK})\b)
    | (?P<reason>\b(?:so|because|since|which|this|that
        |to\ (?:free(?!\ ?-?(?:cell|col|space))|expose|reveal)
        |to\ (?:uncover|make|allow|let)
        |(?:fre|expos|reveal|uncover|mak|allow|lett?|leav|open|clear)(?:e?ing|e{{0,2}}s))\b
        |—(?!>)|//|\#(?![0-9]))
    | (?P<up>\b(?:(?:{_SUIT_NAME})\ )?foundations?(?:\ pile)?\b|\b(?:home|up|f[1-4]?)\b)
    | (?P<cell>\b(?:(?:free\ ?-?)?cell|fc|c(?=[0-9]))(?:\ ?\#?(?P<cell_number>[0-9]{{1,2}}))?\b)
    | (?P<column>\b(?:(?:tableau\ )?(?:column|col|pile)|tableau|space)
        (?:\.?\ ?\#?(?P<column_number>[0-9]{{1,2}}))?\b)
    | (?P<empty>\b(?:empty|emptied|vacant|open|free)\b)
    | (?P<to>\b(?:to|onto|into)\b|[-=–—]{{1,3}}>|[→⇒⟶➔➜➡>]|\\(?:to|rightarrow)\b)
    | (?P<on>\b(?:on\ top\ of|on)\b)
    | (?P<in>\b(?:in|at)\b)
    | (?P<from>\b(?:from|off)\b)
    | (?P<then>\b(?:then|next|finally)\b)
    | (?P<concede>\b(?:concede|resign|give\ up)\b)
    | (?P<skipped>\\text\w*|\bnow-|\band(?=\ \w+\ it\b)|\b(?:top\ (?:card\ )?of|{_SKIPPED})\b)
    | (?P<verb>\b(?:(?:move|put|place|play|drop|park|stack|build|lay|store|send|take)s?|go|goes)\b)
    | (?P<number>\b[0-9]{{1,2}}\b)
    | (?P<other>\w+)
    | (?P<dash>[-–])
    | (?P<comma>[,&])
    | (?P<stop>[.;:!?|])
    """,
    re.IGNORECASE | re.VERBOSE,
)
# One letter for each kind, so that a line's grammar is a regular expression over its letters.
_LETTERS = {"named": "C", "card": "C", "turned": "C", "up": "F", "cell": "P", "column": "P", "empty": "E"}
_LETTERS |= {"to": ">", "on": "o", "from": "f", "concede": "X", "number": "N"}
_LETTERS |= {"in": "i", "verb": "V", "reason": "R", "then": "."}
_LETTERS |= {"other": "w", "dash": "-", "comma": ",", "stop": "."}


class Word(NamedTuple):
    letter: str
    text: str  # as `parse_action` reads it


def split_words(line: str) -> list[Word]:
    """Markup and anything else that is not a word falls out."""
    return [
        Word("," if found[0].lower() == "and" else _LETTERS[kind], _plain(kind, found))
        for found in _WORD.finditer(line)
        if (kind := found.lastgroup or "") != "skipped"
    ]


def _plain(kind: str, found: re.Match[str]) -> str:
    if kind == "named":
        rank = found["rank"].lower()
        return _code(
            (RANK_LETTERS[_RANK_NAMES.index(rank)] if rank in _RANK_NAMES else rank) + found["suit"][0]
        )
    if kind in ("card", "turned"):
        return _code(found[0].replace(" ", "") if kind == "card" else found["after"] + found["symbol"])
    if kind in ("cell", "column"):
        return f"{kind} {found[f'{kind}_number'] or ''}".strip()
    return {"up": "foundation", "empty": "column", "concede": "concede"}.get(kind, found[0])


def _code(word: str) -> str:
    card = read_card(word)
    return word if card is None else card_code(card)
