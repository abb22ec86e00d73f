"""The children that `States.expand` makes a second, observations included, beside a batch's steps."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fortress_env.options import ALL_ASSISTS
from fortress_env.states import States
from fortress_experiments.benchmarks.environments import batch_trial
from fortress_experiments.benchmarks.rows import Row
from fortress_experiments.benchmarks.timing import FIRST_DEAL, Setup, Trial, rates

_ROWS = (1, 256, 65_536)
_OPTIONS: dict[str, dict[str, Any]] = {
    "compact": {"observation": "compact"},
    "planes": {},
    "compact, all assists": {"observation": "compact", **ALL_ASSISTS},
}


def expansions(setup: Setup) -> Iterator[Row]:
    for name, options in _OPTIONS.items():
        sizes = [rows if rows <= 256 else setup.scaled(rows) for rows in _ROWS]
        peer, *ours = rates(
            batch_trial(setup, setup.game, **options), *(_trial(setup, rows, options) for rows in sizes)
        )
        for rows, rate in zip(sizes, ours, strict=True):
            yield Row(f"expand {rows:,}, {name}", rate, "children/s", "batch of 1,024", peer)


def _trial(setup: Setup, rows: int, options: dict[str, Any]) -> Trial:
    calls = min(1 + 50_000 // rows, setup.scaled(2000))
    openings = States.of(range(FIRST_DEAL, FIRST_DEAL + calls * rows), setup.game, **options)
    parts = [openings[indices] for indices in np.arange(calls * rows).reshape(calls, rows)]

    def expand_all() -> int:
        return sum(len(part.expand()[2].observations) for part in parts)

    return Trial(expand_all(), expand_all)
