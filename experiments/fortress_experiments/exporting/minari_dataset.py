"""Writes games in Minari's format, one at a time. The dataset appears only once it is complete."""

import shutil
import signal
import tempfile
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import gymnasium
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path

from fortress_env.deals import Deal
from fortress_env.errors import FortressError

_SPARE_BYTES = 64 * 2**20  # more than HDF5 holds back in its caches
_SEED_LIMIT = 2**63  # HDF5's largest integer


def dataset_path(dataset_id: str, overwrite: bool) -> Path:
    """Where the dataset goes, if that place is free or may be taken."""
    try:
        parse_dataset_id(dataset_id)
    except (ValueError, TypeError):
        raise FortressError(
            f"{dataset_id!r:.60} is not a Minari id such as fortress/solver-v0: it has letters, digits, "
            "- and _, may start with a group of two or more and a slash, and ends in a version"
        ) from None
    path = get_dataset_path(dataset_id)
    if path.exists() and not (path / "data" / "metadata.json").is_file():
        raise FortressError(f"{path} is in the way, and is not a dataset")
    if path.exists() and not overwrite:
        raise FortressError(f"{dataset_id} already exists in {path}: give another version, or --overwrite")
    return path


def write_dataset(
    dataset_id: str,
    overwrite: bool,
    env: gymnasium.Env,
    agent_name: str,
    games: Iterable[tuple[Deal, int | None, list[int]]],
) -> None:
    """`games` gives each episode's deal, seed and actions."""
    # Minari's listings pass over a folder whose name starts with a dot.
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=get_dataset_path()) as scratch:
        draft = Path(scratch) / "new"
        draft.mkdir()
        storage = MinariStorage.new(draft / "data", env.observation_space, env.action_space, env.spec, "hdf5")
        storage.update_metadata(
            {
                "dataset_id": dataset_id,
                "minari_version": minari.__version__,
                "algorithm_name": agent_name,
                "description": f"Games of the agent {agent_name}, from fortress export.",
            }
        )
        with closing(_guarded((_replay(env, *game) for game in games), draft)) as episodes:
            storage.update_episodes(episodes)
        path = dataset_path(dataset_id, overwrite)  # another job may have taken the name meanwhile
        if (namespace := parse_dataset_id(dataset_id)[0]) and namespace not in list_local_namespaces():
            create_namespace(namespace)
        if path.exists():
            path.rename(Path(scratch) / "old")
        draft.rename(path)


def _guarded(episodes: Iterable[EpisodeBuffer], folder: Path) -> Generator[EpisodeBuffer, None, None]:
    """Shields HDF5 as it writes each episode: it crashes on a full disk, and swallows Ctrl-C."""
    for episode in episodes:
        if shutil.disk_usage(folder).free < _SPARE_BYTES:
            raise FortressError(
                f"the disk of {get_dataset_path()} is nearly full: try --observation compact, "
                "or set MINARI_DATASETS_PATH to another folder"
            )
        with _ctrl_c_postponed():
            yield episode


@contextmanager
def _ctrl_c_postponed() -> Iterator[None]:
    """Python drops a KeyboardInterrupt that is raised in a finaliser, where h5py spends much of its time."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    pressed = []
    signal.signal(signal.SIGINT, lambda *arguments: pressed.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if pressed:
        usual(*pressed[0])


def _replay(env: gymnasium.Env, deal: Deal, seed: int | None, actions: list[int]) -> EpisodeBuffer:
    """Built whole, since Minari's step-by-step collector needs JAX."""
    first_observation, first_info = env.reset(options={"deal": deal})
    observations, rewards, terminations, truncations, infos = zip(*map(env.step, actions), strict=True)
    arrays: dict[str, Any] = {
        "observations": np.array([first_observation, *observations]),
        "actions": np.array(actions),
        "rewards": np.array(rewards),
        "terminations": np.array(terminations),
        # A game that was given up stops short of an ending, which offline learners know as truncation.
        "truncations": np.array([*truncations[:-1], truncations[-1] or not terminations[-1]]),
        "infos": {key: np.array([info[key] for info in (first_info, *infos)]) for key in first_info},
    }
    stored_seed = seed if seed is not None and seed < _SEED_LIMIT else None
    return EpisodeBuffer(seed=stored_seed, options={"deal": deal}, **arrays)
