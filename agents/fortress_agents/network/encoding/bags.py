"""Sets of rows, in the compressed form that `embedding_bag` reads."""

from typing import NamedTuple

import numpy as np

from fortress_env.engine.jit import fixed_types, kernel


class Bags(NamedTuple):
    """Bag `i` is `rows[offsets[i]:offsets[i + 1]]`. Both are int32."""

    rows: np.ndarray
    offsets: np.ndarray

    def transposed(self, row_count: int) -> Bags:
        """For each row, the bags that hold it."""
        bags, offsets = np.empty_like(self.rows), np.zeros(row_count + 2, np.int32)
        _transpose(self.rows, self.offsets, bags, offsets)
        return Bags(bags, offsets[:-1])


@kernel
def _sort_by_row(rows: np.ndarray, offsets: np.ndarray, bags: np.ndarray, starts: np.ndarray) -> None:
    """A counting sort. Each start is kept one place late, and filling its row moves it to the next."""
    for row in rows:
        starts[row + 2] += 1
    for row in range(2, len(starts)):
        starts[row] += starts[row - 1]
    for bag in range(len(offsets) - 1):
        for entry in range(offsets[bag], offsets[bag + 1]):
            bags[starts[rows[entry] + 1]] = bag
            starts[rows[entry] + 1] += 1


_transpose = fixed_types(_sort_by_row)
