"""The features that the second design adds: the rules, runs across suits, and what waits for what."""

import numpy as np

from fortress_agents.network.encoding.features import number, one_hot
from fortress_agents.network.encoding.survey import (
    IMPOSSIBLE,
    NO_TOKEN,
    Survey,
    needs_to_show,
    next_in_suit,
    previous_in_suit,
)
from fortress_env.cards import RANK_COUNT, SUIT_COUNT
from fortress_env.engine.jit import inline, subroutine
from fortress_env.engine.primitives import bit_count, lowest_bit
from fortress_env.engine.records import ACES, ALL_CARDS, FLOOR, Rules, Tableau
from fortress_env.engine.rules import empty_cells, holds
from fortress_env.engine.runs import carry_limit, leader, spare_columns
from fortress_env.engine.vectors import lanes_in

_A_SEVEN = 6
_SUIT = (1 << RANK_COUNT) - 1


@subroutine
def describe_outlook(rules: Rules, tableau: Tableau, survey: Survey, rows: np.ndarray, at: int) -> None:
    """Fill the rows of one position's tokens, from place `at` on."""
    stuck = feet = 0  # the tokens that cannot leave; those that can, and would empty a column
    for index in range(survey.count):
        base = survey.in_order[index]
        if survey.to_leave[base] == IMPOSSIBLE:
            stuck |= 1 << base
        elif tableau.under[base] == FLOOR:
            feet |= 1 << base
    shared = _describe_board(rules, tableau, survey, stuck, feet, rows[0], at)
    for index in range(survey.count):
        base, out = survey.in_order[index], rows[index]
        for place in range(at, shared):
            out[place] = rows[0, place]
        place = _describe_run(rules, tableau, survey, base, out, shared)
        place = _describe_ranks(tableau, survey, base, out, place)
        place = _describe_rivals(rules, tableau, survey, base, out, place)
        place = _describe_needs(survey, base, stuck, feet, out, place)
        _describe_neighbours_needs(rules, survey, base, out, place)


@inline
def _size(needs: int) -> float:
    return 0.0 if needs == IMPOSSIBLE else bit_count(needs) / 4


@inline
def _longest_carry(rules: Rules, tableau: Tableau) -> int:
    return min(carry_limit(empty_cells(tableau), spare_columns(rules, tableau)), RANK_COUNT)


@inline
def _describe_board(
    rules: Rules, tableau: Tableau, survey: Survey, stuck: int, feet: int, out: np.ndarray, at: int
) -> int:
    at = number(out, at, rules.runs_turn_over)
    at = number(out, at, bit_count(rules.alike[_A_SEVEN]) == 2)
    at = number(out, at, bit_count(rules.alike[_A_SEVEN]) == SUIT_COUNT)
    at = number(out, at, rules.parking == 0)
    at = number(out, at, (rules.columns - 8) / 3)
    at = number(out, at, (rules.piles - rules.columns) / 3)
    at = number(out, at, _longest_carry(rules, tableau) / 6)
    at = number(out, at, bit_count(stuck) / 26)
    at = number(out, at, bit_count(survey.unbuilt) / 26)
    at = one_hot(out, at, bit_count(feet), 3)
    nearest = 0.0
    while feet:
        nearest = max(nearest, 0.5 / _size(survey.to_leave[lowest_bit(feet)]))
        feet &= feet - 1
    return number(out, at, nearest)


@inline
def _describe_run(rules: Rules, tableau: Tableau, survey: Survey, base: int, out: np.ndarray, at: int) -> int:
    above, own = survey.above[base], abs(survey.top[base] - base) + 1
    breaks = bit_count(above & survey.unbuilt)
    at = one_hot(out, at, breaks, 4)
    at = number(out, at, bit_count(above) / 6)
    at = number(out, at, bit_count(survey.below[base] & survey.unbuilt) / 3)
    at = number(out, at, breaks == 0 and own + bit_count(above) <= _longest_carry(rules, tableau))
    while survey.over[base] != FLOOR and not holds(survey.unbuilt, survey.over[base]):
        base = survey.over[base]
        own += abs(survey.top[base] - base) + 1
    return number(out, at, own / 6)


