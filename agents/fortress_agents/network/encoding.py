"""Turns positions into the network's input: tokens, the links between them, and the moves to score.

A *token* is a stretch of built cards of one suit. Its features are facts of the present position that name
no suit and no column, which is what makes the network equivariant.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT
from fortress_env.engine.jit import inline, kernel, subroutine
from fortress_env.engine.primitives import bit_count, lowest_bit, signed, stack_record
from fortress_env.engine.records import ACES, ALL_CARDS, CELL, CODES, FLOOR, Rules, Tableau, record
from fortress_env.engine.rules import empty_cells, empty_columns, holds, is_built, is_safe_up, next_up
from fortress_env.engine.runs import carried, leader
from fortress_env.games import Game
from fortress_env.states import States

FEATURE_COUNT = 80
MOVE_FEATURE_COUNT = 12
NO_TOKEN = -1
# A token's links: to tokens, then to the groups of tokens that it could go on and that could go on it.
SELF, UNDER, OVER, PILE_TOP, NEXT_IN_SUIT, PREVIOUS_IN_SUIT, PARENTS, CHILDREN, LINK_COUNT = range(9)
# A move's links: the top of its source, the deepest token carried, what that uncovers, its target.
MOVE_LINK_COUNT = 4
_NEVER = 99

_Survey: TypeAlias = Any
_new_survey = stack_record(
    record(
        [
            *(
                (name, np.int64, (CODES,))
                for name in ("token", "top", "base", "cover", "depth", "below", "loosens")
            ),
            ("bases", np.int64),
        ]
    )
)


class Encoding(NamedTuple):
    features: np.ndarray  # (tokens, FEATURE_COUNT)
    links: np.ndarray  # (tokens, LINK_COUNT)
    groups: np.ndarray  # (tokens, 2): the group of its top card's kind, and of its base's
    board: np.ndarray  # (tokens,): which position it is from
    move_features: np.ndarray  # (moves, MOVE_FEATURE_COUNT)
    move_links: np.ndarray  # (moves, MOVE_LINK_COUNT)
    move_board: np.ndarray
    move_action: np.ndarray


def link_count(game: Game) -> int:
    """Where no two cards build alike, a token's parents and children are its neighbours in suit."""
    return LINK_COUNT if game.building.has_alike_cards else PARENTS


def encode(states: States, masks: np.ndarray) -> Encoding:
    """The states, and the card moves that `masks` allows."""
    masks = masks.reshape(len(states), states.game.action_count)
    move_board, move_action = map(np.ascontiguousarray, np.nonzero(masks[:, :-1]))
    most, moves = CARD_COUNT * len(states), len(move_board)
    tokens = (
        np.zeros((most, FEATURE_COUNT), np.float32),
        np.empty((most, LINK_COUNT), np.int64),
        np.empty((most, 2), np.int64),
        np.empty(most, np.int64),
    )
    per_move = (
        np.zeros((moves, MOVE_FEATURE_COUNT), np.float32),
        np.empty((moves, MOVE_LINK_COUNT), np.int64),
    )
    count = _encode(states.config, states.slots, *tokens, *per_move, move_board, move_action)
    features, links, groups, board = (array[:count] for array in tokens)
    return Encoding(features, links, groups, board, *per_move, move_board, move_action)


@kernel
def _encode(
    config: np.ndarray,
    slots: np.ndarray,
    features: np.ndarray,
    links: np.ndarray,
    groups: np.ndarray,
    board: np.ndarray,
    move_features: np.ndarray,
    move_links: np.ndarray,
    move_board: np.ndarray,
    move_action: np.ndarray,
) -> int:
    rules, survey = config[0].rules, _new_survey()
    count = move = 0
    for row in range(len(slots)):
        tableau = slots[row]
        count = _find_tokens(rules, tableau, survey, count)
        _find_loosening_rounds(rules, tableau, survey)
        bases = survey.bases
        while bases:
            base = lowest_bit(bases)
            bases &= bases - 1
            token = survey.token[base]
            board[token] = row
            _describe_token(rules, tableau, survey, base, features[token])
            _link_token(rules, tableau, survey, base, row, links[token], groups[token])
        while move < len(move_board) and move_board[move] == row:
            _describe_move(rules, tableau, survey, move_action[move], move_features[move], move_links[move])
            move += 1
    return count


