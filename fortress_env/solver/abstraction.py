"""Treating built cards of one kind as interchangeable.

Where building ignores suit, most positions differ only in which seven lies on which eight. A *loose* card
is one in a top run that could be anywhere its kind could: all but a run's base that has never moved. An
*abstract* search keeps one position from each class that differs only by swaps of loose cards of a kind.

That alone may miss a win, as the position kept may have the wrong seven on top. A *relaxed* search lets a
loose top card go up as any loose card of its kind. Every move of every member of a class then has its
match from the position kept, so if a relaxed search finds no win, there is none. Its wins mean nothing.
"""

from fortress_env.cards import CARD_COUNT, RANK_COUNT, SUIT_COUNT
from fortress_env.engine.jit import inline, subroutine
from fortress_env.engine.keys import random_words
from fortress_env.engine.primitives import LANES, bit_count, byte, lowest_bit, signed
from fortress_env.engine.records import ALL_CARDS, CODES, FLOOR, MAX_PILES, Rules
from fortress_env.engine.rules import holds, is_safe_up, next_up
from fortress_env.engine.vectors import lanes_in
from fortress_env.solver.structures import Node, Search

_ONE_SUIT = (1 << RANK_COUNT) - 1
# The texts only seed the words; other words would move which deals a budget decides.
_FOOT_AND_TOP = random_words("blurred pile", 3 * CODES, CODES)
_CONCRETE = random_words("sharp card", CODES)
_SUIT_HOME = random_words("blurred foundation", SUIT_COUNT, RANK_COUNT + 1)


@inline
def abstract_key(rules: Rules, node: Node, concrete: int) -> int:
    """The key of a class. Cards in the set `concrete` are still told apart."""
    key = 0
    for suit in range(SUIT_COUNT):
        key += _SUIT_HOME[suit, bit_count((node.home >> (RANK_COUNT * suit)) & _ONE_SUIT)]
    for pile in range(byte(rules.piles)):
        support, base, card = signed(node.support[pile]), signed(node.base[pile]), node.top[pile]
        # A run's kinds follow from its two ends. Its foot is the card itself if that has never moved.
        # Otherwise it is the base's kind, in one of two further blocks: FLOOR is even, and CELL odd.
        foot = base if support < FLOOR else CODES * (1 + (support & 1)) + rules.kind[base]
        word = _FOOT_AND_TOP[foot, rules.kind[card]]
        while holds(concrete, card) and card != support:
            word = _mix(word + _CONCRETE[card])
            card = node.under[card]
        key += word
    return key


@inline
def _mix(word: int) -> int:
    word = (word ^ ((word >> 32) & 0xFFFFFFFF)) * 0x2545F4914F6CDD1D
    return word ^ ((word >> 29) & 0x7FFFFFFFF)


@inline
def loose_cards(search: Search, node: Node, concrete: int) -> int:
    fixed = node.home | concrete
    for pile in range(byte(search.rules.piles)):
        support = node.support[pile]
        fixed |= search.supports.cards[support] | (signed(support < FLOOR) << signed(node.base[pile]))
    return ALL_CARDS & ~fixed


@inline
def stand_ins(rules: Rules, loose: int, card: int) -> int:
    """The cards that `card` may be, in some member of the class."""
    return loose & rules.alike[card] if holds(loose, card) else 1 << signed(card)


@inline
def surely_safe_source(search: Search, node: Node, concrete: int) -> int:
    """`safe_source`, for a card that is the same one in every member of the class."""
    piles = lanes_in(node.top, next_up(node))
    while piles:
        pile = lowest_bit(piles)
        card = node.top[pile]
        if is_safe_up(search.rules, node, card):
            candidates = stand_ins(search.rules, loose_cards(search, node, concrete), card)
            if bit_count(candidates) == 1:
                return pile
        piles &= piles - 1
    return -1


@subroutine
def swap_cards(node: Node, one: int, other: int) -> None:
    """Exchange two loose cards of a kind."""
    node.under[one], node.under[other] = node.under[other], node.under[one]
    for card in range(CARD_COUNT):
        node.under[card] = _swapped(node.under[card], one, other)
    for pile in range(LANES):
        node.top[pile] = _swapped(node.top[pile], one, other)
    for pile in range(MAX_PILES):
        node.base[pile] = _swapped(node.base[pile], one, other)


@inline
def _swapped(card: int, one: int, other: int) -> int:
    return other if card == one else one if card == other else card
