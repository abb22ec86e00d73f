"""Every rule by which the search drops a move, each with its reason and its off switch.

They are dominance rules: whatever a dropped move leads to, some line that is kept gets as many cards up.
The tests compare each, alone and with the others, against the search that has none.
"""

from fortress_env.engine.jit import inline
from fortress_env.engine.primitives import lanes_in, signed
from fortress_env.engine.records import CELL, FLOOR, Rules
from fortress_env.engine.rules import distinct_targets, safe_source
from fortress_env.games import Game
from fortress_env.solver.abstraction import surely_safe_source
from fortress_env.solver.structures import Node, Search, Stage

SAFE_CARDS, ALIKE_SPACES, SECOND_MOVES, EARLY_SPLITS = 1, 2, 4, 8
SWITCHES = (SAFE_CARDS, ALIKE_SPACES, SECOND_MOVES, EARLY_SPLITS)


def sound_switches(game: Game) -> int:
    """The rules that hold in a game."""
    # Only a run that turns over can be put together again by sliding its cards back.
    splits = EARLY_SPLITS if game.building.goes_both_ways else 0
    return SAFE_CARDS | ALIKE_SPACES | SECOND_MOVES | splits


@inline
def forced_source(search: Search, stage: Stage, node: Node) -> int:
    """A pile whose top card goes up at once, with no other move tried, or -1.

    Any line that keeps a safe card down works as well without it; `rulebook` says which cards are safe.
    """
    if not stage.pruning & SAFE_CARDS:
        return -1
    if stage.relaxed:
        return surely_safe_source(search, node, stage.concrete)
    return safe_source(search.rules, node)


@inline
def useful_targets(stage: Stage, node: Node, card: int, piles: int) -> int:
    """Empty columns are all alike, and so are empty cells: one stands for all, and none for its like."""
    return distinct_targets(node, card, piles) if stage.pruning & ALIKE_SPACES else piles


@inline
def is_second_move(stage: Stage, card: int, just_moved: int) -> bool:
    """Wherever a card that has just moved could go now, it could have gone in one move from the parent."""
    return ((stage.pruning & SECOND_MOVES) != 0) & (card == just_moved)


@inline
def is_early_split(rules: Rules, stage: Stage, node: Node, source: int) -> bool:
    """Whether moving only the top card of a run onto another can be put off.

    The two runs form one stretch of a suit, whose cards can slide to and fro between the two piles. The
    rest of the tableau can tell how they are shared out only when one of them takes an empty column or
    cell, or when the run's base is bare and meets its other neighbour. Until either is possible, sliding
    changes nothing that a later slide, or carrying the whole run, would not.
    """
    top, base = signed(node.top[source]), signed(node.base[source])
    is_on = ((stage.pruning & EARLY_SPLITS) != 0) & stage.carries  # the reason needs whole runs to be tried
    neighbour_in_run = base + 1 if top > base else max(base - 1, 0)
    witnesses = (rules.onto[base] & ~(1 << neighbour_in_run)) | (1 << FLOOR) | (1 << CELL)
    return is_on & (top != base) & (lanes_in(node.top, witnesses) == 0)