@subroutine
def _find_tokens(rules: Rules, tableau: Tableau, survey: _Survey, count: int) -> int:
    """For each card: its token, that token's two ends, and how many tokens lie over and under it."""
    for code in range(CODES):
        survey.token[code], survey.cover[code] = NO_TOKEN, _NEVER
    survey.bases = 0
    for pile in range(rules.piles):
        top, cover, cards = signed(tableau.top[pile]), 0, 0
        while top < FLOOR:
            base = top
            while is_built(rules, tableau, base) and tableau.under[base] // RANK_COUNT == base // RANK_COUNT:
                base = signed(tableau.under[base])
            for card in range(min(top, base), max(top, base) + 1):
                survey.token[card], survey.top[card], survey.base[card] = count, top, base
                survey.cover[card] = cover
                cards |= 1 << card
            survey.bases |= 1 << base
            top, cover, count = signed(tableau.under[base]), cover + 1, count + 1
        card = signed(tableau.top[pile])
        while card < FLOOR:
            cards ^= 1 << card
            survey.below[card], survey.depth[card] = cards, cover - 1 - survey.cover[card]
            card = signed(tableau.under[card])
    return count


@subroutine
def _find_loosening_rounds(rules: Rules, tableau: Tableau, survey: _Survey) -> None:
    """How long a chain of "this must come off first" each token heads, if building never covered a card.

    It uses no empty pile. It is a property of the layout: no move is made.
    """
    showing = 0
    for pile in range(rules.piles):
        showing |= 1 << signed(tableau.top[pile])
    for card in range(CARD_COUNT):
        survey.loosens[card] = _NEVER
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
def _one_hot(out: np.ndarray, at: int, value: int, size: int) -> int:
    """The last place stands for every larger value too. Returns where the next feature goes."""
    out[at + min(value, size - 1)] = 1
    return at + size


@inline
def _number(out: np.ndarray, at: int, value: float) -> int:
    out[at] = value
    return at + 1


@subroutine
def _describe_token(rules: Rules, tableau: Tableau, survey: _Survey, base: int, out: np.ndarray) -> None:
    top, below = survey.top[base], survey.below[base]
    low, high = min(top, base), max(top, base)
    suit_cards = ((1 << RANK_COUNT) - 1) << (low - low % RANK_COUNT)
    distance = low % RANK_COUNT - bit_count(tableau.home & suit_cards)
    at = _one_hot(out, 0, high - low, 3)
    at = _number(out, at, (high - low) / 6)
    at = _number(out, at, top > base)
    at = _number(out, at, top < base)
    at = _number(out, at, low % RANK_COUNT / 6)
    at = _one_hot(out, at, RANK_COUNT - 1 - high % RANK_COUNT, 3)
    at = _one_hot(out, at, distance, 4)
    at = _number(out, at, distance / 6)
    at = _number(out, at, is_safe_up(rules, tableau, low))
    at = _one_hot(out, at, survey.cover[base], 6)
    at = _one_hot(out, at, survey.depth[base], 5)
    at = _number(out, at, bit_count(below) / 6)
    at = _number(out, at, tableau.under[base] == CELL)
    at = _number(out, at, is_built(rules, tableau, base))
    at = _number(out, at, (below & suit_cards & ((1 << low) - 1)) != 0)
    at = _number(out, at, (below & suit_cards) >> (high + 1) != 0)
    at = _number(out, at, _count_lower(below, high % RANK_COUNT) ** 0.5)
    at = _number(out, at, bit_count(below & next_up(tableau)))
    at = _describe_neighbour(tableau, survey, base, _next_in_suit(high), out, at)
    at = _describe_neighbour(tableau, survey, base, _previous_in_suit(low), out, at)
    parents = rules.onto[leader(rules, top, base)] & ALL_CARDS & ~tableau.home
    at = _describe_parents(survey, parents, base, out, at)
    rounds = survey.loosens[base]
    at = _one_hot(out, at, 5 if rounds == _NEVER else min(rounds, 4), 6)
    at = _number(out, at, _is_on_loosening_pile(tableau, survey, base))
    at = _one_hot(out, at, bit_count(empty_columns(tableau)), 4)
    at = _one_hot(out, at, bit_count(empty_cells(tableau)), 4)
    at = _number(out, at, bit_count(tableau.home) / 26)
    _number(out, at, bit_count(survey.bases) / 26)


