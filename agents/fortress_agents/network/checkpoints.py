"""A run's folder: `run.json` and the safetensors files that it names. Loading one runs no code.

New tensors get new file names, and `run.json` is replaced last and in one step, so that a crash at any
moment leaves a whole checkpoint.
"""

import hashlib
import json
import os
from dataclasses import asdict
from importlib import resources
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError

from fortress_agents.network import Shape
from fortress_agents.network.model import Network
from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game

FORMAT = 1
RECORD_NAME = "run.json"
Tensors = dict[str, torch.Tensor]
_LARGEST_FILE = 2**30


def save(folder: Path, network: Network, record: dict[str, Any], optimizer: Tensors | None = None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    files = {}
    for role, tensors in {"weights": network.state_dict(), "optimizer": optimizer}.items():
        if tensors is not None:
            content = safetensors.torch.save(
                {name: t.detach().cpu().contiguous() for name, t in tensors.items()}
            )
            files[role] = _file_name(role, content)
            _write_whole(folder / files[role], content)
    header = {"format": FORMAT, "game": network.game.name, "shape": asdict(network.shape), "files": files}
    _write_whole(folder / RECORD_NAME, (json.dumps(header | record | header, indent=1) + "\n").encode())
    for role in ("weights", "optimizer"):
        for stale in folder.glob(f"{role}-{'[0-9a-f]' * 16}.safetensors*"):
            if stale.name not in files.values():
                stale.unlink()


def _file_name(role: str, content: bytes) -> str:
    """The name holds a checksum, as safetensors has none."""
    return f"{role}-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"


def _write_whole(path: Path, content: bytes) -> None:
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD_NAME
    if not path.is_file():
        raise FortressError(f"{folder} is not a trained run: it has no {RECORD_NAME}")
    try:
        record = json.loads(_read(path))
        version = record["format"]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise FortressError(f"{path} is damaged: {error}") from error
    if version != FORMAT:
        raise FortressError(f"{path} is in format {version!r:.20}; this release reads format {FORMAT}")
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


def lineage(record: dict[str, Any]) -> list[dict[str, Any]]:
    """The runs that a run was started from, oldest first, and then itself."""
    return [*(lineage(record["started_from"]) if "started_from" in record else []), record]


def shipped_folder(game: Game) -> Path:
    return Path(str(resources.files("fortress_agents") / "weights" / game.name))


def load_network(folder: Path | None, game: Game | str, transfer: bool = False) -> Network:
    """A run's network, or with no folder the shipped one. `transfer` accepts a run of another game."""
    game = get_game(game)
    folder = folder or shipped_folder(game)
    record = read_record(folder)
    if record.get("game") != game.name and not transfer:
        raise FortressError(
            f"{folder} was trained on {record.get('game')!s:.40}, not on {game.name}: see --game"
        )
    tensors = read_tensors(folder, record, "weights")
    try:
        shape = Shape(**record["shape"])
        if shape.layers > len(tensors):
            raise ValueError("too many layers")
        with torch.device("meta"):  # so that a wrong shape allocates nothing
            network = Network(game, shape)
        network.load_state_dict(tensors, assign=True)
    except (RuntimeError, ValueError, TypeError, KeyError) as error:
        raise FortressError(f"the weights in {folder} do not fit the network for {game.name}") from error
    network.knows_verdicts = record.get("trainer") == "imitation"
    return network
