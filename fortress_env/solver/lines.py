"""Reads the best line out of a finished search, as single-card actions, and shortens it."""

import numpy as np

from fortress_env.engine.jit import inline, kernel, subroutine
from fortress_env.engine.primitives import copy_record, signed
from fortress_env.engine.records import MAX_SPELLED, Position, Rules, new_move_list, new_position, new_tableau
from fortress_env.engine.rules import holds, is_move, move, safe_source
from fortress_env.engine.runs import append_move, spell_carry
from fortress_env.engine.tableau import load

_DROPPED = 255


@kernel
def read_line(searches: np.ndarray, nodes: np.ndarray, compact: np.ndarray, line: np.ndarray) -> int:
    """Write the way to the best node of a pruned search. Returns its length, or -1 if it does not fit."""
    search, start, position, moves = searches[0], new_tableau(), new_position(), new_move_list()
    rules = search.rules
    load(rules, start, compact)
    copy_record(position, start)
    index, length = _reverse_parents(nodes, search.best), 0
    while index >= 0:
        if length + MAX_SPELLED > len(line):
            return -1
        node = nodes[index]
        moves.count = 0
        spell_carry(rules, position, signed(node.source), signed(node.target), signed(node.count), moves)
        for step in range(moves.count):
            move(position, rules.source[moves.actions[step]], rules.target[moves.actions[step]])
        while position.home != node.home:
            source = safe_source(rules, position)
            move(position, source, source)
            append_move(rules, moves, source, source)
        for step in range(moves.count):
            line[length + step] = moves.actions[step]
        index, length = node.parent, length + moves.count
    return _shorten(rules, start, line, length)


@inline
def _reverse_parents(nodes: np.ndarray, last: int) -> int:
    """Make each node on the way to `last` point to the next one. Returns the root."""
    following, index = -1, last
    while index >= 0:
        parent = signed(nodes[index].parent)
        nodes[index].parent = following
        following, index = index, parent
    return following


@subroutine
def _shorten(rules: Rules, start: Position, line: np.ndarray, length: int) -> int:
    """Join two moves of a card into one, or none, wherever the moves between them allow it."""
    position = new_position()
    while True:
        copy_record(position, start)
        kept = 0
        for first in range(length):
            if line[first] != _DROPPED:
                _join_with_next(rules, position, line, first, length)
            if line[first] != _DROPPED:
                move(position, rules.source[line[first]], rules.target[line[first]])
                line[kept] = line[first]
                kept += 1
        if kept == length:
            return length
        length = kept


@inline
def _join_with_next(rules: Rules, position: Position, line: np.ndarray, first: int, length: int) -> None:
    origin, stop = signed(rules.source[line[first]]), signed(rules.target[line[first]])
    if origin == stop:
        return
    touched = 0
    for second in range(first + 1, length):
        if line[second] == _DROPPED:
            continue
        source, target = signed(rules.source[line[second]]), signed(rules.target[line[second]])
        if source == stop:
            end = origin if target == stop else target
            is_clear = target == stop or not holds(touched, target)
            if target == origin:
                if not holds(touched, origin):
                    line[first] = line[second] = _DROPPED
            elif not holds(touched, origin):  # the card can wait where it is
                line[first], line[second] = _DROPPED, rules.action[origin, end]
            elif is_clear and is_move(rules, position, origin, end):  # the card can go there at once
                line[first], line[second] = rules.action[origin, end], _DROPPED
            return
        if target == stop:
            return
        touched |= (1 << source) | (1 << target)
