"""Builds a trainer's config from keywords, `NAME=VALUE` texts and, to resume, the stored one."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fortress_agents.training import imitation, ppo
from fortress_agents.training.folder import stored_run
from fortress_agents.training.run import Run
from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game

_TRAINERS: dict[str, Any] = {
    "ppo": (ppo.PpoConfig, ppo.train),
    "imitation": (imitation.ImitationConfig, imitation.train),
}


def train(
    trainer: str,
    folder: Path | str,
    *,
    resume: bool = False,
    overwrite: bool = False,
    texts: Sequence[str] = (),
    **settings: Any,
) -> Run:
    config_type, run = _find_trainer(trainer)
    settings |= dict(map(_read_setting, texts))
    if resume:
        settings = stored_run(Path(folder), trainer)["config"] | settings
    settings = default_config(trainer, settings.get("game", "fortress")) | settings
    return run(config_type(**settings), Path(folder), resume, overwrite)


def default_config(trainer: str, game: Game | str) -> dict[str, Any]:
    game = get_game(game)
    changes = imitation.defaults_for(game) if trainer == "imitation" else {}
    return asdict(_find_trainer(trainer)[0](game=game, **changes))


def _find_trainer(name: str) -> Any:
    if name not in _TRAINERS:
        raise FortressError(f"unknown trainer {name!r:.40}: choose from {', '.join(_TRAINERS)}")
    return _TRAINERS[name]


def _read_setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise FortressError(f"--set takes NAME=VALUE, not {text!r:.40}")
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError):
        return name, value
