"""Starts episodes from a chosen set of deals or positions, each drawn by its slot's own stream."""

import numpy as np

from fortress_env.engine.dealing import DECKS_AT_ONCE, STREAM_STRIDE, lay_out, new_decks, shuffle, stream_bits
from fortress_env.engine.jit import inline, kernel
from fortress_env.engine.loops import DEAL_NEXT, KEEP
from fortress_env.engine.primitives import signed, stack_record
from fortress_env.engine.records import new_move_list, record
from fortress_env.engine.step import begin
from fortress_env.engine.tableau import load

_TILE = 1024
_new_queue = stack_record(record([("rows", np.int64, (_TILE,))]))


@inline
def _draw(stream: np.uint64, count: int, bounds: np.ndarray) -> int:
    """An index below `count`: evenly, or with `bounds` the first whose bound is above a fraction."""
    bits = stream_bits(stream)
    if len(bounds) == 0:
        return signed(bits % np.uint64(count))
    fraction, first, size = signed(bits >> np.uint64(11)) * 2.0**-53, 0, count
    while size > 1:
        half = size // 2
        first += half * (bounds[first + half - 1] <= fraction)
        size -= half
    return first


@kernel
def draw_indices(streams: np.ndarray, count: int, bounds: np.ndarray, indices: np.ndarray) -> None:
    for row in range(len(streams)):
        indices[row] = _draw(streams[row], count, bounds)


@kernel
def start_drawn(
    config: np.ndarray,
    slots: np.ndarray,
    histories: np.ndarray,
    actions: np.ndarray,
    span: np.ndarray,
    bounds: np.ndarray,
    numbers: np.ndarray,
    compacts: np.ndarray,
) -> None:
    """Start each slot whose action is `DEAL_NEXT`, and make that action `KEEP`.

    `span` is a count, a first deal and a step. The deals are `numbers` if there are any, and else those
    of that range. They are laid out from `compacts` if there are any, and else shuffled.
    """
    settings, queue, decks = config[0], _new_queue(), new_decks()
    for tile in range(0, len(slots), _TILE):
        count = 0
        for row in range(tile, min(tile + _TILE, len(slots))):  # with no branch for a predictor to miss
            queue.rows[count] = row
            count += actions[row] == DEAL_NEXT
        for first in range(0, count, DECKS_AT_ONCE):
            size = min(DECKS_AT_ONCE, count - first)
            for deck in range(size):
                slot = slots[queue.rows[first + deck]]
                index = _draw(slot.stream, span[0], bounds)
                slot.deal = decks.numbers[deck] = (
                    numbers[index] if len(numbers) else span[1] + span[2] * index
                )
                if len(compacts):
                    load(settings.rules, slot, compacts[index])
            if not len(compacts):
                shuffle(settings.rules, decks, size)
            for deck in range(size):
                row = queue.rows[first + deck]
                if not len(compacts):
                    lay_out(settings.rules, slots[row], decks, deck)
                slots[row].stream += STREAM_STRIDE
                begin(settings, slots[row], histories[row], new_move_list())
                actions[row] = KEEP
