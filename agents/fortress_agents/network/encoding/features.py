"""Facts of a token and of a move. None names a suit or a column, which makes the network equivariant.

Stored networks read these by position, so a change of meaning or order needs a new design.
"""

import numpy as np

from fortress_agents.network.encoding.survey import NEVER, NO_TOKEN, Survey, next_in_suit, previous_in_suit
from fortress_env.cards import RANK_COUNT
from fortress_env.engine.jit import inline, subroutine
from fortress_env.engine.primitives import bit_count, lowest_bit, signed
from fortress_env.engine.records import ACES, ALL_CARDS, CELL, FLOOR, Rules, Tableau
from fortress_env.engine.rules import empty_cells, empty_columns, holds, is_built, is_safe_up, next_up
from fortress_env.engine.runs import carried, leader

MOVE_LINK_COUNT = 4  # the top of its source, the deepest token carried, what that uncovers, its target


@inline
def one_hot(out: np.ndarray, at: int, value: int, size: int) -> int:
    """The last place stands for every larger value too. Returns where the next feature goes."""
    out[at + min(value, size - 1)] = 1
    return at + size


@inline
def number(out: np.ndarray, at: int, value: float) -> int:
    out[at] = value
    return at + 1


@subroutine
def describe_token(rules: Rules, tableau: Tableau, survey: Survey, base: int, out: np.ndarray) -> int:
    """The features of every design. Returns where the next one goes."""
    top, below = survey.top[base], survey.below[base]
    low, high = min(top, base), max(top, base)
    suit_cards = ((1 << RANK_COUNT) - 1) << (low - low % RANK_COUNT)
    distance = low % RANK_COUNT - bit_count(tableau.home & suit_cards)
    at = one_hot(out, 0, high - low, 3)
    at = number(out, at, (high - low) / 6)
    at = number(out, at, top > base)
    at = number(out, at, top < base)
    at = number(out, at, low % RANK_COUNT / 6)
    at = one_hot(out, at, RANK_COUNT - 1 - high % RANK_COUNT, 3)
    at = one_hot(out, at, distance, 4)
    at = number(out, at, distance / 6)
    at = number(out, at, is_safe_up(rules, tableau, low))
    at = one_hot(out, at, survey.cover[base], 6)
    at = one_hot(out, at, survey.depth[base], 5)
    at = number(out, at, bit_count(below) / 6)
    at = number(out, at, tableau.under[base] == CELL)
    at = number(out, at, is_built(rules, tableau, base))
    at = number(out, at, (below & suit_cards & ((1 << low) - 1)) != 0)
    at = number(out, at, (below & suit_cards) >> (high + 1) != 0)
    at = number(out, at, _count_lower(below, high % RANK_COUNT) ** 0.5)
    at = number(out, at, bit_count(below & next_up(tableau)))
    at = _describe_neighbour(tableau, survey, base, next_in_suit(high), out, at)
    at = _describe_neighbour(tableau, survey, base, previous_in_suit(low), out, at)
    parents = rules.onto[leader(rules, top, base)] & ALL_CARDS & ~tableau.home
    at = _describe_parents(survey, parents, base, out, at)
    rounds = survey.loosens[base]
    at = one_hot(out, at, 5 if rounds == NEVER else min(rounds, 4), 6)
    at = number(out, at, _is_on_loosening_pile(tableau, survey, base))
    at = one_hot(out, at, bit_count(empty_columns(tableau)), 4)
    at = one_hot(out, at, bit_count(empty_cells(tableau)), 4)
    at = number(out, at, bit_count(tableau.home) / 26)
    return number(out, at, bit_count(survey.bases) / 26)


@inline
def _count_lower(cards: int, rank: int) -> int:
    return bit_count(cards & (ACES * ((1 << rank) - 1)))  # the product repeats the lower ranks in each suit


@inline
def _is_on_loosening_pile(tableau: Tableau, survey: Survey, base: int) -> bool:
    while tableau.under[base] < FLOOR:
        base = survey.base[tableau.under[base]]
    return survey.loosens[base] != NEVER


@inline
def _describe_neighbour(
    tableau: Tableau, survey: Survey, base: int, card: int, out: np.ndarray, at: int
) -> int:
    if survey.token[card] != NO_TOKEN:
        one_hot(out, at, survey.cover[card], 5)
        out[at + 5] = survey.top[card] == card
        out[at + 6] = holds(survey.below[base], card)
        out[at + 7] = holds(survey.below[card], base)
        out[at + 8] = tableau.under[survey.base[card]] >= FLOOR
    return at + 9


@inline
def _describe_parents(survey: Survey, parents: int, base: int, out: np.ndarray, at: int) -> int:
    """Count the cards that the token could go on, by how deep they lie in other piles."""
    while parents:
        card = lowest_bit(parents)
        parents &= parents - 1
        if survey.token[card] == survey.token[base]:
            continue
        if holds(survey.below[base], card) or holds(survey.below[card], base):
            out[at + 5] += 1
        elif survey.top[card] != card:
            out[at + 6] += 1
        else:
            out[at + min(survey.cover[card], 4)] += 1
    return at + 7


@subroutine
def describe_move(
    rules: Rules, tableau: Tableau, survey: Survey, action: int, out: np.ndarray, links: np.ndarray
) -> None:
    source, target = signed(rules.source[action]), signed(rules.target[action])
    top, onto = signed(tableau.top[source]), signed(tableau.top[target])
    card, count = (top, 1) if source == target else carried(rules, tableau, source, target)
    left = signed(tableau.under[card]) if top < FLOOR else FLOOR
    links[0], links[1], links[2] = survey.token[top], survey.token[card], survey.token[left]
    links[3] = NO_TOKEN if source == target else survey.token[onto]
    at = one_hot(out, 0, 0 if source == target else 1 if onto == FLOOR else 2 if onto == CELL else 3, 4)
    at = one_hot(out, at, count, 4)
    at = number(out, at, count / 6)
    at = number(out, at, left == FLOOR)
    at = number(out, at, left == CELL)
    at = number(out, at, top < FLOOR and is_built(rules, tableau, card))
    if at < len(out):  # the first design ends here
        number(out, at, source != target and onto < FLOOR and onto // RANK_COUNT == card // RANK_COUNT)
