"""A run's folder: `run.json` and the safetensors files that it names. Loading one runs no code.

New tensors get new file names, and `run.json` is replaced last and in one step, so that a crash at any
moment leaves a whole checkpoint, and a reader never mixes two.
"""

import hashlib
import itertools
import json
import os
import shutil
import sys
from dataclasses import asdict
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import nn

from fortress_agents.network import MOST_CAUTION, Shape
from fortress_agents.network.designs import FIRST
from fortress_agents.network.model import Network
from fortress_agents.network.protocol import check_network, is_ours, values_are_chances
from fortress_env.errors import FortressError
from fortress_env.files import write_file
from fortress_env.games import Game, get_game

FORMAT = 2
_FORMATS = (1, FORMAT)  # the first held only our network, in its first design
_GENERAL = "general"
RECORD_NAME = "run.json"
Tensors = dict[str, torch.Tensor]
_LARGEST_FILE = 2**30


class Checkpoint(NamedTuple):
    network: nn.Module
    record: dict[str, Any]


def save(folder: Path, network: nn.Module, record: dict[str, Any], optimizer: Tensors | None = None) -> None:
    """`record` names the game, unless the network is ours."""
    if not _is_sound(network.state_dict(), network):
        raise FortressError(f"the weights are not finite, so they were not saved in {folder}")
    files = {}
    for role, tensors in {"weights": network.state_dict(), "optimizer": optimizer}.items():
        if tensors is not None:
            content = safetensors.torch.save(
                # Copies, since safetensors refuses weights that are tied.
                {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}
            )
            files[role] = _file_name(role, content)
            write_file(folder / files[role], content, keep_older=False)
    header = {"format": FORMAT, **_describe(network), "files": files}
    text = json.dumps(header | record | header, indent=1) + "\n"
    write_file(folder / RECORD_NAME, text.encode(), keep_older=False)
    for path in _tensor_files(folder):
        if path.name not in files.values():
            path.unlink()


def _describe(network: nn.Module) -> dict[str, Any]:
    described: dict[str, Any] = {"module": type(network).__name__}
    if isinstance(network, Network) and is_ours(network):
        described = {"game": network.game.name, "general": network.general}
        described |= {"design": network.design.number, "shape": asdict(network.shape)}
    if isinstance(network, Network):
        described["caution"] = network.caution
    return described | {"values_are_chances": values_are_chances(network)}


def back_up(folder: Path) -> Path:
    """Copies the checkpoint, before one of another run takes its place, to a folder that loads as a run."""
    backups = (folder / f"run.{count}.bak" for count in itertools.count(1))
    backup = next(name for name in backups if not name.exists())
    try:
        for path in [*_tensor_files(folder), folder / RECORD_NAME]:
            write_file(backup / path.name, path.read_bytes())
    except BaseException:
        shutil.rmtree(backup, ignore_errors=True)
        raise
    print(f"fortress: the earlier run is now {backup.name}, in the same folder", file=sys.stderr)
    return backup


def _is_sound(tensors: Tensors, module: Any) -> bool:
    """Finite, but a buffer may hold infinities, as a mask for attention does."""
    buffers = dict(module.named_buffers(remove_duplicate=False)) if isinstance(module, nn.Module) else {}
    return all(
        (~each.isnan() if name in buffers else each.isfinite()).all() for name, each in tensors.items()
    )


def _tensor_files(folder: Path) -> list[Path]:
    patterns = (f"{role}-{'[0-9a-f]' * 16}.safetensors*" for role in ("weights", "optimizer"))
    return [path for pattern in patterns for path in folder.glob(pattern)]


def _file_name(role: str, content: bytes) -> str:
    """The name holds a checksum, as safetensors has none."""
    return f"{role}-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD_NAME
    if not folder.is_dir():
        raise FortressError(f"{folder} is not a trained run: there is no such folder")
    if not path.is_file():
        raise FortressError(f"{folder} is not a trained run: it has no {RECORD_NAME}")
    try:
        record = json.loads(_read(path))
        version = record["format"]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise FortressError(f"{path} is damaged: {error}") from error
    if version not in _FORMATS:
        raise FortressError(f"{path} is in format {version!r:.20}; this release reads formats up to {FORMAT}")
    if version == 1:
        return record | {"design": FIRST, "values_are_chances": record.get("trainer") == "imitation"}
    return record


def _read(path: Path) -> bytes:
    if path.stat().st_size > _LARGEST_FILE:
        raise FortressError(f"{path} is over 1 GB")
    return path.read_bytes()


def read_tensors(folder: Path, record: dict[str, Any], role: str) -> Tensors:
    try:
        name = Path(record["files"][role]).name
        content = _read(folder / name)
        if _file_name(role, content) != name:
            raise ValueError(f"{name} does not match its checksum")
        return safetensors.torch.load(content)
    except (OSError, ValueError, TypeError, KeyError, SafetensorError) as error:
        raise FortressError(
            f"the checkpoint in {folder} is damaged: cannot read its {role}: {error}"
        ) from error


