"""Cards are the numbers 0 to 51: `13 * suit + rank`, with suits C D H S and ranks from 0 (ace)."""

import functools

RANK_COUNT = 13
SUIT_COUNT = 4
CARD_COUNT = RANK_COUNT * SUIT_COUNT

RANK_LETTERS = "A23456789TJQK"
SUIT_LETTERS = "CDHS"
SUIT_SYMBOLS = "♣♦♥♠"
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")


def rank(card: int) -> int:
    return card % RANK_COUNT


def suit(card: int) -> int:
    return card // RANK_COUNT


def is_red(card: int) -> bool:
    return SUIT_LETTERS[suit(card)] in "DH"


@functools.cache
def card_code(card: int) -> str:
    """The two letters of the board format, such as `TH`."""
    return RANK_LETTERS[rank(card)] + SUIT_LETTERS[suit(card)]


@functools.cache
def card_name(card: int) -> str:
    """The card as people read it, such as `10♥`."""
    return RANK_LETTERS[rank(card)].replace("T", "10") + SUIT_SYMBOLS[suit(card)]


_SUIT_SPELLINGS = str.maketrans("♣♦♥♠♧♢♡♤", SUIT_LETTERS * 2, "\ufe0e\ufe0f")
_CARD_BY_CODE = {
    spelling + SUIT_LETTERS[suit(card)]: card
    for card in range(CARD_COUNT)
    for spelling in (RANK_LETTERS[rank(card)], str(rank(card) + 1))
}


def plain_spelling(text: str) -> str:
    """Upper case, with suit letters for suit symbols (emoji forms too)."""
    return text.upper().translate(_SUIT_SPELLINGS)


@functools.lru_cache(maxsize=1024)
def read_card(word: str) -> int | None:
    """The card that a word such as `TH`, `10h`, `10♥` or `1S` names, if any."""
    return _CARD_BY_CODE.get(word if word in _CARD_BY_CODE else plain_spelling(word))
