import copy
import pickle

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import fortress_env
from fortress_env import FortressError
from tests.helpers import every_game, make_vec, random_legal

OPTIONS = [
    {},
    {"observation": "compact", "reward": "win", "on_illegal": "end", "concede": "always"},
    {"winnable_only": True, **fortress_env.ALL_ASSISTS},
]


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        assert_same([ours[key] for key in theirs], list(theirs.values()))
    elif isinstance(theirs, (tuple, list)) or getattr(theirs, "dtype", None) == np.dtype(object):
        for one, other in zip(ours, theirs, strict=True):
            assert_same(one, other)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


@every_game
@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("options", OPTIONS)
def test_the_batch_equals_sync_vector_env(game, mode, options):
    options = {"max_episode_steps": 12, **options}
    native = make_vec(game, 5, autoreset_mode=mode, **options)
    sync = make_vec(game, 5, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert (native.observation_space, native.action_space) == (sync.observation_space, sync.action_space)
    assert_same(native.reset(seed=range(11, 16)), sync.reset(seed=11))
    random = np.random.default_rng(0)
    for step in range(60):
        actions = random_legal(native.action_masks() | (random.random((5, 1)) < 0.1), random)
        result = native.step(actions)
        assert_same(result, sync.step(actions))
        where = result[2] | result[3] if mode is AutoresetMode.DISABLED else random.random(5) < 0.05
        if where.any():
            seed, extra = [(None, {}), ([1, None, 3, None, 5], {}), ([step] * 5, {"deal": 7})][step % 3]
            assert_same(
                *(env.reset(seed=seed, options={"reset_mask": where, **extra}) for env in (native, sync))
            )


def test_each_slot_can_be_given_its_deal_or_board():
    envs = make_vec(num_envs=3)
    assert envs.reset(options={"deal": np.array([4, 5, 6])})[1]["deal"].tolist() == [4, 5, 6]
    assert envs.reset(options={"deal": [1, "pysol:99999", 3]})[1]["deal"].tolist() == [1, -1, 3]
    boards = [fortress_env.deal(number) for number in (7, 8, 9)]
    assert envs.reset(options={"board": list(map(str, boards))})[1]["deal"].tolist() == [-1] * 3
    assert envs.positions == boards


@pytest.mark.parametrize("options", [{}, {"on_illegal": "raise"}])
def test_the_action_after_an_ending_is_not_looked_at(options):
    envs = make_vec(num_envs=2, concede="always", **options)
    envs.reset(seed=0)
    envs.step([100, 100])
    assert not envs.step([-5, 10**9])[2].any()


@pytest.mark.parametrize("action", [101, -1, -2, 256, 2**32, -(2**63)])
def test_an_action_outside_the_space_is_refused_though_illegal_ones_are_not(action):
    envs = make_vec(num_envs=40)
    envs.reset(options={"deal": 1})
    with pytest.raises(FortressError, match="env 33"):
        envs.step([79] * 33 + [action] + [79] * 6)
    assert envs.positions == [fortress_env.deal(1)] * 40


def test_a_finished_slot_cannot_step_without_autoreset():
    envs = make_vec(num_envs=2, concede="always", autoreset_mode="Disabled")
    envs.reset(options={"deal": 1})
    envs.step([1, 100])
    with pytest.raises(ResetNeeded, match="env 1"):
        envs.step([0, 0])


BAD_CALLS = [
    *(
        lambda envs, a=a: envs.step(a)
        for a in ([79, 101], [79, -1], [79, -2], [79, 1], [79], [79.0, 79.0], None)
    ),
    lambda envs: envs.step(np.array([79, 2**64 - 2], np.uint64)),
    *(lambda envs, s=s: envs.reset(seed=s) for s in ([1], [1, -1], -1, 1.5)),
    *(lambda envs, d=d: envs.reset(seed=0, options={"deal": d}) for d in ([2, -1], [1, 2, 3])),
    *(
        lambda envs, m=m: envs.reset(options={"reset_mask": np.array(m)})
        for m in ([1, 0], [True], [False] * 2)
    ),
]


@pytest.mark.parametrize("call", BAD_CALLS)
def test_bad_input_changes_no_slot(call):
    envs = make_vec(num_envs=2, on_illegal="raise")
    envs.reset(seed=5, options={"deal": 1})
    untouched = copy.deepcopy(envs)
    with pytest.raises(FortressError):
        call(envs)
    assert_same(envs.step([79, 79]), untouched.step([79, 79]))
    assert_same(envs.reset(), untouched.reset())


def test_results_are_never_overwritten_by_later_steps():
    envs = pickle.loads(pickle.dumps(make_vec(num_envs=8)))
    random = np.random.default_rng(0)
    first = envs.step(random_legal(envs.reset(seed=0)[1]["action_mask"], random))
    kept = copy.deepcopy(first)
    for _ in range(10):
        envs.step(random_legal(envs.action_masks(), random))
    assert_same(first, kept)


def test_a_partial_reset_keeps_the_other_slots_statistics():
    envs = RecordEpisodeStatistics(make_vec(num_envs=2, autoreset_mode="Disabled", concede="always"))
    envs.reset(options={"deal": 1})
    envs.step(np.array([1, 100]))
    envs.reset(options={"reset_mask": np.array([False, True]), "deal": 1})
    assert envs.step(np.array([100, 100]))[4]["episode"]["l"].tolist() == [2, 1]


@pytest.mark.parametrize("options", [{}, {"observation": "compact", **fortress_env.ALL_ASSISTS}])
def test_a_batch_too_large_for_the_cache_equals_its_halves(options):
    whole, *halves = (make_vec(num_envs=size, max_episode_steps=4, **options) for size in (8200, 4100, 4100))
    random = np.random.default_rng(0)
    for envs, first in zip((whole, *halves), (0, 0, 4100), strict=True):
        envs.reset(seed=range(first, first + envs.num_envs))
    for _ in range(7):
        actions = random_legal(whole.action_masks(), random)
        results = [
            envs.step(each)
            for envs, each in zip((whole, *halves), (actions, *np.split(actions, 2)), strict=True)
        ]
        for ours, *parts in zip(*([*result[:4], *result[4].values()] for result in results), strict=True):
            assert np.array_equal(ours, np.concatenate(parts))


def test_threads_change_nothing():
    pair = [make_vec(num_envs=12_301, observation="compact", threads=threads) for threads in (1, 3)]
    assert_same(*(envs.reset(seed=0) for envs in pair))
    random = np.random.default_rng(0)
    for _ in range(8):
        actions = random_legal(pair[0].action_masks(), random)
        assert_same(*(envs.step(actions) for envs in pair))


@pytest.mark.parametrize("limit", [-1, None])
def test_the_step_limit_can_be_lifted(limit):
    envs = make_vec(num_envs=1, max_episode_steps=limit)
    envs.reset(options={"deal": 1})
    assert not any(envs.step([1])[3][0] for _ in range(510))


def native_and_sync(**options):
    return [
        make_vec(num_envs=3, vectorization_mode=mode, **options) for mode in ("vector_entry_point", "sync")
    ]


@pytest.mark.parametrize("render_mode", [None, "ansi", "rgb_array"])
def test_call_and_get_attr_equal_sync_vector_envs(render_mode):
    pair = native_and_sync(render_mode=render_mode, **fortress_env.ALL_ASSISTS)
    for envs in pair:
        envs.reset(seed=[1, 2, 3], options={"deal": 2})
        envs.step(random_legal(np.array(envs.call("action_masks")), np.random.default_rng(0)))
    for name in ("action_masks", "render"):
        assert_same(*(envs.call(name) for envs in pair))
    for name in ("position", "game", "options", "render_mode", "action_space", "observation_space"):
        assert pair[0].get_attr(name) == pair[1].get_attr(name)
    assert pair[0].get_attr("np_random_seed") == (1, 2, 3)
    assert_same(*([each.random() for each in envs.get_attr("np_random")] for envs in pair))
    assert_same(*(envs.call("describe_action", action=100) for envs in pair))
    with pytest.raises(AttributeError, match="colour"):
        pair[0].call("colour")


def test_a_slots_spec_makes_a_single_env():
    spec = make_vec(observation="compact", max_episode_steps=9, threads=2).get_attr("spec")[1]
    assert (spec.id, spec.max_episode_steps, spec.make().observation_space.shape) == (
        "Fortress-v0",
        9,
        (104,),
    )


def test_calls_that_play_change_the_batch():
    pair = native_and_sync(game="freecell", max_episode_steps=3, mask_repeats=True)
    with pytest.raises(ResetNeeded):
        pair[0].call("position")
    assert_same(*(envs.call("reset", seed=4, options={"deal": 1}) for envs in pair))
    saved = [envs.call("save")[0] for envs in pair]
    assert_same(*(envs.step(np.array([8, 1, 1])) for envs in pair))
    for _ in range(2):
        assert_same(*(envs.call("step", 1) for envs in pair))
    assert_same(*(envs.call("restore", each) for envs, each in zip(pair, saved, strict=True)))
    assert pair[0].positions == [fortress_env.deal(1, "freecell")] * 3
    assert_same(*(envs.reset() for envs in pair))


def test_set_attr_equals_sync_vector_envs_and_survives_a_copy():
    pair = native_and_sync()
    for envs in pair:
        envs.reset(seed=0)
        envs.set_attr("level", 1)
        envs.set_attr("label", ["a", "b", "c"])
        envs.set_attr("np_random", [np.random.default_rng(seed) for seed in range(3)])
        with pytest.raises(ValueError, match="3"):
            envs.set_attr("level", [2, 2])
    copies = copy.deepcopy(pair[0]), pickle.loads(pickle.dumps(pair[0]))
    expected = pair[1].reset()
    for envs in (pair[0], *copies):
        assert_same(envs.reset(), expected)
        for name in ("level", "label", "position", "np_random_seed"):
            assert envs.get_attr(name) == pair[1].get_attr(name)