@inline
def _next_in_suit(card: int) -> int:
    return card + 1 if (card + 1) % RANK_COUNT else FLOOR


@inline
def _previous_in_suit(card: int) -> int:
    return card - 1 if card % RANK_COUNT else FLOOR


@inline
def _count_lower(cards: int, rank: int) -> int:
    return bit_count(cards & (ACES * ((1 << rank) - 1)))  # the product repeats the lower ranks in each suit


@inline
def _is_on_loosening_pile(tableau: Tableau, survey: _Survey, base: int) -> bool:
    while tableau.under[base] < FLOOR:
        base = survey.base[tableau.under[base]]
    return survey.loosens[base] != _NEVER


@inline
def _describe_neighbour(
    tableau: Tableau, survey: _Survey, base: int, card: int, out: np.ndarray, at: int
) -> int:
    if survey.token[card] != NO_TOKEN:
        _one_hot(out, at, survey.cover[card], 5)
        out[at + 5] = survey.top[card] == card
        out[at + 6] = holds(survey.below[base], card)
        out[at + 7] = holds(survey.below[card], base)
        out[at + 8] = tableau.under[survey.base[card]] >= FLOOR
    return at + 9


@inline
def _describe_parents(survey: _Survey, parents: int, base: int, out: np.ndarray, at: int) -> int:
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
def _link_token(
    rules: Rules,
    tableau: Tableau,
    survey: _Survey,
    base: int,
    row: int,
    links: np.ndarray,
    groups: np.ndarray,
) -> None:
    top, token = survey.top[base], survey.token[base]
    links[SELF], links[UNDER] = token, survey.token[tableau.under[base]]
    links[OVER] = token - 1 if survey.cover[base] else NO_TOKEN  # a pile's tokens are numbered from its top
    links[PILE_TOP] = token - survey.cover[base]
    links[NEXT_IN_SUIT] = survey.token[_next_in_suit(max(top, base))]
    links[PREVIOUS_IN_SUIT] = survey.token[_previous_in_suit(min(top, base))]
    first = 2 * CARD_COUNT * row
    groups[0], groups[1] = first + rules.kind[top], first + CARD_COUNT + rules.kind[base]
    parents = rules.onto[base] & ALL_CARDS
    links[PARENTS] = first + rules.kind[lowest_bit(parents)] if parents else NO_TOKEN
    links[CHILDREN] = NO_TOKEN
    for child in range(CARD_COUNT):
        if holds(rules.onto[child], top):
            links[CHILDREN] = first + CARD_COUNT + rules.kind[child]
            break


@subroutine
def _describe_move(
    rules: Rules, tableau: Tableau, survey: _Survey, action: int, out: np.ndarray, links: np.ndarray
) -> None:
    source, target = signed(rules.source[action]), signed(rules.target[action])
    top, onto = signed(tableau.top[source]), tableau.top[target]
    card, count = (top, 1) if source == target else carried(rules, tableau, source, target)
    left = signed(tableau.under[card]) if top < FLOOR else FLOOR
    links[0], links[1], links[2] = survey.token[top], survey.token[card], survey.token[left]
    links[3] = NO_TOKEN if source == target else survey.token[onto]
    at = _one_hot(out, 0, 0 if source == target else 1 if onto == FLOOR else 2 if onto == CELL else 3, 4)
    at = _one_hot(out, at, count, 4)
    at = _number(out, at, count / 6)
    at = _number(out, at, left == FLOOR)
    at = _number(out, at, left == CELL)
    _number(out, at, top < FLOOR and is_built(rules, tableau, card))
