import copy

import numpy as np
import pytest

from fortress_env import FortressError
from tests.helpers import make, make_vec

BUILDERS = [make, make_vec, lambda: make_vec(num_envs=1)]
FIRST_DEALS_OF_SEED_0 = [1081593856, 8116097074, 7253027815]


def next_deals(env, count=3, seed=None):
    return [np.array(env.reset(seed=None if n else seed)[1]["deal"]).tolist() for n in range(count)]


def test_batches_with_neighbouring_seeds_share_no_deal():
    seeds = (0, 1, 2, 256, 2**63, 2**86)
    deals = np.array([next_deals(make_vec(num_envs=256), 4, seed) for seed in seeds])
    assert len(np.unique(deals)) == deals.size


def test_slot_0_has_the_seeds_own_stream_and_the_others_no_small_or_reserved_one():
    envs = make_vec(num_envs=3)
    deals = np.array(next_deals(envs, seed=np.int64(7)))
    assert deals[:, 0].tolist() == next_deals(make(), seed=7)
    assert min(envs.get_attr("np_random_seed")[1:]) > 2**160


def test_a_slots_stream_is_the_same_in_every_release_and_size_of_batch():
    assert make_vec(num_envs=3).reset(seed=0)[1]["deal"].tolist() == FIRST_DEALS_OF_SEED_0
    assert make_vec(num_envs=50).reset(seed=0)[1]["deal"][:3].tolist() == FIRST_DEALS_OF_SEED_0


def test_a_list_gives_each_slot_its_own_entry():
    deals = np.array(next_deals(make_vec(num_envs=3), seed=[5, 6, 5]))
    assert deals.T.tolist() == [next_deals(make(), seed=seed) for seed in (5, 6, 5)]


def test_one_seed_gives_a_slot_the_same_stream_in_a_partial_reset():
    envs = make_vec(num_envs=3)
    whole = envs.reset(seed=9)[1]["deal"]
    envs.reset(seed=1)
    assert (
        envs.reset(seed=9, options={"reset_mask": np.array([False, False, True])})[1]["deal"][2] == whole[2]
    )


@pytest.mark.parametrize("build", BUILDERS)
@pytest.mark.parametrize("asked_first", [False, True])
def test_np_random_seed_repeats_an_unseeded_run(build, asked_first):
    env = build()
    early = env.np_random_seed if asked_first else None
    deals = next_deals(env)
    assert early in (None, env.np_random_seed)
    assert next_deals(build(), seed=env.np_random_seed) == deals != next_deals(build())


@pytest.mark.parametrize("seed", [3, [4, 5, 6, 7], [None, 5, None, 7]])
def test_np_random_seed_repeats_a_seeded_batch(seed):
    envs = make_vec()
    deals = next_deals(envs, seed=seed)
    assert next_deals(make_vec(), seed=envs.np_random_seed) == deals
    assert (envs.np_random_seed == 3) == (seed == 3)


@pytest.mark.parametrize("build", BUILDERS)
def test_an_assigned_generator_decides_the_deals(build):
    def deals_from(seed, env):
        env.np_random = generator = np.random.default_rng(seed)
        deals = next_deals(env)
        assert (env.np_random, env.np_random_seed) == (generator, -1)
        return deals

    used = build()
    used.reset(seed=0)
    assert deals_from(1, used) == deals_from(1, used) == deals_from(1, build()) != deals_from(2, used)
    assert next_deals(used, seed=0) == next_deals(build(), seed=0)


def test_an_assigned_generator_decides_autoresets_too():
    def deals_after(first_seed):
        envs = make_vec(concede="always", autoreset_mode="SameStep")
        envs.reset(seed=first_seed)
        envs.np_random = np.random.default_rng(1)
        return envs.step([100] * 4)[4]["deal"].tolist()

    assert deals_after(0) == deals_after(1)


@pytest.mark.parametrize("build", BUILDERS)
def test_only_a_generator_can_be_assigned(build):
    env = build()
    env.reset(seed=0)
    untouched = copy.deepcopy(env)
    with pytest.raises(FortressError, match="Generator"):
        env.np_random = 5
    assert next_deals(env) == next_deals(untouched)