def stored_game(folder: Path, record: dict[str, Any]) -> Game:
    """Compare this, not the stored text: a game may have gained a name since the run was saved."""
    try:
        return get_game(record.get("game", ""))
    except FortressError as error:
        raise FortressError(f"cannot read the game in {folder / RECORD_NAME}: {error}") from None


def _weights_home() -> Path:
    return Path(str(resources.files("fortress_agents") / "weights"))


def specialist_folder(game: Game | None) -> Path:
    """Where a game's own network would ship; for no game, the general one."""
    return _weights_home() / (game.name.replace(":", ",") if game else _GENERAL)  # Windows allows no colon


def shipped_folder(game: Game) -> Path:
    own = specialist_folder(game)
    return own if (own / RECORD_NAME).is_file() else specialist_folder(None)


def find_folder(source: Path | str, game: Game | str | None) -> Path:
    """The text "policy" stands for the run that ships for the game, and "general" for the one for any."""
    if source == "policy":
        return shipped_folder(get_game("fortress" if game is None else game))
    if source == _GENERAL and not os.path.isfile(os.path.join(source, RECORD_NAME)):
        return specialist_folder(None)
    if not isinstance(source, str | os.PathLike) or (isinstance(source, str) and not os.path.isdir(source)):
        raise FortressError(f"unknown network {source!r:.200}: give 'policy' or a trained run's folder")
    return Path(source)


def load(
    source: Path | str, game: Game | str | None = None, transfer: bool = False, into: nn.Module | None = None
) -> Checkpoint:
    """`game` is by default the run's own, and `transfer` accepts another. `into` takes the weights."""
    game = "fortress" if game is None and source == "policy" else game
    folder = find_folder(source, game)
    record, tensors = _read_weights(folder)
    own = stored_game(folder, record)
    game = own if game is None else get_game(game)
    if own != game and not transfer and record.get("general") is not True:
        raise FortressError(f"{folder} was trained on {own.name}, not on {game.name}: see --game")
    if (into is not None or "module" not in record) and not _is_sound(tensors, into):
        raise FortressError(f"the weights in {folder} are not finite: that run diverged")
    if into is None:
        network: Any = _rebuild(folder, record, tensors, own, game)
    else:
        network = check_network(into)
        _fill(network, folder, tensors)
    network.values_are_chances = record.get("values_are_chances") is True
    if isinstance(network, Network):
        network.caution = _stored_caution(folder, record)
    return Checkpoint(network, record)


def _stored_caution(folder: Path, record: dict[str, Any]) -> float:
    caution = record.get("caution", 1)
    if not isinstance(caution, int | float) or not 1 <= caution <= MOST_CAUTION:
        raise FortressError(f"{folder / RECORD_NAME} is damaged: its caution is {caution!r:.40}")
    return float(caution)


def _rebuild(folder: Path, record: dict[str, Any], tensors: Tensors, own: Game, game: Game) -> Network:
    if "module" in record:
        raise FortressError(
            f"{folder} holds the weights of your own {record['module']!s:.60}, and no code: "
            "give an instance as network=, or to 'fortress train' as --network"
        )
    fault = f"the weights in {folder} do not fit the network for {game.name}"
    if record.get("design") == FIRST and own.building.has_alike_cards != game.building.has_alike_cards:
        raise FortressError(f"{fault}: only one of {own.name} and {game.name} builds by suit")
    try:
        shape = Shape(**record["shape"])
        if shape.layers > len(tensors):
            raise ValueError("too many layers")
        with torch.device("meta"):  # so that a wrong shape allocates nothing
            network = Network(game, shape, record["design"])
        network.load_state_dict(tensors, assign=True)
    except (RuntimeError, ValueError, TypeError, KeyError) as error:
        raise FortressError(fault) from error
    network.general = record.get("general") is True
    return network


def _fill(module: nn.Module, folder: Path, tensors: Tensors) -> None:
    """All the weights or none."""
    wanted = module.state_dict()
    for name in sorted(wanted.keys() | tensors.keys()):
        if name not in wanted or name not in tensors:
            fault = f"only {'the run' if name in tensors else 'the module'} has {name:.80}"
        elif not nn.parameter.is_lazy(wanted[name]) and wanted[name].shape != tensors[name].shape:
            fault = f"{name} has shape {tuple(tensors[name].shape)}, not {tuple(wanted[name].shape)}"
        else:
            continue
        raise FortressError(f"the weights in {folder} do not fit this {type(module).__name__}: {fault}")
    module.load_state_dict(tensors)


def _read_weights(folder: Path) -> tuple[dict[str, Any], Tensors]:
    record = read_record(folder)
    while True:
        try:
            return record, read_tensors(folder, record, "weights")
        except FortressError:
            # A live run deletes the files of its last checkpoint as soon as it has saved the next.
            tried, record = record, read_record(folder)
            if str(record.get("files")) == str(tried.get("files")):
                raise
