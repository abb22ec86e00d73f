"""Writes games in Minari's format, one at a time. The dataset appears only once it is complete."""

import math
import shutil
import signal
import sys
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
from fortress_env.files import remove_abandoned, scratch_folder, writing_to

_SPARE_BYTES = 64 * 2**20  # more than HDF5 holds back in its caches
_SEED_LIMIT = 2**63  # HDF5's largest integer
_LAYOUT_BYTES = 2**18  # more than HDF5 adds to an episode in headers and indexes
# The first release's drafts have no lock of ours, but HDF5 holds its own file while it writes.
_OLDER_DRAFTS = ".unfinished-*/new/data/main_data.hdf5"


def dataset_path(dataset_id: str, overwrite: bool) -> Path:
    """Where the dataset goes, if that place is free or may be taken."""
    try:
        parse_dataset_id(dataset_id)
    except ValueError, TypeError:
        raise FortressError(
            f"{dataset_id!r:.60} is not a Minari id such as fortress/solver-v0: it has letters, digits, "
            "- and _, may start with a group of two or more and a slash, and ends in a version"
        ) from None
    path = get_dataset_path(dataset_id)
    if path.exists() and not _is_dataset(path):
        raise FortressError(f"{path} is in the way, and is not a dataset")
    if outer := next(filter(_is_dataset, path.parents[: dataset_id.count("/")]), None):
        raise FortressError(f"{outer} is a dataset, so it cannot be a group: replacing it would lose both")
    if path.exists() and not overwrite:
        raise FortressError(f"{dataset_id} already exists in {path}: give another version, or --overwrite")
    return path


def _is_dataset(path: Path) -> bool:
    return (path / "data" / "metadata.json").is_file()


def write_dataset(
    dataset_id: str,
    overwrite: bool,
    env: gymnasium.Env,
    agent_name: str,
    games: Iterable[tuple[Deal, int | None, list[int]]],
) -> None:
    """`games` gives each episode's deal, seed and actions."""
    root, path = get_dataset_path(), get_dataset_path(dataset_id)
    # Minari's listings pass over the scratch folder, since its name starts with a dot.
    with writing_to(path), scratch_folder(_draft_home(root, path)) as scratch:
        remove_abandoned(root, _OLDER_DRAFTS)
        draft = scratch / path.name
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
        dataset_path(dataset_id, overwrite)  # another job may have taken the name meanwhile
        if (namespace := parse_dataset_id(dataset_id)[0]) and namespace not in list_local_namespaces():
            create_namespace(namespace)
        with _signals_postponed():
            _put_in_place(draft, path, scratch / "older")


def _draft_home(root: Path, path: Path) -> Path:
    """The root, unless the dataset's group lies on another disk. Fails now if the group is closed to us."""
    group = next(folder for folder in path.parents if folder.exists())
    with scratch_folder(group):
        return root if group.stat().st_dev == root.stat().st_dev else group


def _put_in_place(draft: Path, path: Path, aside: Path) -> None:
    if path.exists():
        path.rename(aside)
    try:
        draft.rename(path)
    except OSError:
        if aside.exists():
            aside.rename(path)
        raise


def _guarded(episodes: Iterable[EpisodeBuffer], folder: Path) -> Generator[EpisodeBuffer]:
    """Shields HDF5 as it writes each episode: it crashes when a write fails, and swallows signals."""
    limit, stored = _file_size_limit(), folder / "data" / "main_data.hdf5"
    for episode in episodes:
        if shutil.disk_usage(folder).free < _SPARE_BYTES:
            raise FortressError(
                f"the disk of {get_dataset_path()} is nearly full: try --observation compact, "
                "or set MINARI_DATASETS_PATH to another folder"
            )
        # Masks and the padding of HDF5's chunks take less than three times the observations.
        if stored.stat().st_size + 4 * np.asarray(episode.observations).nbytes + _LAYOUT_BYTES > limit:
            raise FortressError(
                f"the dataset is too large for this process's file size limit of {limit:,} bytes (ulimit -f)"
            )
        with _signals_postponed():
            yield episode


def _file_size_limit() -> float:
    if sys.platform == "win32":
        return math.inf
    import resource

    limit = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    return math.inf if limit == resource.RLIM_INFINITY else limit


@contextmanager
def _signals_postponed() -> Iterator[None]:
    """Python drops an exception that is raised in a finaliser, where h5py spends much of its time."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    usual = {number: handler for number in numbers if callable(handler := signal.getsignal(number))}
    received = []
    for number in usual:
        signal.signal(number, lambda number, frame: received.append(number))
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])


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
