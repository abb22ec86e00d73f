"""What the features and links are read from: a position's tokens, and what must come off before what.

A *token* is a stretch of built cards of one suit, known by its *base*, the card of it that lies deepest.
Everything here is a property of the layout as it lies. No move is made.
"""

from typing import Any

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT
from fortress_env.engine.jit import inline, subroutine
from fortress_env.engine.primitives import lowest_bit, signed, stack_record
from fortress_env.engine.records import ALL_CARDS, CODES, FLOOR, Rules, Tableau, record
from fortress_env.engine.rules import holds, is_built
from fortress_env.engine.runs import leader

NO_TOKEN = -1
NEVER = 99  # in place of a count
IMPOSSIBLE = -1  # in place of a set of needs. It has every bit, so `&` passes over it and `|` keeps it.

_BY_CARD = ("token", "top", "base", "cover", "depth", "below", "pile")
_BY_BASE = ("above", "over", "loosens", "to_show", "to_lift", "to_leave", "to_rise")
_CARD_SETS = ("bases", "tops", "leaders", "unbuilt")

type Survey = Any
new_survey = stack_record(
    record(
        [
            *((name, np.int64, (CODES,)) for name in (*_BY_CARD, *_BY_BASE, "in_order")),
            *((name, np.int64) for name in (*_CARD_SETS, "count")),
        ]
    )
)


@inline
def next_in_suit(card: int) -> int:
    return card + 1 if (card + 1) % RANK_COUNT else FLOOR


@inline
def previous_in_suit(card: int) -> int:
    return card - 1 if card % RANK_COUNT else FLOOR


@subroutine
def find_tokens(rules: Rules, tableau: Tableau, survey: Survey, first: int) -> None:
    """Number the tokens from `first`, each pile from its top, and note what lies over and under each."""
    for code in range(CODES):
        survey.token[code], survey.cover[code] = NO_TOKEN, NEVER
    survey.bases = survey.tops = survey.leaders = survey.unbuilt = survey.count = 0
    for pile in range(rules.piles):
        top, over, cover, cards = signed(tableau.top[pile]), FLOOR, 0, 0
        while top < FLOOR:
            base = top
            while is_built(rules, tableau, base) and tableau.under[base] // RANK_COUNT == base // RANK_COUNT:
                base = signed(tableau.under[base])
            survey.above[base], survey.over[base], survey.in_order[survey.count] = cards, over, base
            for card in range(min(top, base), max(top, base) + 1):
                survey.token[card], survey.top[card], survey.base[card] = first + survey.count, top, base
                survey.cover[card], survey.pile[card] = cover, pile
                cards |= 1 << card
            survey.bases |= 1 << base
            survey.tops |= 1 << top
            survey.leaders |= 1 << leader(rules, top, base)
            survey.unbuilt |= signed(not is_built(rules, tableau, base)) << base
            survey.count += 1
            top, over, cover = signed(tableau.under[base]), base, cover + 1
        card = signed(tableau.top[pile])
        while card < FLOOR:
            cards ^= 1 << card
            survey.below[card], survey.depth[card] = cards, cover - 1 - survey.cover[card]
            card = signed(tableau.under[card])


@subroutine
def find_loosening_rounds(rules: Rules, tableau: Tableau, survey: Survey) -> None:
    """How long a chain of "this must come off first" each token heads, if building never covered a card.

    It uses no empty pile.
    """
    showing = 0
    for pile in range(rules.piles):
        showing |= 1 << signed(tableau.top[pile])
    for card in range(CARD_COUNT):
        survey.loosens[card] = NEVER
    showing &= ALL_CARDS
    waiting, up = survey.bases, tableau.home
    for number in range(CARD_COUNT):
        before, up_before, bases = showing, up, survey.bases
        waiting_before = waiting
        while bases:
            base = lowest_bit(bases)
            bases &= bases - 1
            top = survey.top[base]
            if not holds(before, top):
                continue
            low, high = min(top, base), max(top, base)
            cards = (2 << high) - (1 << low)
            follows = low % RANK_COUNT == 0 or holds(up_before, low - 1)
            rises = follows and (top == low or not holds(waiting_before, base))
            up |= cards * rises
            parents = rules.onto[leader(rules, top, base)] & before & ~cards & ~survey.below[top]
            if holds(waiting, base) and (rises or parents):
                waiting ^= 1 << base
                survey.loosens[base] = number
                showing |= ((1 << signed(tableau.under[base])) | (1 << base)) & ALL_CARDS
        if waiting == waiting_before and up == up_before:
            break


@inline
def needs_to_show(rules: Rules, survey: Survey, card: int) -> int:
    """The tokens that must leave before another card can go on this one."""
    if survey.token[card] == NO_TOKEN:
        return IMPOSSIBLE
    base = survey.base[card]
    if card == survey.top[card]:
        return survey.to_show[base]
    return survey.to_leave[base] if rules.runs_turn_over and card == base else IMPOSSIBLE


@subroutine
def find_needs(rules: Rules, survey: Survey) -> None:
    """For each token, the others that must leave their places, whichever way it is to show, leave or rise.

    These are the landmarks of planning: again as if building never covered a card, and with no empty pile.
    Each set of bases starts as `IMPOSSIBLE` and shrinks until none changes.
    """
    for card in range(CARD_COUNT):
        survey.to_show[card] = survey.to_leave[card] = survey.to_rise[card] = IMPOSSIBLE
    survey.to_leave[FLOOR] = 0
    changed = True
    while changed:
        changed = False
        for index in range(survey.count):
            base = survey.in_order[index]
            top, over = survey.top[base], survey.over[base]
            show = survey.to_leave[over]
            # Cards that are built on it can travel with it.
            lift = show if over == FLOOR or holds(survey.unbuilt, over) else survey.to_lift[over]
            landing, parents = IMPOSSIBLE, rules.onto[leader(rules, top, base)] & ALL_CARDS
            while parents:
                landing &= needs_to_show(rules, survey, lowest_bit(parents))
                parents &= parents - 1
            before = previous_in_suit(min(top, base))
            rise = show if survey.token[before] == NO_TOKEN else show | survey.to_rise[survey.base[before]]
            if top > base:  # it lies the wrong way up, and must be turned over first
                rise |= landing
            leave = ((lift | landing) & rise) | (1 << base)
            rise |= 1 << base
            changed |= show != survey.to_show[base]
            changed |= (leave != survey.to_leave[base]) | (rise != survey.to_rise[base])
            survey.to_show[base], survey.to_lift[base] = show, lift
            survey.to_leave[base], survey.to_rise[base] = leave, rise