@inline
def _ranks_of(cards: int) -> int:
    return (cards | cards >> RANK_COUNT | cards >> 2 * RANK_COUNT | cards >> 3 * RANK_COUNT) & _SUIT


@inline
def _describe_ranks(tableau: Tableau, survey: Survey, base: int, out: np.ndarray, at: int) -> int:
    rank, lowest = base % RANK_COUNT, lowest_bit(_ranks_of(ALL_CARDS & ~tableau.home))
    below, higher = _ranks_of(survey.below[base]), ACES * (_SUIT & (-2 << rank))
    at = number(out, at, (rank - lowest) / 6)
    at = number(out, at, 2 / (1 + rank - lowest))
    at = number(out, at, 2 / (1 + lowest_bit(below) - lowest) if below else 0.0)
    return number(out, at, bit_count(survey.above[base] & survey.unbuilt & higher) / 3)


@inline
def _describe_rivals(
    rules: Rules, tableau: Tableau, survey: Survey, base: int, out: np.ndarray, at: int
) -> int:
    """Supply and demand: the places that it could take, who else wants them, and who wants to go on it."""
    top, vacant = survey.top[base], 0
    parents = rules.onto[leader(rules, top, base)] & survey.tops & ~(1 << top)
    while parents:
        over = survey.over[survey.base[lowest_bit(parents)]]
        vacant += over == FLOOR or holds(survey.unbuilt, over)
        parents &= parents - 1
    rivals = rules.alike[base] & survey.unbuilt & ~(1 << base)
    at = number(out, at, vacant / 2)
    at = number(out, at, bit_count(rivals) / 2)
    at = number(out, at, bit_count(lanes_in(tableau.top, rivals)))
    return number(out, at, bit_count(lanes_in(tableau.top, rules.takes[top] & survey.unbuilt)))


@inline
def _describe_needs(survey: Survey, base: int, stuck: int, feet: int, out: np.ndarray, at: int) -> int:
    for needs in (survey.to_show[base], survey.to_leave[base], survey.to_rise[base]):
        at = number(out, at, needs == IMPOSSIBLE)
        at = number(out, at, _size(needs))
    waiting, others = 0, survey.bases & ~stuck & ~(1 << base)
    while others:
        other = lowest_bit(others)
        waiting |= ((survey.to_leave[other] >> base) & 1) << other
        others &= others - 1
    pile = survey.below[base] | (1 << base)
    at = number(out, at, bit_count(waiting) ** 0.5 / 2)
    at = number(out, at, bit_count(waiting & ~pile) ** 0.5 / 2)
    at = number(out, at, bit_count(waiting & feet & ~pile))
    at = number(out, at, feet != 0 and (feet & ~waiting & ~pile) == 0)  # every way to an empty column
    at = number(out, at, bit_count(survey.above[base] & stuck) / 3)
    at = number(out, at, bit_count(survey.below[base] & stuck) / 3)
    return number(out, at, 0.5 / _size(survey.to_leave[lowest_bit(feet & pile)]) if feet & pile else 0.0)


@inline
def _describe_neighbours_needs(rules: Rules, survey: Survey, base: int, out: np.ndarray, at: int) -> None:
    top = survey.top[base]
    higher, lower = next_in_suit(max(top, base)), previous_in_suit(min(top, base))
    for card, other in ((higher, lower), (lower, higher)):
        needs = needs_to_show(rules, survey, card)
        if needs != IMPOSSIBLE:
            out[at], out[at + 1], out[at + 2] = 1, _size(needs), holds(needs, base)
            out[at + 3] = survey.token[other] != NO_TOKEN and holds(needs, survey.base[other])
        at += 4
