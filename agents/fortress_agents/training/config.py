"""What every training run is told, and how settings are checked."""

import functools
import os
from dataclasses import fields
from typing import Annotated, Any, dataclass_transform

import numpy as np
from pydantic import ConfigDict, Field, ValidationError
from pydantic.dataclasses import dataclass

from fortress_agents.network import MOST_CAUTION, Shape
from fortress_agents.training.spread import read_games
from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game

DEFAULT_MINUTES = 10.0
MOST_AT_ONCE = 2**22  # games in play, or steps in a rollout

Count = Annotated[int, Field(ge=1, le=2**20)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Caution = Annotated[float, Field(ge=1, le=MOST_CAUTION)]
Layers = Annotated[int, Field(ge=1, le=1024)]
LearningRate = Annotated[float, Field(gt=0, le=1e9)]


@dataclass_transform(kw_only_default=True, frozen_default=True)
def checked_config[Config](cls: type[Config]) -> type[Config]:
    """A frozen dataclass whose constructor refuses a bad setting, by name, with a `FortressError`."""
    made: Any = dataclass(cls, frozen=True, kw_only=True, config=ConfigDict(strict=True, allow_inf_nan=False))
    validate, names = made.__init__, [field.name for field in fields(made)]

    @functools.wraps(validate)
    def construct(self: Config, /, **settings: Any) -> None:
        if unknown := [name for name in settings if name not in names]:
            raise FortressError(f"there is no setting {unknown[0]!r:.40}: choose from {', '.join(names)}")
        try:
            validate(self, **{name: _plain(value) for name, value in settings.items()})
        except ValidationError as error:
            raise FortressError(first_fault(error)) from None

    made.__init__ = construct
    return made


def _plain(value: Any) -> Any:
    """As `run.json` will hold it."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Game):
        return get_game(value).name
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    name = ".".join(map(str, fault["loc"]))
    if fault["type"] == "value_error":  # one of our own
        return str(fault["ctx"]["error"])
    if fault["type"] == "missing":
        return f"{name} is missing"
    return f"{name} {fault['msg'].removeprefix('Input ')}, not {fault['input']!r:.40}"


@checked_config
class RunConfig:
    game: str = "fortress"
    # Texts joined by "+", or "general": a run on these plays any game, and `game` only validates it.
    games: Annotated[str, Field(min_length=1, max_length=100_000)] | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    # The run ends at whichever budget it reaches first; with neither, after `DEFAULT_MINUTES`. The learning
    # rate follows the budget, so a run with `minutes` never repeats bit for bit.
    minutes: Positive | None = None
    steps: Annotated[int, Field(ge=1, le=2**50)] | None = None  # choices made in training games
    device: str = "cpu"
    threads: Annotated[int, Field(ge=1, le=1024)] = 1  # the network is too small to gain much from more
    # Threads that play and label beside the learner. With any, a run never repeats bit for bit.
    workers: Annotated[int, Field(ge=0, le=1024)] = 0
    init: Annotated[str, Field(min_length=1)] | None = None  # a run's folder to start from, or "policy"
    transfer: bool = False  # `init` may be of another game
    # These three are ignored with `init`. A layer norm leaves nothing of fewer than three numbers.
    width: Annotated[Count, Field(ge=3)] = Shape.width
    hidden: Count = Shape.hidden
    layers: Layers = Shape.layers
    caution: Caution | None = None  # of the network's play; by default it keeps its own
    learning_rate: LearningRate = 1.5e-3  # at its peak; it falls to zero at the end
    weight_decay: NonNegative = 0.05
    judged: Annotated[int, Field(ge=0, le=2**20)] = 0  # the solver's verdicts in each update, for the value
    chance_weight: NonNegative = 0.1  # of those verdicts' loss
    validation_deals: Count = 200  # all winnable
    checkpoint_seconds: NonNegative = 60.0  # each checkpoint comes with a validation

    def __post_init__(self) -> None:
        object.__setattr__(self, "game", get_game(self.game).name)  # one text for each game
        self.games_played()

    def games_played(self) -> tuple[Game, ...]:
        return read_games(self.games or self.game)
