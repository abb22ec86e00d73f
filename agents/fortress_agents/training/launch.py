"""Builds a trainer's config from keywords, `NAME=VALUE` texts and, to resume, the stored one."""

import json
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from fortress_agents.network import checkpoints
from fortress_agents.training import imitation, ppo
from fortress_agents.training.run import Run
from fortress_env.errors import FortressError
from fortress_env.games import get_game

_TRAINERS: dict[str, Any] = {
    "ppo": (ppo.PpoConfig, ppo.train),
    "imitation": (imitation.ImitationConfig, imitation.train),
}
_MAY_CHANGE_ON_RESUME = ("minutes", "steps", "device", "threads", "checkpoint_seconds")


def train(
    trainer: str,
    folder: Path | str,
    *,
    resume: bool = False,
    overwrite: bool = False,
    texts: Sequence[str] = (),
    **settings: Any,
) -> Run:
    if trainer not in _TRAINERS:
        raise FortressError(f"unknown trainer {trainer!r}: choose from {', '.join(_TRAINERS)}")
    if resume and overwrite:
        raise FortressError("pass --resume or --overwrite, not both")
    config_type, run = _TRAINERS[trainer]
    settings |= dict(map(_read_setting, texts))
    if resume:
        settings = _stored_settings(Path(folder), trainer, settings)
    settings = default_config(trainer, settings.get("game", "fortress")) | settings
    types: dict[str, Any] = {field.name: field.type for field in fields(config_type)}
    for name, value in settings.items():
        if name not in types:
            raise FortressError(f"{trainer} has no setting {name!r}: it has {', '.join(types)}")
        if type(value) is int and isinstance(1.0, types[name]):
            settings[name] = float(value)
        elif not isinstance(value, types[name]):
            raise FortressError(
                f"{name} takes {getattr(types[name], '__name__', types[name])}, not {value!r:.40}"
            )
    return run(config_type(**settings), Path(folder), resume, overwrite)


def default_config(trainer: str, game: str) -> dict[str, Any]:
    changes = (
        imitation.DEFAULTS_BY_BUILDING.get(get_game(game).building, {}) if trainer == "imitation" else {}
    )
    return asdict(_TRAINERS[trainer][0](game=game, **changes))


def _read_setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _stored_settings(folder: Path, trainer: str, given: dict[str, Any]) -> dict[str, Any]:
    record = checkpoints.read_record(folder)
    stored = record.get("config")
    if record.get("trainer") != trainer or not isinstance(stored, dict):
        raise FortressError(f"{folder} is not a run of {trainer}")
    for name, value in given.items():
        if name not in _MAY_CHANGE_ON_RESUME and stored.get(name) != value:
            raise FortressError(f"{folder} was started with {name}={stored.get(name)!r}, not {value!r}")
    return stored | given
