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

from fortress_agents.network import Shape
from fortress_agents.network.encoding import link_count
from fortress_agents.network.model import Network
from fortress_env.errors import FortressError
from fortress_env.files import write_file
from fortress_env.games import Game, get_game

FORMAT = 1
RECORD_NAME = "run.json"
Tensors = dict[str, torch.Tensor]
_LARGEST_FILE = 2**30


class Checkpoint(NamedTuple):
    network: Network
    record: dict[str, Any]


def save(folder: Path, network: Network, record: dict[str, Any], optimizer: Tensors | None = None) -> None:
    if not _finite(network.state_dict()):
        raise FortressError(f"the weights are not finite, so they were not saved in {folder}")
    files = {}
    for role, tensors in {"weights": network.state_dict(), "optimizer": optimizer}.items():
        if tensors is not None:
            content = safetensors.torch.save(
                {name: t.detach().cpu().contiguous() for name, t in tensors.items()}
            )
            files[role] = _file_name(role, content)
            write_file(folder / files[role], content, keep_older=False)
    header = {"format": FORMAT, "game": network.game.name, "shape": asdict(network.shape), "files": files}
    text = json.dumps(header | record | header, indent=1) + "\n"
    write_file(folder / RECORD_NAME, text.encode(), keep_older=False)
    for path in _tensor_files(folder):
        if path.name not in files.values():
            path.unlink()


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


def _finite(tensors: Tensors) -> bool:
    return all(tensor.isfinite().all() for tensor in tensors.values())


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


def stored_game(folder: Path, record: dict[str, Any]) -> Game:
    """Compare this, not the stored text: a game may have gained a name since the run was saved."""
    try:
        return get_game(record.get("game", ""))
    except FortressError as error:
        raise FortressError(f"cannot read the game in {folder / RECORD_NAME}: {error}") from None


def _weights_home() -> Path:
    return Path(str(resources.files("fortress_agents") / "weights"))


def shipped_folder(game: Game) -> Path:
    return _weights_home() / game.name.replace(":", ",")  # Windows allows no colon in a file's name


def has_shipped_network(game: Game) -> bool:
    return (shipped_folder(game) / RECORD_NAME).is_file()


def _no_shipped_network(game: Game) -> FortressError:
    folders = sorted(path.parent for path in _weights_home().glob(f"*/{RECORD_NAME}"))
    names = ", ".join(stored_game(folder, read_record(folder)).name for folder in folders)
    return FortressError(
        f"no network ships for {game.name}, only for {names}. Train one with "
        f"'fortress train imitation --game {game.name} --out DIR', then give DIR for policy, "
        "or search:DIR for search"
    )


def find_folder(source: Path | str, game: Game | str | None) -> Path:
    """The text "policy" stands for the shipped run of the game. Anything else is a path."""
    if source == "policy":
        if not has_shipped_network(game := get_game("fortress" if game is None else game)):
            raise _no_shipped_network(game)
        return shipped_folder(game)
    if not isinstance(source, str | os.PathLike) or (isinstance(source, str) and not os.path.isdir(source)):
        raise FortressError(f"unknown network {source!r:.200}: give 'policy' or a trained run's folder")
    return Path(source)


def load(source: Path | str, game: Game | str | None = None, transfer: bool = False) -> Checkpoint:
    """`game` is by default the run's own. `transfer` accepts a run of another one."""
    folder = find_folder(source, game)
    record, tensors = _read_weights(folder)
    own = stored_game(folder, record)
    game = own if game is None else get_game(game)
    if own != game and not transfer:
        raise FortressError(f"{folder} was trained on {own.name}, not on {game.name}: see --game")
    if link_count(own) != link_count(game):
        raise FortressError(
            f"the weights in {folder} do not fit the network for {game.name}: "
            f"only one of {own.name} and {game.name} builds by suit"
        )
    try:
        shape = Shape(**record["shape"])
        if shape.layers > len(tensors):
            raise ValueError("too many layers")
        with torch.device("meta"):  # so that a wrong shape allocates nothing
            network = Network(game, shape)
        network.load_state_dict(tensors, assign=True)
    except (RuntimeError, ValueError, TypeError, KeyError) as error:
        raise FortressError(f"the weights in {folder} do not fit the network for {game.name}") from error
    if not _finite(tensors):
        raise FortressError(f"the weights in {folder} are not finite: that run diverged")
    network.knows_verdicts = record.get("trainer") == "imitation"
    return Checkpoint(network, record)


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
