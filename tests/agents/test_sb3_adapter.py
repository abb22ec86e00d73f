import copy
import pickle

import numpy as np
import pytest
from gymnasium.wrappers import DtypeObservation
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import fortress_env
from fortress_agents import make_agent
from fortress_agents.network import Shape
from fortress_agents.sb3_env import FortressVecEnv
from fortress_agents.sb3_policy import FortressPolicy
from fortress_env import FortressError
from fortress_experiments import evaluate
from tests.helpers import make, make_vec, random_legal


@pytest.mark.parametrize("reset_options", [None, {"deal": 2}, [{}, {"deal": 3}, None]])
def test_the_adapter_equals_dummy_vec_env(reset_options):
    pair = FortressVecEnv(3, max_episode_steps=6), DummyVecEnv([lambda: make(max_episode_steps=6)] * 3)
    pair[0].seed([4, 5, 6]), pair[1].seed(4)
    assert pair[0].reset_infos == pair[1].reset_infos
    for envs in pair:
        envs.set_options(reset_options)
    np.testing.assert_equal(*(envs.reset() for envs in pair))
    random = np.random.default_rng(0)
    for _ in range(40):
        np.testing.assert_equal(*map(get_action_masks, pair))
        np.testing.assert_equal(*(envs.reset_infos for envs in pair))
        actions = random_legal(get_action_masks(pair[0]), random)
        ours, theirs = (envs.step(actions) for envs in pair)
        np.testing.assert_equal(ours, theirs)
        assert ours[1].dtype == theirs[1].dtype
    np.testing.assert_equal(*(envs.reset() for envs in pair))


def test_reset_infos_are_right_however_late_they_are_read():
    pair = adapter_and_dummy(
        game="citadel", max_episode_steps=4, winnable_only=True, **fortress_env.ALL_ASSISTS
    )
    for envs in pair:
        for _ in range(10):
            envs.step(get_action_masks(envs).argmax(axis=1))
        envs.env_method("reset", options={"board": fortress_env.deal(1, "citadel")}, indices=0)
        envs.step(get_action_masks(envs).argmax(axis=1))
    np.testing.assert_equal(*(envs.reset_infos for envs in pair))


def first_deals(envs):
    envs.reset()
    return [info["deal"] for info in envs.reset_infos]


def test_one_seed_is_spread_as_on_the_native_batch():
    deals = [first_deals(FortressVecEnv(64, seed=seed)) for seed in (0, 1)]
    assert deals[0] == make_vec(num_envs=64).reset(seed=0)[1]["deal"].tolist()
    assert len({*deals[0], *deals[1]}) == 128
    envs = FortressVecEnv(64)
    MaskablePPO("MlpPolicy", envs, seed=1)
    assert first_deals(envs) == deals[1]
    chosen = envs.seed()
    assert first_deals(envs) == first_deals(FortressVecEnv(64, seed=chosen)) != deals[1]


@pytest.mark.parametrize("seed", [-1, 1.5, [1], [1, -1]])
def test_a_bad_seed_is_refused_at_once(seed):
    with pytest.raises(FortressError, match="seed"):
        FortressVecEnv(2, seed=seed)


def adapter_and_dummy(**options):
    pair = FortressVecEnv(3, seed=[0, 1, 2], **options), DummyVecEnv([lambda: make(**options)] * 3)
    pair[1].seed(0)
    for envs in pair:
        envs.reset()
    return pair


