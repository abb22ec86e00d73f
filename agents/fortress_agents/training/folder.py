"""A run's folder as a destination: who may write to it, and what it must hold beforehand."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout

from fortress_agents.network import checkpoints
from fortress_agents.training import event_log
from fortress_agents.training.config import RunConfig
from fortress_agents.training.history import Record, check_history
from fortress_env.errors import FortressError
from fortress_env.files import check_writable

_MAY_CHANGE_ON_RESUME = ("minutes", "steps", "device", "threads", "workers", "checkpoint_seconds")


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """The lock is the operating system's, so it ends with its process however that ends."""
    check_writable(folder / checkpoints.RECORD_NAME)
    try:
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise FortressError(f"another run is training in {folder}: wait for it, or stop it") from None
    with held:
        yield


def stored_run(folder: Path, trainer: str) -> Record:
    record = check_history(checkpoints.read_record(folder), folder)
    if record["trainer"] != trainer:
        raise FortressError(f"{folder} is not a run of {trainer}")
    return record


def resumable_run(folder: Path, trainer: str, config: RunConfig) -> Record:
    record = stored_run(folder, trainer)
    started_with = record["config"] | {"game": checkpoints.stored_game(folder, record).name}
    for name, value in asdict(config).items():
        stored = started_with.get(name, value)
        if name not in _MAY_CHANGE_ON_RESUME and stored != value:
            raise FortressError(f"{folder} was started with {name}={stored!r:.99}, not {value!r:.99}")
    if record["finished"]:
        raise FortressError(f"{folder} is finished: to train on, pass it as --init with another --out")
    return record


def set_run_aside(folder: Path) -> None:
    backup = checkpoints.back_up(folder)
    if (logs := folder / event_log.FOLDER_NAME).exists():
        logs.rename(backup / logs.name)
