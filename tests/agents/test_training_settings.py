import dataclasses
import pickle

import numpy as np
import pytest

from fortress_agents.network import checkpoints
from fortress_agents.training import imitation, ppo
from fortress_agents.training.launch import train
from fortress_env import GAMES, FortressError
from tests.agents.runs import SIZES, SMALL, train_briefly, weights_of

CONFIGS = (imitation.ImitationConfig, ppo.PpoConfig)


@pytest.mark.parametrize(
    ("trainer", "settings", "message"),
    [
        ("ppo", {"minutes": 0}, "minutes should be greater than 0, not 0"),
        ("ppo", {"steps": 0}, "steps"),
        ("ppo", {"steps": 1.5}, "steps"),
        ("ppo", {"game": "chess"}, "unknown game"),
        ("ppo", {"device": "toaster"}, "device 'toaster'"),
        ("ppo", {"device": "meta"}, "device 'meta'"),
        ("ppo", {"threads": 10**5}, "threads"),
        ("ppo", {"colour": 1}, "no setting 'colour'"),
        ("ppo", {"texts": ["self=1"]}, "no setting 'self'"),
        ("ppo", {"texts": ["gamma"]}, "NAME=VALUE"),
        ("ppo", {"texts": ["gamma=NaN"]}, "gamma should be a finite number"),
        ("ppo", {"texts": ["gamma=" + "[" * 10**5]}, "gamma"),
        ("ppo", {"init": "absent"}, "'absent'"),
        ("ppo", {"init": ""}, "init"),
        ("ppo", {"learning_rate": 0}, "learning_rate"),
        ("ppo", {"learning_rate": 1e300}, "learning_rate"),
        ("ppo", {"width": 1}, "width"),
        ("ppo", {"width": 10**5, "hidden": 10**5}, "width, hidden and layers"),
        ("ppo", {"batch_size": 1}, "batch_size"),
        ("ppo", {"learned_share": 0}, "learned_share"),
        ("ppo", {"games": "citadel+chess"}, "unknown game"),
        ("ppo", {"games": "citadel+fortress:columns=3"}, "too seldom winnable"),
        ("ppo", {"envs": 2**20, "rollout": 2**20}, r"envs \* rollout"),
        ("ppo", {"gamma": 1.5}, "gamma"),
        ("ppo", {"clip_range": 0}, "clip_range"),
        ("ppo", {"clip_range": 1e300}, "clip_range"),
        ("ppo", {"reward": "gold"}, "reward should be 'cards' or 'win'"),
        ("ppo", {"resume": True}, "not a trained run"),
        ("imitation", {"temperature": 0}, "temperature"),
        ("imitation", {"trap_positions": 0}, "trap_positions"),
        ("imitation", {"easy_share": 2}, "easy_share"),
        ("imitation", {"games_per_update": 2**20, "tables": 2**20}, r"games_per_update \* tables"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_written(trainer, settings, message, tmp_path):
    with pytest.raises(FortressError, match=message):
        train_briefly(trainer, tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("config", CONFIGS)
def test_every_setting_refuses_nonsense_by_its_name(config):
    for field in dataclasses.fields(config):
        wrong_type = 1 if isinstance(field.default, bool) else True
        for value in (-1, -0.5, float("nan"), float("inf"), [], wrong_type):
            with pytest.raises(FortressError, match=f"^{field.name} should [^\n]{{1,80}}$"):
                config(**{field.name: value})


def test_a_config_is_a_dataclass_of_plain_values(tmp_path):
    config = ppo.PpoConfig(game=GAMES["citadel"], seed=np.int64(3), minutes=2, init=tmp_path, weight_decay=0)
    values = config.game, config.seed, config.minutes, config.init, config.weight_decay
    assert repr(values) == repr(("citadel", 3, 2.0, str(tmp_path), 0.0))
    assert pickle.loads(pickle.dumps(config)) == config
    with pytest.raises(FortressError, match="batch_size"):
        dataclasses.replace(config, batch_size=1)


@pytest.mark.parametrize(("module", "config", "name"), [*zip((imitation, ppo), CONFIGS, SIZES, strict=True)])
def test_a_trainer_can_be_called_with_its_config(module, config, name, tmp_path):
    settings = SMALL | SIZES[name] | {"steps": 128}
    module.train(config(**settings), tmp_path / "a")
    train(name, str(tmp_path / "b"), texts=[f"{key}={value}" for key, value in settings.items()])
    assert weights_of(tmp_path / "a") == weights_of(tmp_path / "b")
    with pytest.raises(FortressError, match="not both"):
        module.train(config(**settings), tmp_path / "a", resume=True, overwrite=True)


@pytest.mark.parametrize(("file", "out"), [("a", "a"), ("a", "a/run"), ("tensorboard", ".")])
def test_a_bad_destination_is_refused_before_training(file, out, tmp_path):
    (tmp_path / file).write_text("mine")
    with pytest.raises(FortressError, match="cannot write"):
        train_briefly("ppo", tmp_path / out, steps=2**50)
    assert (tmp_path / file).read_text() == "mine"
    assert not (tmp_path / checkpoints.RECORD_NAME).exists()
