"""A rule of thumb: make the choice that leaves the best-looking position. It looks no further."""

import functools
import json
from importlib import resources
from typing import Any

import numpy as np

from fortress_agents.builtin.choosing import ChoosingAgent
from fortress_env.cards import CARD_COUNT, RANK_COUNT
from fortress_env.engine.assists import play_choice
from fortress_env.engine.jit import inline, kernel, subroutine
from fortress_env.engine.primitives import bit_count, copy_record, lowest_bit, signed, stack_record
from fortress_env.engine.records import (
    ALL_CARDS,
    FLOOR,
    MAX_PILES,
    Rules,
    Tableau,
    new_move_list,
    new_tableau,
    record,
)
from fortress_env.engine.rules import empty_cells, empty_columns, holds, is_built, next_up
from fortress_env.engine.runs import leader
from fortress_env.games import Game
from fortress_env.states import States

FEATURES = (
    "card_up",
    # Digging: how deep the cards lie that the foundations want first and second.
    "cards_on_wanted",
    "runs_on_wanted",
    "runs_on_second",
    "runs_on_low",  # over any card, the more the lower its rank
    # Order: runs, and suits kept apart.
    "run",
    "long_buried_run",
    "run_over_lower_in_suit",
    "run_over_its_parent",
    "run_over_lower",
    "card_over_lower",
    "rising_run",
    "rank_on_floor",
    # Room: an empty column is worth keeping unless spending it frees something.
    "first_empty_column",
    "second_empty_column",
    "empty_column",
    "empty_cell",
    "one_run_column",
    "two_run_column",
    "run_can_join",
    "run_can_join_and_empty",
    "parent_one_run_down",
    "dead_end",
)
WEIGHTS = record([(name, np.float64) for name in FEATURES])
type _Weights = Any
_new_columns = stack_record(record([("scores", np.float64, (MAX_PILES,))]))


@functools.cache
def tuned_weights(game: Game) -> tuple[float, ...]:
    stored = json.loads(resources.files(__package__).joinpath("heuristic_weights.json").read_text())
    return tuple(stored[game.building.name][name] for name in FEATURES)


class HeuristicAgent(ChoosingAgent):
    def choose(self, states: States, episodes: np.ndarray) -> np.ndarray:
        return best_choices(states, np.array(tuned_weights(self.game)))


def best_choices(states: States, weights: np.ndarray) -> np.ndarray:
    choices = np.full(len(states), states.game.concede)
    named = np.array(weights, np.float64).reshape(len(FEATURES)).view(WEIGHTS)
    _choose(states.config, states.slots, named, choices)
    return choices


@kernel
def _choose(config: np.ndarray, slots: np.ndarray, weights: np.ndarray, choices: np.ndarray) -> None:
    settings, before, after, moves = config[0], _new_columns(), new_tableau(), new_move_list()
    for row in range(len(slots)):
        best, slot = -np.inf, slots[row]
        for pile in range(settings.rules.columns):
            before.scores[pile] = _column_score(settings.rules, weights[0], slot, pile)
        for source in range(settings.rules.piles):
            piles = signed(slot.legal[source])
            while piles:
                target = lowest_bit(piles)
                piles &= piles - 1
                copy_record(after, slot)
                play_choice(settings, after, source, target, moves)
                # A card that goes up changes what every column is wanted for.
                changed = (1 << source) | (1 << target) if after.home == slot.home else -1
                score = _score(settings.rules, weights[0], after, before.scores, changed)
                if score > best:
                    best, choices[row] = score, settings.rules.action[source, target]


@inline
def _score(rules: Rules, weights: _Weights, tableau: Tableau, known: np.ndarray, changed: int) -> float:
    """`known` has the scores of the columns that are not in the set `changed`."""
    if tableau.home == ALL_CARDS:
        return np.inf
    columns, cells = bit_count(empty_columns(tableau)), bit_count(empty_cells(tableau))
    score = (
        weights.card_up * bit_count(tableau.home)
        + weights.empty_column * columns
        + weights.empty_cell * cells
    )
    score += weights.first_empty_column * (columns > 0) + weights.second_empty_column * (columns > 1)
    tops = one_run_down = 0
    for pile in range(rules.columns):
        if tableau.top[pile] < FLOOR:
            score += _column_score(rules, weights, tableau, pile) if holds(changed, pile) else known[pile]
            tops |= 1 << signed(tableau.top[pile])
            one_run_down |= 1 << signed(tableau.under[_run_base(rules, tableau, signed(tableau.top[pile]))])
    joins = 0
    for pile in range(rules.piles):
        top = signed(tableau.top[pile])
        if top < FLOOR:
            base = _run_base(rules, tableau, top)
            parents = rules.onto[leader(rules, top, base)] & ALL_CARDS
            if parents & tops:
                joins += 1
                empties = tableau.under[base] >= FLOOR
                score += weights.run_can_join + weights.run_can_join_and_empty * empties
            score += weights.parent_one_run_down * ((parents & one_run_down) != 0)
    return score + weights.dead_end * (joins + columns + cells == 0)


@inline
def _run_base(rules: Rules, tableau: Tableau, card: int) -> int:
    while is_built(rules, tableau, card):
        card = signed(tableau.under[card])
    return card


@subroutine
def _column_score(rules: Rules, weights: _Weights, tableau: Tableau, pile: int) -> float:
    wanted = next_up(tableau)
    score, cards_above, runs_above = 0.0, 0, 0
    top = signed(tableau.top[pile])
    while top < FLOOR:
        base = _run_base(rules, tableau, top)
        score += _run_score(rules, weights, tableau, base, top, runs_above > 0)
        card = top
        while card != tableau.under[base]:
            rank = card % RANK_COUNT
            if holds(wanted, card):
                score += weights.cards_on_wanted * cards_above + weights.runs_on_wanted * runs_above
            elif rank and holds(wanted, card - 1):
                score += weights.runs_on_second * runs_above
            score += weights.runs_on_low * runs_above * (1 - rank / RANK_COUNT) ** 2
            card, cards_above = signed(tableau.under[card]), cards_above + 1
        top, runs_above = card, runs_above + 1
    return score + weights.one_run_column * (runs_above == 1) + weights.two_run_column * (runs_above == 2)


@inline
def _run_score(rules: Rules, weights: _Weights, tableau: Tableau, base: int, top: int, buried: bool) -> float:
    base_rank, top_rank = base % RANK_COUNT, top % RANK_COUNT
    below, lowest, card = 0, CARD_COUNT, signed(tableau.under[base])
    if card >= FLOOR:
        return weights.run + weights.rank_on_floor * base_rank / RANK_COUNT
    while card < FLOOR:
        below, lowest, card = below | (1 << card), min(lowest, card % RANK_COUNT), signed(tableau.under[card])
    lower_in_suit = (1 << base) - (1 << (base - base_rank))
    length = abs(top_rank - base_rank) + 1
    over_lower = min(max(max(base_rank, top_rank) - lowest, 0), length)
    return (
        weights.run
        + weights.long_buried_run * (buried and length > 1)
        + weights.rising_run * (top_rank > base_rank)
        + weights.run_over_lower_in_suit * ((below & lower_in_suit) != 0)
        + weights.run_over_its_parent * ((below & rules.onto[base]) != 0)
        + weights.run_over_lower * (over_lower > 0)
        + weights.card_over_lower * over_lower
    )
