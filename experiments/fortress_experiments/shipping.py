"""python -m fortress_experiments.shipping RUN...

Makes each finished run the network that ships for its game, with the commands that lead to it. A run on
several games becomes the general network.
"""

import json
import shlex
from pathlib import Path
from typing import Any

from fortress_agents.network import checkpoints
from fortress_agents.training.history import lineage
from fortress_agents.training.launch import default_config
from fortress_env.errors import FortressError
from fortress_env.files import check_writable
from fortress_experiments.cli.script import run_script

_FLAGS = ("game", "seed", "minutes", "steps", "init")
_SHAPE = ("width", "hidden", "layers")


def _command(record: dict[str, Any], number: int) -> str:
    config = record["config"]
    defaults = default_config(record["trainer"], config)
    words = [f"fortress train {record['trainer']} --out runs/{number}"]
    words += [f"--{name} {shlex.quote(str(config[name]))}" for name in _FLAGS if config[name] is not None]
    words += [
        f"--set {name}={shlex.quote(value if isinstance(value, str) else json.dumps(value))}"
        for name, value in config.items()
        if name not in _FLAGS and value != defaults[name] and not (config["init"] and name in _SHAPE)
    ]
    stopped = "" if record["finished"] else f"  # stopped after {record['steps']} steps"
    return " ".join(words) + stopped


def _with_commands(folder: Path) -> checkpoints.Checkpoint:
    checkpoint = checkpoints.load(folder)
    runs = lineage(checkpoint.record, folder)
    if not checkpoint.record["finished"]:
        raise FortressError(f"{folder} is not finished: see fortress train --resume")
    for number, run in enumerate(runs[1:], 1):
        run["config"]["init"] = f"runs/{number}"
    checkpoint.record["commands"] = [_command(run, number) for number, run in enumerate(runs, 1)]
    return checkpoint


def ship(runs: list[Path]) -> None:
    """Make each finished run the shipped network of its game. If one cannot be, none is."""
    shipments: dict[Path, checkpoints.Checkpoint] = {}
    for checkpoint in map(_with_commands, runs):
        network: Any = checkpoint.network
        folder = checkpoints.specialist_folder(None if network.general else network.game)
        if folder in shipments:
            raise FortressError(f"two of the runs would ship as {folder.name}")
        check_writable(folder / checkpoints.RECORD_NAME)
        shipments[folder] = checkpoint
    for folder, (network, record) in shipments.items():
        if (folder / checkpoints.RECORD_NAME).exists():
            checkpoints.back_up(folder)
        checkpoints.save(folder, network, record)


if __name__ == "__main__":
    run_script(ship)
