"""Writes observations and masks."""

import numpy as np

from fortress_env.cards import CARD_COUNT, RANK_COUNT
from fortress_env.engine.jit import inline, kernel
from fortress_env.engine.primitives import LANES, copy_bytes, signed, stack_record
from fortress_env.engine.records import CODES, COMPACT_SIZE, FOUNDATION, Slot, Tableau, record
from fortress_env.engine.vectors import spread_square

# A card's row of the planes: its pile one-hot, then the number of cards on it, as a one-hot remainder
# by 16 and a tally of the full sixteens (which only the longest columns reach).
PILE_PLANES = FOUNDATION + 1
COVER_PLANES = 16
PLANE_COUNT = PILE_PLANES + COVER_PLANES + (CARD_COUNT - 1) // COVER_PLANES


def _plane_rows() -> np.ndarray:
    rows = np.zeros((PILE_PLANES, CODES, PLANE_COUNT), np.int8)
    for pile in range(PILE_PLANES):
        rows[pile, :, pile] = 1
    for cover in range(CARD_COUNT):
        sixteens, remainder = divmod(cover, COVER_PLANES)
        rows[:FOUNDATION, cover, PILE_PLANES + remainder] = 1
        rows[:FOUNDATION, cover, PILE_PLANES + COVER_PLANES :][:, :sixteens] = 1
    return rows


_PLANE_ROWS = _plane_rows()
_new_sizes = stack_record(record([("of", np.int64, (LANES,))]))


@inline
def write_observation(tableau: Tableau, planes: bool, out: np.ndarray, row: int) -> None:
    if not planes:
        copy_bytes(out, row * COMPACT_SIZE, tableau.place, 0, COMPACT_SIZE)
        return
    for card in range(CARD_COUNT):
        pile = signed(tableau.place[card, 0])
        # A foundation's rows are all alike, so its meaningless count only has to stay in range.
        cover = (tableau.size[pile] - 1 - tableau.place[card, 1]) & (CODES - 1)
        pattern = (pile * CODES + cover) * PLANE_COUNT
        copy_bytes(out, (row * CARD_COUNT + card) * PLANE_COUNT, _PLANE_ROWS, pattern, PLANE_COUNT)


@inline
def write_mask(piles: int, slot: Slot, out: np.ndarray, row: int) -> None:
    spread_square(out, row * (piles * piles + 1), slot.legal, piles)


@kernel
def write_observations(slots: np.ndarray, planes: bool, out: np.ndarray) -> None:
    for row in range(len(slots)):
        write_observation(slots[row], planes, out, row)


@kernel
def write_masks(slots: np.ndarray, piles: int, out: np.ndarray) -> None:
    for row in range(len(slots)):
        write_mask(piles, slots[row], out, row)


@kernel
def planes_to_compact(planes: np.ndarray, compacts: np.ndarray) -> None:
    """Decode planes. A row that no position has gets pile -1, which `first_invalid` refuses."""
    for row in range(len(planes)):
        for card in range(CARD_COUNT):
            pile = cover = 0
            for plane in range(PILE_PLANES):
                pile += plane * planes[row, card, plane]
            for plane in range(PILE_PLANES, PLANE_COUNT):
                cover += min(plane - PILE_PLANES, COVER_PLANES) * planes[row, card, plane]
            wrong = not (0 <= pile <= FOUNDATION and 0 <= cover < CARD_COUNT)
            if not wrong:
                for plane in range(PLANE_COUNT):
                    wrong |= planes[row, card, plane] != _PLANE_ROWS[pile, cover, plane]
            compacts[row, 2 * card] = -1 if wrong else pile
            compacts[row, 2 * card + 1] = cover
        _covers_to_depths(compacts[row])


@inline
def _covers_to_depths(compact: np.ndarray) -> None:
    sizes = _new_sizes()
    for pile in range(LANES):
        sizes.of[pile] = 0
    for card in range(CARD_COUNT):
        sizes.of[compact[2 * card] & (LANES - 1)] += 1
    for card in range(CARD_COUNT):
        pile = compact[2 * card] & (LANES - 1)
        depth = sizes.of[pile] - 1 - compact[2 * card + 1]
        compact[2 * card + 1] = card % RANK_COUNT if pile == FOUNDATION else depth
