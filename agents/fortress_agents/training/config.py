"""What every training run is told."""

import math
from dataclasses import dataclass

from fortress_agents.network import Shape
from fortress_env.checks import check_count, check_seed
from fortress_env.errors import FortressError
from fortress_env.games import get_game

DEFAULT_MINUTES = 10.0


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    game: str = "fortress"
    seed: int = 0
    # The run ends at whichever budget it reaches first; with neither, after `DEFAULT_MINUTES`. The learning
    # rate follows the budget, so only a run without `minutes` repeats bit for bit.
    minutes: float | None = None
    steps: int | None = None  # choices made in training games
    device: str = "cpu"
    threads: int = 1  # the network is too small to gain much from more
    init: str | None = None  # a run's folder to start from, or "policy" for the shipped network
    transfer: bool = False  # `init` may be of another game that builds down
    width: int = Shape.width  # these three are ignored with `init`
    hidden: int = Shape.hidden
    layers: int = Shape.layers
    learning_rate: float = 3e-3  # at its peak; it falls to zero at the end
    weight_decay: float = 0.05
    validation_deals: int = 200  # all winnable
    checkpoint_seconds: float = 60.0  # each checkpoint comes with a validation

    def __post_init__(self) -> None:
        get_game(self.game)
        check_seed(self.seed)
        for name, value in vars(self).items():
            if name == "seed" or value is None or isinstance(value, (str, bool)):
                continue
            if not math.isfinite(value) or value < 0 or (name == "minutes" and value == 0):
                raise FortressError(f"{name} must be a positive number, not {value}")
            if isinstance(value, int) and name not in ("minutes", "replayed"):
                check_count(name, value, 2**50 if name == "steps" else 2**20)
