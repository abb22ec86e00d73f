import numba
import numpy as np
import pytest

from fortress_env.engine import vectors
from fortress_env.engine.vectors import lanes_in, pair_lanes, spread_square


@pytest.mark.parametrize("most", [0, 16, 32], ids=["any processor", "up to SSSE3", "up to AVX2"])
def test_sets_of_lanes_are_the_same_on_every_processor(most, monkeypatch):
    shuffled_bytes = vectors._shuffled_bytes
    monkeypatch.setattr(vectors, "_shuffled_bytes", lambda context: min(shuffled_bytes(context), most))

    @numba.njit
    def both(codes, sets, keep, own, rows):
        return lanes_in(codes, own), pair_lanes(codes, sets, keep, own, rows)

    random = np.random.default_rng(0)
    for _ in range(50):
        codes, rows = random.integers(64, size=16, dtype=np.uint8), np.empty(16, np.uint16)
        sets = random.integers(-(2**63), 2**63, size=65)
        keep, own = int(random.integers(2**12)), int(sets[0])
        fits = (sets[codes[:12]] >> codes[:, None]) & 1
        owned = ((own >> codes.astype(np.int64)) & 1) << np.arange(16)
        assert both(codes, sets, keep, own, rows) == (owned.sum(), True)
        assert rows.tolist() == ((fits @ (1 << np.arange(12))) & keep | owned).tolist()


def test_a_mask_of_any_size_is_written_whole_and_no_further():
    spread = numba.njit(lambda out, rows, side: spread_square(out, 5, rows, side))
    rows = np.random.default_rng(0).integers(2**16, size=16, dtype=np.uint16)
    for side in range(1, 13):
        spread(out := np.full(200, 7, np.int8), rows, side)
        bits = ((rows[:, None] >> np.arange(side)) & 1).ravel()[: side * side + 1].tolist()
        assert out.tolist() == [7] * 5 + bits + [7] * (195 - len(bits))
