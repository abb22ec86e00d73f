import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector

from fortress_env import FortressError, States
from fortress_env.wrappers import mask_in_observation
from tests.helpers import make, make_vec, random_legal

LAYOUTS = [
    ("rllib", "observations", "action_mask", np.float32),
    ("tianshou", "obs", "mask", np.bool_),
    ("torchrl", "observation", "action_mask", np.bool_),
]


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
@pytest.mark.parametrize("kind", ["planes", "compact"])
@pytest.mark.parametrize(("library", "board_key", "mask_key", "mask_type"), LAYOUTS)
def test_each_library_gets_its_keys_and_dtypes(kind, library, board_key, mask_key, mask_type):
    plain, env = make(observation=kind), mask_in_observation(make(observation=kind), library)
    check_env(env, skip_render_check=True)
    (board, info), (seen, _) = (each.reset(options={"deal": 2}) for each in (plain, env))
    for _ in range(2):
        assert seen in env.observation_space
        board = board.ravel().astype(np.float32) if library == "rllib" else board
        assert data_equivalence(seen, {board_key: board, mask_key: info["action_mask"].astype(mask_type)})
        (board, *_, info), (seen, *_) = [each.step(seen[mask_key].argmax()) for each in (plain, env)]
    assert env.spec.make().observation_space == env.observation_space


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(("library", "mask_key"), [(layout[0], layout[2]) for layout in LAYOUTS])
def test_a_wrapped_batch_equals_a_batch_of_wrapped_envs(mode, library, mask_key):
    ours = mask_in_observation(make_vec(num_envs=4, autoreset_mode=mode), library)
    theirs = SyncVectorEnv([lambda: mask_in_observation(make(), library)] * 4, autoreset_mode=mode)
    assert ours.observation_space == theirs.observation_space
    (seen, _), (expected, _) = ours.reset(seed=[3, 4, 5, 6]), theirs.reset(seed=3)
    random, endings = np.random.default_rng(0), 0
    for _ in range(30):
        assert data_equivalence(seen, dict(expected))
        actions = random_legal(seen[mask_key], random)
        (seen, _, ended, _, info), (expected, *_, their_info) = ours.step(actions), theirs.step(actions)
        endings += ended.sum()
        assert data_equivalence(list(info.get("final_obs", ())), list(their_info.get("final_obs", ())))
        if mode is AutoresetMode.DISABLED and ended.any():
            seen, expected = (env.reset(options={"reset_mask": ended})[0] for env in (ours, theirs))
    assert endings > 4


def test_an_unknown_library():
    with pytest.raises(FortressError, match="'rllib', 'tianshou', 'torchrl'"):
        mask_in_observation(make(), "ray")


def assert_play_alike(ours, theirs):
    assert data_equivalence(ours.reset(seed=range(5, 5 + ours.num_envs))[0], theirs.reset(seed=5)[0])
    random = np.random.default_rng(0)
    for _ in range(30):
        actions = random_legal(ours.unwrapped.action_masks(), random)
        assert data_equivalence(ours.step(actions), theirs.step(actions))
    theirs.close()


@pytest.mark.parametrize(
    "wrap",
    [
        vector.FlattenObservation,
        vector.NormalizeObservation,
        vector.NormalizeReward,
        vector.DictInfoToList,
        lambda envs: vector.DtypeObservation(envs, np.float32),
        lambda envs: vector.ClipReward(envs, 0, 0.01),
    ],
)
def test_gymnasiums_vector_wrappers(wrap):
    native, sync = (
        wrap(make_vec(observation="compact", vectorization_mode=mode))
        for mode in ("vector_entry_point", "sync")
    )
    assert_play_alike(native, sync)


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_async_vector_env(context):
    assert_play_alike(make_vec(num_envs=2), AsyncVectorEnv([make] * 2, context=context))


def test_a_partial_reset_after_restore_gives_the_restored_masks():
    envs = mask_in_observation(make_vec(num_envs=3, autoreset_mode="Disabled"), "torchrl")
    envs.reset(seed=0)
    states = States.of([1, 2, 3])
    envs.unwrapped.restore(states)
    seen, _ = envs.reset(options={"reset_mask": np.array([True, False, False])})
    assert np.array_equal(seen["action_mask"][1:], states.masks[1:])
