import resource
import shutil
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import h5py
import minari
import numpy as np
import pytest

import fortress_env
from fortress_agents.training.seeds import validation_deals
from fortress_env import FortressError
from fortress_experiments import evaluate
from fortress_experiments.exporting import export
from fortress_experiments.exporting.exporter import DEFAULT_SEEDS
from tests.experiments.dask_cluster import wait_until
from tests.helpers import FORTRESS, files_under, fortress, read_jsonl

ID = "fortress/games-v0"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    return tmp_path / "datasets"


@pytest.mark.parametrize(
    ("agent", "options"),
    [
        ("solver", {"seeds": [*range(20), 2**70]}),
        (
            "random",
            {"deals": "1-4,pysol:40000", "game": "freecell", "observation": "compact", "reward": "win"},
        ),
    ],
)
def test_the_recovered_environment_reproduces_every_step(agent, options):
    result = export(ID, agent, **options)
    dataset = minari.load_dataset(ID)
    assert (dataset.total_episodes, dataset.total_steps) == (result.episodes, result.steps)
    assert list(minari.list_local_datasets()) == [ID]
    env, starts = dataset.recover_environment(), dataset.storage.get_episode_metadata(dataset.episode_indices)
    assert (env.observation_space, env.action_space) == (dataset.observation_space, dataset.action_space)
    for episode, start in zip(dataset, starts, strict=True):
        first, info = (
            env.reset(seed=start["seed"]) if "seed" in start else env.reset(options=start["options"])
        )
        observations, rewards, terminations, _, infos = zip(*map(env.step, episode.actions), strict=True)
        np.testing.assert_array_equal(episode.observations, [first, *observations], strict=True)
        assert (episode.rewards.tolist(), episode.terminations.tolist()) == (
            list(rewards),
            list(terminations),
        )
        assert np.flatnonzero(episode.terminations | episode.truncations).tolist() == [len(episode) - 1]
        for key in info:
            np.testing.assert_array_equal(episode.infos[key], [each[key] for each in (info, *infos)])


def test_by_default_the_games_are_the_solvers_on_deals_kept_from_evaluation(tmp_path):
    result = export(ID, wins_only=True, observation="compact")
    evaluate("solver", seeds=DEFAULT_SEEDS, out=tmp_path / "out")
    wins = [
        (line["deal"], line["actions"]) for line in read_jsonl(tmp_path / "out") if line["outcome"] == "won"
    ]
    assert [(each.infos["deal"][0], each.actions.tolist()) for each in minari.load_dataset(ID)] == wins
    assert min(wins)[0] > 1_000_000
    assert (result.wins, result.left_out) == (len(wins), 1000 - len(wins))


def test_the_default_deals_are_those_of_no_evaluation():
    exported = set(fortress_env.seed_deals(DEFAULT_SEEDS))
    assert len(exported) == 1000
    assert min(exported) > 1_000_000
    assert exported.isdisjoint(fortress_env.seed_deals(range(300_000)))
    assert exported.isdisjoint(validation_deals(fortress_env.GAMES["fortress"], 2000).tolist())


def test_any_episode_can_be_started_again_from_its_stored_options():
    assert export(ID, "random", deals="2,pysol:40000,2,pysol:2,pysol:7", game="freecell").episodes == 3
    dataset = minari.load_dataset(ID)
    env = dataset.recover_environment()
    for episode in dataset:
        (start,) = dataset.storage.get_episode_metadata([episode.id])
        np.testing.assert_array_equal(env.reset(options=start["options"])[0], episode.observations[0])


