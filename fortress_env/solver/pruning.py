"""Every rule by which the search drops a move, each with its reason and its off switch.

They are dominance rules: whatever a dropped move leads to, some line that is kept gets as many cards up.
The last, `is_gridlocked`, keeps only the wins.
The tests compare each, alone and with the others, against the search that has none.
"""

from fortress_env.engine.jit import inline
from fortress_env.engine.primitives import bit_count, byte, lowest_bit, signed
from fortress_env.engine.records import ALL_CARDS, CELL, FLOOR, Rules
from fortress_env.engine.rules import distinct_targets, empty_cells, safe_source, wanted_after
from fortress_env.engine.runs import spare_columns
from fortress_env.engine.vectors import lanes_in
from fortress_env.games import Game
from fortress_env.solver.abstraction import surely_safe_source
from fortress_env.solver.structures import Node, Search, Stage

SWITCHES = 1, 2, 4, 8, 16, 32
SAFE_CARDS, ALIKE_SPACES, SECOND_MOVES, EARLY_SLIDES, EARLY_PARKING, LOOSE_CELLS = SWITCHES


def sound_switches(game: Game) -> int:
    """The rules that hold in a game. No reason below depends on any other field."""
    switches = SAFE_CARDS | ALIKE_SPACES | SECOND_MOVES
    if game.building.goes_both_ways:  # only then can a run's cards slide back the way they came
        return switches | EARLY_SLIDES
    if not game.building.has_alike_cards:  # each card has one parent, and is its only child
        return switches | EARLY_PARKING | LOOSE_CELLS
    return switches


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
def is_early_slide(rules: Rules, stage: Stage, node: Node, source: int) -> bool:
    """Whether moving only the top card of a run onto another can be put off.

    The two runs form one stretch of a suit, whose cards can slide to and fro between the two piles. The
    rest of the tableau can tell how they are shared out only when one of them takes an empty column or
    cell, or when the run's base is bare and meets its other neighbour. Until either is possible, sliding
    changes nothing that a later slide, or carrying the whole run, would not.
    """
    top, base = signed(node.top[source]), signed(node.base[source])
    is_on = ((stage.pruning & EARLY_SLIDES) != 0) & stage.carries  # the reason needs whole runs to be tried
    neighbour_in_run = base + 1 if top > base else max(base - 1, 0)
    witnesses = (rules.onto[base] & ~(1 << neighbour_in_run)) | (1 << FLOOR) | (1 << CELL)
    return is_on & (top != base) & (lanes_in(node.top, witnesses) == 0)


@inline
def is_early_parking(rules: Rules, stage: Stage, node: Node, source: int) -> bool:
    """Whether taking the top card of a run off to a cell can be put off, where building is down in suit.

    The card under it can take no other card, and cannot go up first, so it is worth uncovering only in order
    to move it too. With no spare column, that means that the whole run leaves at once: either it is carried,
    which is tried anyway, or all of it goes to the cells.
    """
    if not (stage.pruning & EARLY_PARKING and stage.carries) or spare_columns(rules, node):
        return False
    length = signed(node.base[source]) - signed(node.top[source]) + 1
    return length > max(bit_count(empty_cells(node)), 1)


@inline
def urgent_sources(rules: Rules, stage: Stage, node: Node) -> int:
    """The only piles worth moving from, where building is down in suit.

    A card in a cell loses nothing by going on its parent: it can go up or to a column from there, and back
    to the cell when the parent is about to move. So it does that now, unless the parent moves now.
    """
    if not stage.pruning & LOOSE_CELLS or spare_columns(rules, node):
        return -1
    cells = lanes_in(node.top, ALL_CARDS) & ~rules.column_set
    while cells:
        cell = lowest_bit(cells)
        cells &= cells - 1
        parent = lanes_in(node.top, rules.onto[node.top[cell]] & ALL_CARDS) & rules.column_set
        if parent:
            return parent | (1 << cell)
    return -1


@inline
def is_gridlocked(rules: Rules, stage: Stage, node: Node) -> bool:
    """Whether no pile is empty and none can ever be, so that nothing from here on is a win.

    It pretends that a card, once uncovered, stays so for good. That allows every real move, and more.
    """
    if not stage.wins_only or lanes_in(node.top, (1 << FLOOR) | (1 << CELL)):
        return False
    showing = fitting = moved = 0
    for pile in range(byte(rules.piles)):
        showing |= 1 << signed(node.top[pile])
        fitting |= rules.takes[node.top[pile]]
    up = node.home
    while True:
        rising = showing & wanted_after(up)
        moving = showing & (fitting | rising) & ~moved
        if not moving | rising:
            return True
        up, moved = up | rising, moved | moving
        while moving:
            below = node.under[byte(lowest_bit(moving))]
            if below >= FLOOR:
                return False
            moving &= moving - 1
            showing |= 1 << signed(below)
            fitting |= rules.takes[below]
