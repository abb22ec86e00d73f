"""Everything that is checked, built or read back before a run's first step."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import nn

from fortress_agents.builtin.choosing import CHOICES
from fortress_agents.network import Shape, checkpoints, protocol
from fortress_agents.network.designs import FIRST
from fortress_agents.network.model import Network
from fortress_agents.training import process_state
from fortress_agents.training.config import RunConfig
from fortress_agents.training.folder import resumable_run, sole_writer
from fortress_agents.training.history import Record
from fortress_agents.training.interrupts import Interrupts
from fortress_agents.training.run import Curriculum, Run
from fortress_agents.training.seeds import validation_deals
from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game
from fortress_env.solver import check_often_winnable
from fortress_env.states import States

_MOST_PARAMETERS = 100_000_000  # keeps a checkpoint's files small enough to be read back
_TRIED_POSITIONS = 3


@contextmanager
def open_run(
    trainer: str,
    config: RunConfig,
    folder: Path | str,
    resume: bool,
    overwrite: bool,
    given: nn.Module | None,
    curriculum: Curriculum | None,
) -> Iterator[Run]:
    """A trainer's frame. The run is marked finished only if the block ends without an exception."""
    folder, device = Path(folder), _check_device(config.device)
    if resume and overwrite:
        raise FortressError("pass --resume or --overwrite, not both")
    if curriculum is not None and (config.games or not callable(curriculum)):
        raise FortressError("a curriculum is a function of (deals, progress), for a run on one game")
    for game in {get_game(config.game), *config.games_played()}:
        check_often_winnable(game)  # validation needs such deals, whatever the trainer plays
    with process_state.borrowed(device, config.threads), Interrupts() as interrupts:
        process_state.seed_torch(config.seed % 2**63, device)
        if given is not None:
            _try_out(protocol.check_network(given), trainer, config)
        # Before the folder is made, so that a bad `init` leaves none behind.
        start = None if resume else _fresh_start(trainer, config, given)
        with sole_writer(folder):
            replaces = not resume and (folder / checkpoints.RECORD_NAME).exists()
            if replaces and not overwrite:
                raise FortressError(
                    f"{folder} already holds a run: pass --resume or --overwrite, or another --out"
                )
            network, record = start or _stored_start(trainer, config, folder, given)
            has_curriculum = curriculum is not None
            if record.setdefault("curriculum", has_curriculum and not resume) != has_curriculum:
                raise FortressError(f"{folder} was started with{'out' * has_curriculum} a curriculum")
            network = _marked(network, trainer, config).to(device)
            run = Run(config, folder, network, record, interrupts, replaces, curriculum)
            if resume:
                run.optimizer.restore(checkpoints.read_tensors(folder, record, "optimizer"))
            with run.supervised():
                yield run


def _check_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).cpu().new_zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise FortressError(f"cannot use the device {name!r}: {str(error).splitlines()[0][:100]}") from error


def _try_on(module: nn.Module, game: Game) -> tuple[torch.Tensor, torch.Tensor]:
    states = States.of(validation_deals(game, _TRIED_POSITIONS), game, **CHOICES)
    with protocol.in_mode(module, training=False), torch.enable_grad():
        return protocol.judge(module, states, states.masks)


def _try_out(module: nn.Module, trainer: str, config: RunConfig) -> None:
    """A module's faults should show before any training."""
    for game in dict.fromkeys([get_game(config.game), *config.games_played()]):
        if not (protocol.is_ours(module) and (config.games or config.transfer)):
            protocol.check_plays(module, game)
            if not _try_on(module, game)[0].requires_grad:
                raise FortressError("the logits depend on no weight that can be trained")
    if not all(isinstance(value, torch.Tensor) for value in module.state_dict().values()):
        raise FortressError("a checkpoint holds only tensors, but the module's state_dict has other values")
    _check_size(module, "the module has")
    if any(weight.dtype == torch.float16 for weight in module.parameters()):
        raise FortressError("float16 weights are too coarse to train: call the module's float() first")
    if trainer == "ppo" and config.judged and not protocol.is_ours(module):
        raise FortressError("judged needs a second value, and the module's one is PPO's critic")


def _check_size(module: nn.Module, subject: str) -> None:
    if (size := sum(parameter.numel() for parameter in module.parameters())) > _MOST_PARAMETERS:
        raise FortressError(f"{subject} {size:,} parameters; the most is {_MOST_PARAMETERS:,}")


def _fresh_start(trainer: str, config: RunConfig, network: nn.Module | None) -> tuple[nn.Module, Record]:
    record: Record = {"game": config.game, "trainer": trainer, "config": asdict(config), "finished": False}
    record |= {"steps": 0, "seconds": 0.0, "cpu_seconds": 0.0, "curve": []}
    if config.init is not None:
        network, record["started_from"] = checkpoints.load(config.init, config.game, config.transfer, network)
    if network is None:
        game, shape = get_game(config.game), Shape(config.width, config.hidden, config.layers)
        with torch.device("meta"):
            _check_size(Network(game, shape), "width, hidden and layers make")
        network = Network(game, shape)
    if config.games and isinstance(network, Network) and network.design.number == FIRST:
        raise FortressError("a network of the first design is not told the rules, so it cannot learn games=")
    return network, record


def _stored_start(
    trainer: str, config: RunConfig, folder: Path, network: nn.Module | None
) -> tuple[nn.Module, Record]:
    record = resumable_run(folder, trainer, config) | {"config": asdict(config)}
    return checkpoints.load(folder, config.game, into=network).network, record


def _learns_values(module: nn.Module, config: RunConfig) -> bool:
    """A module that is only a policy returns constants."""
    return protocol.is_ours(module) or _try_on(module, get_game(config.game))[1].requires_grad


def _marked(network: Any, trainer: str, config: RunConfig) -> nn.Module:
    """Says on the network what this run makes of it."""
    network.values_are_chances = config.judged > 0 and _learns_values(network, config)
    if isinstance(network, Network):
        network.game, network.general = get_game(config.game), config.games is not None
        if not protocol.has_chance_head(network):
            network.values_are_chances = trainer == "imitation"
        elif config.caution is not None:
            network.caution = config.caution
    return network