def hidden(root):
    return sorted(root.glob(".*"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_export_is_cleaned_up_and_a_live_one_is_not(number, root):
    command = [*FORTRESS, "export", "long-v0", "--agent", "random", "--seeds", "0-99999999"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as job:
        try:
            wait_until(lambda: job.poll() is not None or any(f.stat().st_size for f in root.rglob("*.hdf5")))
            live = hidden(root)
            export("beside-v0", deals=2)
            assert hidden(root) == live != []
        finally:
            job.send_signal(number)
        errors = job.communicate(timeout=300)[1]
    if number == signal.SIGTERM:
        assert (job.returncode, errors.splitlines()[-1]) == (143, "fortress: stopped by SIGTERM")
        assert hidden(root) == []
    export(ID, deals=2)
    assert sorted(path.name for path in root.iterdir()) == ["beside-v0", "fortress"]


def test_a_signal_that_lands_in_a_finalizer_still_stops_the_command():
    program = (
        "import signal, time, weakref\n"
        "from fortress_experiments.cli.stopping import unwinding_on\n"
        "with unwinding_on(signal.SIGTERM):\n"
        "    weakref.finalize(set(), lambda: (signal.raise_signal(signal.SIGTERM), time.sleep(0.01)))\n"
        "    time.sleep(20)\n"
    )
    done = subprocess.run([FORTRESS[0], "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (143, "fortress: stopped by SIGTERM\n")


def test_a_draft_of_the_first_release_is_removed_once_it_is_closed(root):
    (data := root / ".unfinished-abc" / "new" / "data").mkdir(parents=True)
    with h5py.File(data / "main_data.hdf5", "a"):
        export("one-v0", deals=2)
        assert data.exists()
    export("two-v0", deals=2)
    assert hidden(root) == []


def test_a_file_size_limit_is_a_short_error(root):
    export("warm-v0", deals=2)
    before = files_under(root)
    result = fortress(
        "export", ID, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3 * 10**6,) * 2)
    )
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert "file size limit" in result.stderr
    assert (files_under(root), hidden(root)) == (before, [])


def test_a_blocked_destination_is_refused_before_any_game(root):
    class Unplayed:
        def act(self, observations, masks, episodes):
            pytest.fail("the games began")

    export("outer-v0", deals=2)
    (root / "fortress").write_text("a file")
    for name, cause in [
        (ID, "Not a directory"),
        ("outer-v0/inner-v0", "is a dataset"),
        (f"ab/{'x' * 300}-v0", "too long"),
    ]:
        with pytest.raises(FortressError, match=cause):
            export(name, Unplayed(), deals=2)


def test_the_older_dataset_stays_if_the_new_one_cannot_take_its_place(root, monkeypatch):
    def rename(source, target, real=Path.rename):
        if source.name == target.name == "games-v0":
            raise OSError(5, "Input/output error")
        return real(source, target)

    export(ID, deals=2)
    before = files_under(root)
    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(FortressError, match="Input/output"):
        export(ID, deals="2-9", overwrite=True)
    assert files_under(root) == before


def test_a_dataset_is_replaced_only_when_asked_and_only_by_a_complete_one(root, monkeypatch):
    class Quitter:
        def act(self, observations, masks, episodes):
            return np.full(len(masks), -1)

    export(ID, seeds="0-9")
    before = files_under(root)
    with pytest.raises(FortressError, match="already exists"):
        export(ID, seeds="10-19")
    with pytest.raises(FortressError, match="made no move"):
        export(ID, Quitter(), deals=2, overwrite=True)
    with monkeypatch.context() as filling:
        usages = (SimpleNamespace(free=free) for free in (2**30, 2**30, 2**20))
        filling.setattr(shutil, "disk_usage", lambda folder: next(usages))
        with pytest.raises(FortressError, match="nearly full"):
            export(ID, overwrite=True)
    assert files_under(root) == before
    assert fortress("export", ID, "--deals", 2, "--overwrite").stdout.startswith("1 episodes, 1 won")
    assert [episode.infos["deal"][0] for episode in minari.load_dataset(ID)] == [2]


def test_ctrl_c_inside_a_finaliser_still_stops_and_leaves_nothing(root, monkeypatch):
    class PressesCtrlC:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def create_dataset(*arguments, real=h5py.Group.create_dataset, **keywords):
        PressesCtrlC()
        return real(*arguments, **keywords)

    monkeypatch.setattr(h5py.Group, "create_dataset", create_dataset)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        export(ID, seeds="0-9")
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert list(root.iterdir()) == []


def test_overwrite_never_removes_another_kind_of_folder(root):
    export("group-v0/inner-v0", deals=2)
    with pytest.raises(FortressError, match="not a dataset"):
        export("group-v0", deals=2, overwrite=True)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("games", {}, "ends in a version"),
        ("../games-v0", {}, "ends in a version"),
        (ID, {"reward": "x"}, "reward"),
    ],
)
def test_bad_input_writes_nothing(name, options, cause, root):
    with pytest.raises(FortressError, match=cause):
        export(name, **options)
    assert files_under(root) == {}


def test_observations_are_not_held_in_memory():
    fortress_env.solve(2)  # the solver reserves its tables once
    export("warm-v0", deals=2)
    tracemalloc.start()
    try:
        result = export(ID, deals="1-500", wins_only=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < result.steps * 52 * 32 / 3


def test_export_and_loading_need_only_the_declared_libraries():
    blocked = "import sys; sys.modules.update(dict.fromkeys(['jax', 'pyarrow', 'huggingface_hub', 'torch']))"
    for code in (
        f"from fortress_experiments.exporting import export; export({ID!r}, deals=2)",
        f"import minari; data = minari.load_dataset({ID!r}); data[0]; data.recover_environment().reset()",
    ):
        subprocess.run([sys.executable, "-c", f"{blocked}; {code}"], check=True)
