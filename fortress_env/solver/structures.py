"""The solver's records."""

from typing import Any

import numpy as np

from fortress_env.engine.records import CODES, MAX_PILES, RULES, position_fields, record

UNWINNABLE, WINNABLE, UNKNOWN = range(3)

# For annotations: one element of an array of the record of that name.
type Node = Any
type Entry = Any
type Weights = Any
type Stage = Any
type Supports = Any
type Frontier = Any
type Search = Any
type Result = Any

_MOVE_FIELDS = [
    ("parent", np.int32),
    ("source", np.uint8),
    ("target", np.uint8),
    ("card", np.uint8),  # the deepest card that moves
    ("count", np.uint8),
]

# Each pile is a *run* of built cards from `base` to `top`, on a *support*: a floor, or a card that has not
# moved since the search began. So whatever lies below a run is known from the start. 128 bytes.
NODE = record(
    [
        *position_fields("node"),
        ("base", np.uint8, (MAX_PILES,)),
        ("support", np.uint8, (MAX_PILES,)),  # NOWHERE for an empty pile
        ("key", np.int64),
        *_MOVE_FIELDS,
        ("builds", np.int64),  # single moves so far, those to the foundations apart
    ]
)

# A move that waits its turn. Its position is made only when it leaves the frontier, as most never do.
ENTRY = record([("next", np.int32), *_MOVE_FIELDS])

WEIGHT_NAMES = (
    "card",  # each card in a column
    "column",  # a column in use
    "column_rank",  # for each rank of the card at its foot
    "cell",  # a cell in use
    "cell_rank",
    "run",  # a run on a card that it is not built on
    "run_rank",
    "run_height",  # for each card under such a run
    "run_on_own_suit",  # such a run above a lower card of its suit
    "run_on_lower",  # ... above a lower card of any suit
    "run_on_parent",  # ... above a card that its base could go on
    "cover",  # each card of such a run
    "cover_lower",  # ... that lies above a lower card
    "cover_low_cards",  # ... by how many low cards lie below
    "cover_lowest",  # ... by how low the lowest of them is
    "rising",  # a run whose highest card is on top
    "no_space",  # no empty column or cell
    "one_space",
    "two_spaces",
    "dig",  # a move off a pile that holds a card which could go up
    "bury",  # a move onto one
    "reveal",  # a move that uncovers one
    "follow",  # a move off the pile that the last move left
    "split",  # a move of part of a run
    "early_up",  # a move to a foundation that may be regretted
    "build",  # each single move made
)
WEIGHTS = record([(name, np.int64) for name in WEIGHT_NAMES])

STAGE = record(
    [
        ("weights", WEIGHTS),
        ("limit", np.int64),  # positions
        ("concrete", np.int64),  # the cards that an abstract search still tells apart: all up to some rank
        ("carries", np.bool_),  # also move several cards at once
        ("abstract", np.bool_),  # shortcut: take built cards of one kind for each other
        ("relaxed", np.bool_),  # makes an abstract search complete; see `abstraction`
        ("wins_only", np.bool_),  # drops positions that are seen to be lost, so it may miss the most cards
        ("pruning", np.uint8),  # the switches of `pruning.py` that are on
    ]
)

PRIORITIES = 64 * 64

SUPPORTS = record(
    [
        *((name, np.int64, (CODES,)) for name in ("cards", "run_cost", "card_cost", "rank_cost")),
        *((name, np.uint8, (CODES,)) for name in ("lowest", "height", "low_cards", "run_base")),
    ]
)

FRONTIER = record(
    [
        ("heads", np.int32, (PRIORITIES,)),
        ("filled", np.int64, (64,)),  # a bit for each priority that has entries
        ("filled_words", np.int64),
        ("used", np.int64),
        ("free", np.int64),
    ]
)

# All that a search needs in order to pause and go on.
SEARCH = record(
    [
        ("rules", RULES),
        ("supports", SUPPORTS),
        ("frontier", FRONTIER),
        ("pile_costs", np.int64, (MAX_PILES,)),
        ("last_costed", NODE),
        ("root_cost", np.int64),
        ("seen_mask", np.int64),
        ("node_count", np.int64),
        ("best", np.int64),  # the node with the most cards up
        ("best_cards", np.int64),
    ]
)

# The progress of a batch.
JOB = record(
    [
        ("row", np.int64),
        ("stage", np.int64),
        ("searching", np.bool_),
        ("out_of_time", np.bool_),  # set from outside, to give up on the row
        ("budget", np.int64),  # positions for each row, over all stages
        ("lines_from_cards", np.int64),  # stop, so that the line can be read, once this many cards are up
    ]
)

RESULT = record(
    [
        ("positions", np.int64),
        ("builds", np.int32),  # on the best line
        ("delay", np.int32),  # its moves before the first that sends a card up or lifts an unbuilt one
        ("verdict", np.int8),
        ("cards", np.int8),
    ]
)
