"""The seeds that one seed, or one of NumPy's generators, stands for."""

import hashlib
from typing import Any

import numpy as np

from fortress_env.checks import check_seed
from fortress_env.errors import FortressError
from fortress_env.starts import is_one_per_slot


def slot_seeds(seed: Any, count: int) -> list[int | None]:
    """A seed for each slot of a batch, from one seed or from a list in which `None` leaves a slot alone."""
    if not is_one_per_slot(seed):
        first = check_seed(seed)
        # Hashed, so that neighbouring seeds share no slot, and far above the seeds of people and trainers.
        others = 2**192 + int.from_bytes(hashlib.blake2b(hex(first).encode(), digest_size=16).digest())
        return [first, *range(others + 1, others + count)]
    if len(seed) != count:
        raise FortressError(f"seed is one number or a list of {count}, not a list of {len(seed)}")
    return [None if each is None else check_seed(each) for each in seed]


def draw_seed(generator: Any) -> int:
    if not isinstance(generator, np.random.Generator):
        raise FortressError(f"np_random is a numpy.random.Generator, not {generator!r:.60}")
    return int(generator.integers(2**63))
