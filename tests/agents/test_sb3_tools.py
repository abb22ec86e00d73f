"""Stable-Baselines3's own tools, over the single environment and over the batched adapter."""

from contextlib import closing

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor

from fortress_agents.sb3_env import FortressVecEnv
from tests.helpers import random_legal

pytestmark = pytest.mark.filterwarnings("ignore:The environment is already wrapped with a `Monitor`")
STRICT = {"on_illegal": "raise"}  # so a mask that goes astray fails the test


def dummy(**keywords):
    return make_vec_env("fortress_env:Fortress-v0", 2, seed=0, env_kwargs=STRICT, **keywords)


def subprocesses():
    return dummy(vec_env_cls=SubprocVecEnv)


def adapter():
    return FortressVecEnv(2, seed=[0, 1], **STRICT)  # the seeds of `make_vec_env`


@pytest.mark.parametrize("build", [subprocesses, adapter])
def test_vec_monitor_counts_the_same_episodes_over_each(build):
    with closing(VecMonitor(build())) as envs, closing(VecMonitor(dummy())) as reference:
        np.testing.assert_array_equal(envs.reset(), reference.reset())
        random, episodes = np.random.default_rng(0), 0
        for _ in range(60):
            actions = random_legal(get_action_masks(envs), random)
            (seen, _, ended, infos), (expected, _, _, their_infos) = (
                envs.step(actions),
                reference.step(actions),
            )
            np.testing.assert_array_equal(seen, expected)
            for row in np.flatnonzero(ended):
                episodes += 1
                assert infos[row]["episode"]["l"] == their_infos[row]["episode"]["l"]
                assert infos[row]["episode"]["r"] == pytest.approx(their_infos[row]["cards"] / 52)
        assert episodes == reference.episode_count > 2


@pytest.mark.parametrize("build", [dummy, subprocesses, adapter])
def test_maskable_ppo_trains_under_the_evaluation_callback(build, tmp_path):
    with (
        closing(VecMonitor(build())) as envs,
        closing(VecMonitor(adapter() if build is adapter else dummy())) as tests,
    ):
        callback = MaskableEvalCallback(tests, eval_freq=16, n_eval_episodes=4, log_path=tmp_path, verbose=0)
        MaskablePPO("MlpPolicy", envs, n_steps=16, batch_size=32, n_epochs=1, seed=0).learn(64, callback)
    logged = np.load(tmp_path / "evaluations.npz")
    assert logged["timesteps"].tolist() == [32, 64]
    assert logged["successes"].shape == logged["results"].shape == (2, 4)
