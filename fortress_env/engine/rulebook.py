"""Turns a game's description into the tables that the kernels read."""

import functools
from collections.abc import Iterable

import numpy as np

from fortress_env.cards import CARD_COUNT, SUIT_COUNT, rank, suit
from fortress_env.engine.primitives import LANES
from fortress_env.engine.records import CELL, CODES, FLOOR, NOWHERE, RULES
from fortress_env.games import Empty, Game

_DECK = range(CARD_COUNT)


@functools.cache
def rulebook(game: Game) -> np.ndarray:
    """A one-element array of `RULES`, shared by all callers."""
    book = np.zeros(1, RULES)
    rules = book[0]
    parents = [{onto for onto in _DECK if game.building.allows(card, onto)} for card in _DECK]
    children = [{child for child in _DECK if card in parents[child]} for card in _DECK]
    kinds = game.building.kinds
    rules["kind"] = [*kinds, *range(CARD_COUNT, CODES)]
    for card in _DECK:
        rules["onto"][card] = _card_set(
            parents[card] | ({FLOOR, CELL} if game.empty.allows(card) else {CELL})
        )
        rules["safe_after"][card] = _safety_conditions(card, children)
        rules["alike"][card] = _card_set(other for other in _DECK if kinds[other] == kinds[card])
    rules["takes"] = [
        _card_set(card for card in _DECK if (rules["onto"][card] >> top) & 1) for top in range(CODES)
    ]
    rules["columns"] = game.columns
    rules["piles"] = game.piles
    rules["column_set"] = (1 << game.columns) - 1
    # The cards that are parked lie above a run's deepest, so none of them is a king.
    rules["parking"] = rules["column_set"] if game.empty is Empty.ANY else 0
    rules["up_before_dealing"] = _card_set(card for card in _DECK if rank(card) < game.ranks_up)
    rules["up_while_dealing"] = game.cards_up_while_dealing
    rules["runs_turn_over"] = game.building.goes_both_ways
    rules["bare_top"] = NOWHERE
    rules["bare_top"][: game.piles] = [FLOOR] * game.columns + [CELL] * game.cells
    to_columns = SUIT_COUNT * game.ranks - game.dealt_cells
    places = [(turn % game.columns, turn // game.columns) for turn in range(to_columns)]
    places += [(game.columns + cell, 0) for cell in range(game.dealt_cells)]
    rules["dealt_size"] = np.bincount([pile for pile, _ in places], minlength=LANES)
    rules["next_dealt"] = rules["dealt_size"] * game.columns + np.arange(LANES)
    rules["dealt_spot"][: len(places)] = [pile << 16 | depth << 24 for pile, depth in places]
    rules["dealt_in_rows"] = not (game.dealt_cells or game.cards_up_while_dealing)
    for action in range(game.action_count):
        rules["source"][action], rules["target"][action] = game.split(action)
    for action in range(game.concede):
        rules["action"][game.split(action)] = action
    rules["concede"] = game.concede
    return book


def _safety_conditions(card: int, children: list[set[int]]) -> tuple[int, int]:
    """When sending `card` up can cost nothing.

    In a column a card is of use only as a place for its children. One of its own suit never needs it: that
    child is up already, or can follow it up. The others do not need it if they are up (the first
    condition), or if they, their children and so on can each go up instead of being built (the second).

    Cells and the rule for empty columns change nothing: with the card gone, each pile only has more room.
    """
    strangers = {child for child in children[card] if suit(child) != suit(card)}
    descendants, generation = set[int](), strangers
    while generation:
        descendants |= generation
        generation = {child for parent in generation for child in children[parent]} - descendants
    return _card_set(strangers), _card_set(other - 1 for other in descendants if rank(other))


def _card_set(cards: Iterable[int]) -> int:
    return sum(1 << card for card in cards)
