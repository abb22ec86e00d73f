import pytest
import torch
from gymnasium.vector import AutoresetMode
from torchrl.envs import ActionMask, GymEnv, GymWrapper, TransformedEnv
from torchrl.envs.utils import check_env_specs

from fortress_env.wrappers import mask_in_observation
from tests.helpers import make, make_vec


@pytest.mark.parametrize("mode", [None, AutoresetMode.DISABLED])
def test_a_masked_rollout_plays_only_legal_moves(mode):
    ours = make() if mode is None else make_vec(autoreset_mode=mode)
    wrapped = GymWrapper(mask_in_observation(ours, "torchrl"), categorical_action_encoding=True)
    env = TransformedEnv(wrapped, ActionMask())
    torch.manual_seed(0)
    env.set_seed(0)
    rollout = env.rollout(60, break_when_any_done=False)
    assert rollout["observation"].shape[-3:] == (60, 52, 32)
    assert rollout["action_mask"].gather(-1, rollout["action"][..., None]).all()
    ended = rollout["next", "terminated"][..., 0]
    assert ended.sum() > 2
    assert not rollout["next", "action_mask"][ended][:, :-1].any()  # the last position, not the next deal


@pytest.mark.parametrize(
    ("options", "key", "shape"),
    [
        ({}, "observation", (52, 32)),
        ({"observation": "compact", "categorical_action_encoding": True}, "observation", (104,)),
        ({"frame_skip": 2}, "observation", (52, 32)),
        ({"from_pixels": True}, "pixels", (672, 896, 3)),
    ],
)
def test_gym_env_makes_it_by_name(options, key, shape):
    env = GymEnv("fortress_env:Fortress-v0", **options)
    env.set_seed(0)
    check_env_specs(env)
    assert env.rollout(3, break_when_any_done=False)[key].shape == (3, *shape)
