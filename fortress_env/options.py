"""The options of an environment, the same for one and for a batch."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from gymnasium import spaces

from fortress_env.cards import CARD_COUNT
from fortress_env.checks import check_count
from fortress_env.engine.records import COMPACT_SIZE, HISTORY, SETTINGS
from fortress_env.engine.rulebook import rulebook
from fortress_env.errors import FortressError, UnknownOptionError
from fortress_env.games import Game
from fortress_env.position import PLANES_SHAPE

ASSISTS = ("carry_runs", "auto_foundation", "mask_repeats", "mask_equivalent")
ALL_ASSISTS: dict[str, Any] = dict.fromkeys(ASSISTS, True)

_CHOICES = {
    "observation": ("planes", "compact"),
    "reward": ("cards", "win"),
    "on_illegal": ("ignore", "end", "raise"),  # in the order of the engine's codes
    "concede": ("stuck", "always"),
}


def _check_choice(name: str, value: Any) -> None:
    choices = _CHOICES.get(name, (False, True))
    if not isinstance(value, (str, bool, np.bool_)) or value not in choices:
        raise FortressError(f"{name} is one of {', '.join(map(repr, choices))}, not {value!r:.60}")


def observation_shape(kind: str) -> tuple[int, ...]:
    _check_choice("observation", kind)
    return PLANES_SHAPE if kind == "planes" else (COMPACT_SIZE,)


@dataclass(frozen=True)
class Options:
    observation: str = "planes"
    reward: str = "cards"
    on_illegal: str = "ignore"
    concede: str = "stuck"
    winnable_only: bool = False
    carry_runs: bool = False
    auto_foundation: bool = False
    mask_repeats: bool = False
    mask_equivalent: bool = False
    most_visits: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "most_visits", check_count("most_visits", self.most_visits, HISTORY))
        for name, value in vars(self).items():
            if name != "most_visits":
                _check_choice(name, value)

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> Options:
        names = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in names:
                raise UnknownOptionError(
                    f"unexpected keyword argument {name!r}: the options are {', '.join(names)}"
                )
        return cls(**keywords)

    def observation_space(self) -> spaces.Space[np.ndarray]:
        if self.observation == "planes":
            return spaces.MultiBinary(PLANES_SHAPE)
        return spaces.Box(0, CARD_COUNT - 1, (COMPACT_SIZE,), np.int8)

    @staticmethod
    def action_space(game: Game) -> spaces.Discrete:
        """It names its game, for policies that are handed nothing but the spaces."""
        space = spaces.Discrete(game.action_count)
        space.game = game.name  # type: ignore[attr-defined]
        return space

    def config(self, game: Game, step_limit: int | None) -> np.ndarray:
        """A one-element array of `SETTINGS` for the kernels."""
        config = np.zeros(1, SETTINGS)
        config["rules"] = rulebook(game)
        config["step_limit"] = min(step_limit or 2**62, 2**62)
        config["most_visits"] = self.most_visits
        config["card_reward"] = (self.reward == "cards") / CARD_COUNT
        config["win_reward"] = self.reward == "win"
        config["on_illegal"] = _CHOICES["on_illegal"].index(self.on_illegal)
        config["planes"] = self.observation == "planes"
        config["concede_always"] = self.concede == "always"
        for name in ASSISTS:
            config[name] = getattr(self, name)
            config["assisted"] |= config[name]
        return config
