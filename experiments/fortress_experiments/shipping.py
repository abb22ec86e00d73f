"""python -m fortress_experiments.shipping RUN...

Makes each finished run the network that ships for its game, with the commands that lead to it.
"""

import sys
from pathlib import Path
from typing import Any

from fortress_agents.network import checkpoints
from fortress_agents.training.launch import default_config

_FLAGS = ("game", "seed", "minutes", "steps", "init")


def _command(record: dict[str, Any], number: int) -> str:
    config, defaults = record["config"], default_config(record["trainer"], record["game"])
    words = [f"fortress train {record['trainer']} --out runs/{number}"]
    words += [f"--{name} {config[name]}" for name in _FLAGS if config[name] is not None]
    words += [
        f"--set {name}={str(value).lower()}"
        for name, value in config.items()
        if name not in _FLAGS and value != defaults[name]
    ]
    stopped = "" if record["finished"] else f"  # stopped after {record['steps']} steps"
    return " ".join(words) + stopped


def ship(folder: Path) -> None:
    record = checkpoints.read_record(folder)
    network, runs = checkpoints.load_network(folder, record["game"]), checkpoints.lineage(record)
    for number, run in enumerate(runs[1:], 1):
        run["config"]["init"] = f"runs/{number}"
    record["commands"] = [_command(run, number) for number, run in enumerate(runs, 1)]
    checkpoints.save(checkpoints.shipped_folder(network.game), network, record)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        ship(Path(argument))
