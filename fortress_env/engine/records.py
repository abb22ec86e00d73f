"""The records that kernels work on.

A *card set* is an int64 with bit `card` set for each member; a *pile set* is the same for piles.
Each record below starts with the fields of the one before, so one function serves them all:

    POSITION   under, top, home       what the rules need; the solver's nodes extend this
    TABLEAU    + size, place          where each card lies, for observations
    SLOT       + the episode          one environment
"""

from typing import Any

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT, SUIT_COUNT
from fortress_env.engine.primitives import LANES, PAIRED_LANES, stack_record

MAX_PILES = PAIRED_LANES
MAX_ACTIONS = MAX_PILES * MAX_PILES + 1
FOUNDATION = MAX_PILES  # the pile number of a card that has gone up

# Codes that stand where a card might, in `under` and `top`.
FLOOR = CARD_COUNT  # the bottom of a column
CELL = FLOOR + 1  # the bottom of a cell
NOWHERE = CELL + 1  # under a card that has gone up; the top of a pile that the game lacks
CODES = 64

ALL_CARDS = (1 << CARD_COUNT) - 1
ACES = sum(1 << RANK_COUNT * suit for suit in range(SUIT_COUNT))
COMPACT_SIZE = 2 * CARD_COUNT

# The most single-card moves in one assisted action: a 13-card run through spare piles, then the deck up.
MAX_SPELLED = 255
# How many positions `mask_repeats` remembers: more than an episode's step limit.
HISTORY = 512

# For annotations: one element of an array of the record of that name, which Numba passes as a bare pointer.
type Rules = Any
type Settings = Any
type Position = Any
type Tableau = Any
type Slot = Any
type MoveList = Any


def record(fields: list[Any]) -> np.dtype:
    return np.dtype(fields, align=True)


RULES = record(
    [
        ("onto", np.int64, (CODES,)),  # card -> the cards and floors that it may go on
        ("takes", np.int64, (CODES,)),  # the same the other way round: top -> the cards that may go on it
        ("safe_after", np.int64, (CODES, 2)),  # card -> two card sets; either one being up makes it safe
        ("alike", np.int64, (CODES,)),  # card -> the cards of its kind
        ("columns", np.int64),
        ("piles", np.int64),
        ("column_set", np.int64),
        ("parking", np.int64),  # the columns that take any card while they are empty
        ("up_before_dealing", np.int64),  # a card set
        ("up_while_dealing", np.bool_),
        ("dealt_in_rows", np.bool_),  # every card goes to a column
        ("runs_turn_over", np.bool_),  # building goes both ways, so a run moves card by card
        ("bare_top", np.uint8, (LANES,)),
        ("next_dealt", np.uint8, (LANES,)),  # column -> its next turn, if dealing in rows went on
        # Turn -> the bytes 0, 0, pile and depth, if no card goes up meanwhile.
        ("dealt_spot", np.uint32, (CARD_COUNT,)),
        ("dealt_size", np.uint8, (LANES,)),
        ("kind", np.uint8, (CODES,)),  # card -> the first card that builds exactly as it does
        ("source", np.uint8, (MAX_ACTIONS,)),  # action -> pile
        ("target", np.uint8, (MAX_ACTIONS,)),
        ("action", np.uint8, (MAX_PILES, LANES)),  # source, target -> action
        ("concede", np.uint8),  # the last action
    ]
)


def position_fields(tag: str) -> list[Any]:
    return [
        ("under", np.uint8, (CARD_COUNT,)),  # card -> what it lies on
        ("top", np.uint8, (LANES,)),  # pile -> its top card, or its floor
        (tag, np.uint8),  # padding, named so that Numba does not take one record for a subtype of another
        ("home", np.int64),  # the card set on the foundations
    ]


_PLACE_FIELDS = [
    ("size", np.uint8, (LANES,)),
    ("place", np.uint8, (CARD_COUNT, 2)),  # card -> (pile, cards below it): the compact observation
]
POSITION = record(position_fields("position"))
TABLEAU = record(position_fields("tableau") + _PLACE_FIELDS)
SLOT = record(
    [
        *position_fields("slot"),
        *_PLACE_FIELDS,
        ("legal", np.uint16, (LANES,)),  # source -> pile set; the row after the last pile is conceding
        ("deal", np.int64),
        ("stream", np.uint64),
        ("steps", np.int64),
        ("remembered", np.int64),  # positions in the history
        ("last_action", np.int16),
        ("stale", np.bool_),  # `legal` is yet to be worked out
        ("illegal", np.bool_),
        ("terminated", np.bool_),
        ("truncated", np.bool_),
        ("has_stream", np.bool_),  # false for one that was never part of an environment
    ]
)

ILLEGAL_IGNORED, ILLEGAL_ENDS, ILLEGAL_RAISES = range(3)
SETTINGS = record(
    [
        ("rules", RULES),
        ("step_limit", np.int64),
        ("most_visits", np.int64),  # to a position, before `mask_repeats` masks the way there
        ("card_reward", np.float64),
        ("win_reward", np.float64),
        ("on_illegal", np.uint8),
        ("planes", np.bool_),
        ("concede_always", np.bool_),
        ("carry_runs", np.bool_),
        ("auto_foundation", np.bool_),
        ("mask_repeats", np.bool_),
        ("mask_equivalent", np.bool_),
        ("assisted", np.bool_),  # any of the four above
    ]
)

MOVE_LIST = record([("count", np.int64), ("actions", np.uint8, (MAX_SPELLED,))])

new_rows = stack_record(record([("legal", np.uint16, (LANES,))]))
new_position = stack_record(POSITION)
new_tableau = stack_record(TABLEAU)
new_move_list = stack_record(MOVE_LIST)
