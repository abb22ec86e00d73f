import json
import signal
import subprocess
import time

import numpy as np
import pytest
import torch

import fortress_env
from fortress_agents.builtin.choosing import CHOICE_OPTIONS, successors
from fortress_agents.network import Shape, checkpoints
from fortress_agents.network.model import Network
from fortress_agents.training import labels, seeds
from fortress_agents.training.launch import train
from fortress_env import GAMES, FortressError
from fortress_env.batch import Batch
from fortress_experiments import evaluate
from tests.helpers import FORTRESS, allow_ctrl_c, every_game

SMALL = {"width": 16, "hidden": 16, "layers": 1, "validation_deals": 3}
SIZES = {
    "imitation": {"games_per_update": 32, "easy_share": 1.0},
    "ppo": {"envs": 8, "rollout": 8, "batch_size": 32},
}
both_trainers = pytest.mark.parametrize("trainer", list(SIZES))


def train_briefly(trainer, folder, **settings):
    return train(trainer, folder, **SMALL | SIZES[trainer] | {"steps": 128} | settings)


def weights_of(folder):
    return checkpoints.read_record(folder)["files"]["weights"]


@both_trainers
def test_a_seed_fixes_the_run_and_its_folder_is_an_agent(trainer, tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        train_briefly(trainer, tmp_path / name, seed=seed)
    assert weights_of(tmp_path / "a") == weights_of(tmp_path / "b") != weights_of(tmp_path / "c")
    assert list((tmp_path / "a" / "tensorboard").glob("events.*"))
    assert evaluate(tmp_path / "a", "1-5").scores[str(tmp_path / "a")].wins.total == 5


def test_imitation_learns(tmp_path):
    settings = {"width": 32, "hidden": 32, "layers": 2, "validation_deals": 60, "learning_rate": 0.01}
    untrained, trained = (
        train_briefly("imitation", tmp_path / str(n), steps=n, **settings) for n in (32, 6400)
    )
    assert trained.record["curve"][-1]["won"] > untrained.record["curve"][-1]["won"] + 0.15


def test_ppo_starts_from_a_checkpoint_and_changes_it(tmp_path):
    first = train_briefly("imitation", tmp_path / "a").network.embed.weight
    second = train_briefly("ppo", tmp_path / "b", init=str(tmp_path / "a"), seed=1).network.embed.weight
    assert 0 < (first - second).abs().max() < 0.05


@both_trainers
def test_no_evaluation_deal_is_trained_on_and_seeds_share_none(trainer, tmp_path, monkeypatch):
    dealt, deal_next = [], Batch.deal_next

    def spy(batch, where):
        report = deal_next(batch, where)
        dealt[-1].update(report.deals.tolist())
        return report

    monkeypatch.setattr(Batch, "deal_next", spy)
    for seed in (0, 1):
        dealt.append(set())
        train_briefly(trainer, tmp_path / str(seed), seed=seed, steps=512)
    dealt.append(set(seeds.validation_deals(GAMES["fortress"], 50).tolist()))
    assert min(map(len, dealt)) > 20
    assert min(set.union(*dealt)) > 1_000_000
    assert len(set.union(*dealt)) == sum(map(len, dealt))


@every_game
def test_labels_never_call_a_lost_choice_winning(game):
    games = Batch(GAMES[game], 20, CHOICE_OPTIONS)
    games.seed(np.arange(20), range(20))
    games.deal_next(np.ones(20, bool))
    children = successors(games)
    wins = np.isfinite(labels.label(games, labels.LabelConfig()).cost)[children.parents, children.choices]
    truth = fortress_env.solve_many(children.report.observations, game).winnable
    assert not (wins & ~truth).any()
    assert wins.sum() > 0.6 * truth.sum() > 0


def test_a_run_is_never_overwritten_unasked(tmp_path):
    train_briefly("imitation", tmp_path)
    before = weights_of(tmp_path)
    with pytest.raises(FortressError, match="already holds a run"):
        train_briefly("imitation", tmp_path, seed=1)
    with pytest.raises(FortressError, match="is finished"):
        train("imitation", tmp_path, resume=True)
    assert weights_of(tmp_path) == before
    train_briefly("imitation", tmp_path, seed=1, overwrite=True)
    assert [path.name for path in tmp_path.glob("*.safetensors*")] == [weights_of(tmp_path)] != [before]


@pytest.mark.parametrize(("trainer", "stop"), [("imitation", signal.SIGKILL), ("ppo", signal.SIGINT)])
def test_a_stopped_run_resumes(trainer, stop, tmp_path):
    settings = [f"--set={name}={value}" for name, value in (SMALL | SIZES[trainer]).items()]
    command = [*FORTRESS, "train", trainer, "--out", tmp_path, "--set=checkpoint_seconds=0", *settings]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=allow_ctrl_c) as process:
        while process.poll() is None and not (
            (tmp_path / "run.json").exists() and checkpoints.read_record(tmp_path)["steps"]
        ):
            time.sleep(0.05)
        process.send_signal(stop)
    stopped = checkpoints.read_record(tmp_path)
    assert checkpoints.read_tensors(tmp_path, stopped, "optimizer")
    with pytest.raises(FortressError, match="started with seed=0"):
        train(trainer, tmp_path, resume=True, seed=5)
    record = train(trainer, tmp_path, resume=True, steps=stopped["steps"] + 64).record
    assert (record["finished"], record["steps"]) == (True, stopped["steps"] + 64)
    assert record["curve"][: len(stopped["curve"])] == stopped["curve"]


@pytest.mark.parametrize(
    "settings",
    [
        {"minutes": -1},
        {"steps": 0},
        {"seed": -1},
        {"device": "toaster"},
        {"colour": 1},
        {"layers": "many"},
        {"init": "absent"},
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_written(settings, tmp_path):
    with pytest.raises(FortressError):
        train_briefly("ppo", tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def edit_record(folder, **changes):
    (folder / "run.json").write_text(json.dumps(checkpoints.read_record(folder) | changes))


def flip_a_bit(folder):
    content = bytearray((folder / weights_of(folder)).read_bytes())
    content[-5] ^= 1
    (folder / weights_of(folder)).write_bytes(content)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (flip_a_bit, "checksum"),
        (lambda folder: (folder / weights_of(folder)).unlink(), "damaged"),
        (lambda folder: (folder / "run.json").write_text('{"format": 1, "ga'), "damaged"),
        (lambda folder: (folder / "run.json").write_text("[]"), "damaged"),
        (lambda folder: edit_record(folder, format=2), "format 2"),
        (lambda folder: edit_record(folder, game="freecell"), "trained on freecell"),
        (lambda folder: edit_record(folder, shape={"width": 10**6, "layers": 1}), "do not fit"),
    ],
)
def test_a_bad_checkpoint_gets_a_clear_error(damage, message, tmp_path):
    network = Network(GAMES["fortress"], Shape(8, 8, 1))
    checkpoints.save(tmp_path, network, {})
    assert torch.equal(checkpoints.load_network(tmp_path, "fortress").embed.weight, network.embed.weight)
    damage(tmp_path)
    with pytest.raises(FortressError, match=message):
        checkpoints.load_network(tmp_path, "fortress")


@every_game
def test_shipped_weights_are_small_and_say_how_they_were_made(game):
    folder = checkpoints.shipped_folder(GAMES[game])
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 3_000_000
    record = checkpoints.read_record(folder)
    assert f"--seed {record['config']['seed']}" in record["commands"][-1]
    assert record["seconds"] > 0