def test_attributes_and_methods_are_each_slots_own():
    pair = ours, theirs = adapter_and_dummy(game="freecell")
    for envs in pair:
        envs.step(np.array([8, 8, 8]))
        envs.set_attr("level", 1)
        envs.set_attr("level", 2, indices=[1])
    for name in ("action_space", "observation_space", "metadata", "position", "np_random_seed", "level"):
        assert ours.get_attr(name) == theirs.get_attr(name)
        assert ours.get_attr(name, 2) == theirs.get_attr(name, 2)
    assert (ours.has_attr("action_masks"), ours.has_attr("colour")) == (True, False)
    assert ours.metadata["render_fps"] == 4
    np.testing.assert_equal(*(envs.env_method("reset", options={"deal": 1}, indices=[2, 0]) for envs in pair))
    np.testing.assert_equal(*(envs.env_method("action_masks", indices=1) for envs in pair))
    for envs in (copy.deepcopy(ours), pickle.loads(pickle.dumps(ours)), ours):
        np.testing.assert_equal(get_action_masks(envs), get_action_masks(theirs))


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_rendering_equals_dummy_vec_envs(mode):
    pair = adapter_and_dummy(render_mode=mode)
    np.testing.assert_equal(*(envs.render() for envs in pair))
    np.testing.assert_equal(*(envs.env_method("render") for envs in pair))


def test_a_window_shows_each_step_once(monkeypatch):
    shown = []
    monkeypatch.setattr("fortress_env.render.viewer.Viewer._show", lambda *arguments: shown.append(1))
    envs = FortressVecEnv(3, render_mode="human")
    envs.reset()
    envs.step(np.zeros(3, int))
    assert (envs.render(), len(shown)) == (None, 3)


def small_model(envs):
    return MaskablePPO("MlpPolicy", envs, n_steps=8, batch_size=16, n_epochs=1, seed=0)


@pytest.mark.parametrize(
    "build",
    [
        lambda: FortressVecEnv(16, observation="compact"),
        lambda: DummyVecEnv([lambda: DtypeObservation(make(observation="compact"), np.float32)] * 16),
    ],
)
def test_a_model_under_vec_normalize_stores_what_it_acted_on(build):
    class Compare(BaseCallback):
        acted_on = ()

        def _on_step(self):
            self.acted_on += (self.locals["obs_tensor"].numpy(),)
            return True

        def _on_rollout_end(self):
            self.stored = self.model.rollout_buffer.observations.copy()

    small_model(VecNormalize(build())).learn(128, compare := Compare())
    np.testing.assert_array_equal(compare.stored, compare.acted_on)
    assert (compare.stored % 1).any()


def test_models_move_between_the_adapter_and_int8_environments(tmp_path):
    """The adapter's own space was int8 in release 0.1.0, so this is also how its models load."""
    builders = (
        lambda: DummyVecEnv([lambda: make(observation="compact")] * 2),
        lambda: FortressVecEnv(2, observation="compact"),
    )
    for trained_on, goes_on_in in (builders, builders[::-1]):
        small_model(trained_on()).learn(16).save(tmp_path / "model.zip")
        model = MaskablePPO.load(tmp_path / "model.zip", goes_on_in())
        model.set_env(envs := goes_on_in())
        assert model.learn(16, reset_num_timesteps=False).num_timesteps == 32
        observations, masks = envs.reset(), get_action_masks(envs)
        assert observations[0] in envs.observation_space
        assert masks[[0, 1], model.predict(observations, action_masks=masks)[0]].all()
    assert envs.observation_space != FortressVecEnv(2).observation_space


@pytest.mark.parametrize(
    ("prefix", "policy", "keywords", "options"),
    [
        ("sb3", "MlpPolicy", {}, {}),
        ("sb3", FortressPolicy, {"shape": Shape(8, 8, 1)}, {"observation": "compact"}),
        ("sb3-assisted", FortressPolicy, {"shape": Shape(8, 8, 1)}, fortress_env.ALL_ASSISTS),
    ],
)
def test_a_users_model_trains_and_is_evaluated(prefix, policy, keywords, options, tmp_path):
    model = MaskablePPO(
        policy, FortressVecEnv(4, **options), n_steps=8, batch_size=16, policy_kwargs=keywords, seed=0
    )
    model.learn(32).save(tmp_path / "model.zip")
    (score,) = evaluate(f"{prefix}:{tmp_path / 'model.zip'}", "1-4").scores.values()
    assert score.mean_moves > 1
    with pytest.raises(FortressError, match="say sb3:"):
        make_agent(str(tmp_path / "model.zip"))
    with pytest.raises(FortressError, match="not trained on"):
        make_agent(f"sb3:{tmp_path / 'model.zip'}", "freecell")
