"""The moves in one line of text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fortress_env.text.words import Word, split_words

Parts = tuple[str, ...]  # a move, in the words that `parse_action` reads

_ASIDE = re.compile(r"\(([^()]{0,300})\)")
# These read the letters of `words`: Card, Pile, Empty, Foundation, Number, Verb, Reason, on, in, from, X for
# conceding, > for "to", and w for any other word.
_PLACE = r"(?P<place>C(?:[oi]?P(?![>-]))?|E{0,2}P(?:o?C(?![>oi,f-]|P[>o]))?|E|F+|N)"
_SOURCE = r"(?:P,)?(?P<card>C),?(?:[foi]?(?P<origin>P),?(?=V?[>oi-]))?|(?P<pile>P|(?<![^.,V])N)"
_MOVE = re.compile(
    r"(?P<cards>C(?:,{1,2}C){1,51})[>o]?F+"
    rf"|(?:{_SOURCE})(?P<how>V?(?:F(?=[>o]F))?(?:[>oi-]{{1,2}}|(?<!,)(?=F))){_PLACE}"
)
_PAIRS = re.compile(r"(?:(?:C(?:[CFPN]|EP?)|[PN][CFPN]|X)[.,]*)+")  # such as "7h 8h, 3 f", and nothing else
_ROW = re.compile(r"V?C[.,](?:[PN][.,])?(?:[CFN]|E?P)")  # such as "| 7H | column 3 | 8H |"
_KEPT_ASIDE = re.compile(r"[foi]?P|[CP][>o.,]?[CFP]")
_BEGINS_AS_A_MOVE = re.compile(r"[wV]?(?:C(?:fP)?>|w>[CFP])")


class Reading(NamedTuple):
    moves: list[Parts]
    is_plain: bool  # it begins with a move, or with what was meant for one, and not with prose


def read_line(line: str) -> Reading:
    words = split_words(_ASIDE.sub(_without_remark, " ".join(line.replace("_", " ").split())))
    letters = _letters(words)
    bare = letters.partition("R")[0].strip(".,")
    if _PAIRS.fullmatch(bare):
        return Reading(list(_pairs(words[: len(letters.partition("R")[0])])), True)
    if _ROW.fullmatch(bare):
        named = [word.text for word in words if word.letter in "CFPN"]
        return Reading([(named[0], named[len(re.sub("[^CFPN]", "", bare)) - 1])], True)
    if re.fullmatch(r"w{0,2}X\.*", letters):
        return Reading([("concede",)], True)
    found = list(_moves_in(letters))
    is_plain = found[0].start() <= 2 if found else bool(_BEGINS_AS_A_MOVE.match(letters))
    return Reading([parts for each in found for parts in _parts(each, words)], is_plain)


def _letters(words: list[Word]) -> str:
    return "".join(word.letter for word in words)


def _moves_in(letters: str) -> Iterator[re.Match[str]]:
    """What follows a move and a word of reason, up to the end of that sentence, is a remark."""
    end, in_remark = None, False
    for found in _MOVE.finditer(letters):
        if not _only_says_where(found, letters):
            between = "." if end is None else letters[end : found.start()]
            end, in_remark = found.end(), "." not in between and (in_remark or "R" in between)
            if not in_remark:
                yield found


def _only_says_where(found: re.Match[str], letters: str) -> bool:
    """ "7H on 8H" is a move after a verb or as a whole clause, and "7H in column 3" only after a verb."""
    before, after = letters[found.start() - 1 : found.start()], letters[found.end() : found.end() + 1]
    if found["how"] not in ("o", "i") or before == "V" or found["origin"]:
        return False
    return found["how"] == "i" or before not in ".," or after not in ".,R"


def _without_remark(aside: re.Match[str]) -> str:
    """Brackets may say where a card is, or hold a whole short move."""
    return f" {aside[1]} " if _KEPT_ASIDE.fullmatch(_letters(split_words(aside[1]))) else " "


def _pairs(words: list[Word]) -> Iterator[Parts]:
    waiting: list[str] = []
    for word, following in zip(words, [*words[1:], Word("", "")], strict=True):
        if word.letter in "CFPNX" or (word.letter == "E" and following.letter != "P"):
            waiting.append(word.text)
        if len(waiting) == 2 or word.letter == "X":
            yield tuple(waiting)
            waiting = []


def _parts(found: re.Match[str], words: list[Word]) -> list[Parts]:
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
