"""`make test-oldest` installs Tianshou apart from the other packages, and runs this file with it."""

from importlib.util import find_spec

import numpy as np
import pytest
import torch

from fortress_env.wrappers import mask_in_observation
from tests.helpers import make

pytestmark = pytest.mark.skipif(not find_spec("tianshou"), reason="`make test-oldest` runs this")


@pytest.mark.parametrize("observation", ["planes", "compact"])
def test_dqn_explores_and_learns_with_only_legal_moves(observation):
    from tianshou.algorithm import DQN
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv
    from tianshou.utils.net.common import Net
    from tianshou.utils.torch_utils import policy_within_training_step

    def build():
        return mask_in_observation(make(observation=observation, on_illegal="raise"), "tianshou")

    torch.manual_seed(0), np.random.seed(0)
    env, envs, buffer = build(), DummyVectorEnv([build] * 4), VectorReplayBuffer(400, 4)
    envs.seed(0)
    net = Net(state_shape=env.observation_space["obs"].shape, action_shape=101, hidden_sizes=[8])
    policy = DiscreteQLearningPolicy(model=net, action_space=env.action_space, eps_training=0.5)
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory())
    with policy_within_training_step(policy):
        collector = Collector(dqn, envs, buffer, exploration_noise=True)
        collected = collector.collect(200, reset_before_collect=True)
        assert np.isfinite(dqn.update(buffer, 32).loss)
    assert (collected.n_collected_steps, collected.n_collected_episodes > 4) == (200, True)
