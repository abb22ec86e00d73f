"""Builds a trainer's config from keywords, `NAME=VALUE` texts and, to resume, the stored one."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import nn

from fortress_agents.network import protocol
from fortress_agents.network.model import Network
from fortress_agents.registry import import_object
from fortress_agents.training import imitation, ppo
from fortress_agents.training.config import RunConfig
from fortress_agents.training.folder import stored_run
from fortress_agents.training.run import Curriculum, Run
from fortress_env.errors import FortressError
from fortress_env.games import get_game

_TRAINERS: dict[str, Any] = {
    "ppo": (ppo.PpoConfig, ppo.train),
    "imitation": (imitation.ImitationConfig, imitation.train),
}


def train(
    trainer: str,
    out: Path | str,
    *,
    network: nn.Module | str | None = None,
    curriculum: Curriculum | None = None,
    resume: bool = False,
    overwrite: bool = False,
    texts: Sequence[str] = (),
    **settings: Any,
) -> Run:
    """Run "imitation" or "ppo" into the folder `out`. The settings are those of its config.

    `network` is any module to train in place, or `module:object` for one; by default it is a new one of ours.
    """
    config_type, run = _find_trainer(trainer)
    settings |= dict(map(_read_setting, texts))
    if resume:
        settings = stored_run(Path(out), trainer)["config"] | settings
    if isinstance(network, str):
        network = _import_network(network, RunConfig(seed=settings.get("seed", 0)).seed)
    if network is not None:
        own = {"game": network.game} if isinstance(network, Network) else {}
        settings = own | {"device": str(protocol.a_weight(protocol.check_network(network)).device)} | settings
    settings = default_config(trainer, settings) | settings
    return run(config_type(**settings), Path(out), resume, overwrite, network, curriculum)


def _import_network(text: str, seed: int) -> nn.Module:
    """Made under the run's seed, so that a command repeats."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed % 2**63)
        return protocol.check_network(import_object(text))


def default_config(trainer: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """What a run with that `game`, `games` and `init` gets for each other setting."""
    game = get_game(settings.get("game", "fortress"))
    if trainer == "imitation":
        changes = imitation.defaults_for(game) | ({"caution": None} if settings.get("games") else {})
    else:
        changes = {} if settings.get("init") is None else ppo.TUNING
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
    except ValueError, RecursionError:
        return name, value
