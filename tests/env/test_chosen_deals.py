import copy
import pickle
from collections import Counter

import numpy as np
import pytest

import fortress_env
from fortress_agents.sb3_env import FortressVecEnv
from fortress_env import ALL_ASSISTS, FortressError, Position, deal, replay, solve
from fortress_env.tiers import TIERS, tier_deals
from tests.helpers import make, make_vec, random_legal

MODES = ["NextStep", "SameStep", "Disabled"]


def along_a_win():
    return replay(deal(2), solve(2).actions)[10:60:10]


def draws(env, count, seed=0):
    return [env.reset(seed=None if index else seed)[1]["deal"] for index in range(count)]


def play_batch(envs, steps=60):
    """Everything that it returns, and the positions in which episodes began."""
    observations, info = envs.reset(seed=list(range(envs.num_envs)))
    random, seen, starts = np.random.default_rng(0), [], list(observations)
    mode, ended = envs.metadata["autoreset_mode"].value, np.zeros(envs.num_envs, np.bool_)
    for _ in range(steps):
        observations, _, terminated, truncated, info = envs.step(random_legal(info["action_mask"], random))
        began, ended = ended, terminated | truncated
        if mode == "Disabled" and ended.any():
            observations, _ = envs.reset(options={"reset_mask": ended})
            info["action_mask"] = np.array(envs.unwrapped.call("action_masks"))
        starts += list(observations[began if mode == "NextStep" else ended])
        seen.append((observations.tolist(), info["deal"].tolist(), info["action_mask"].tolist()))
    return seen, {Position.from_observation(start) for start in starts}


@pytest.mark.parametrize(
    ("deals", "numbers"),
    [
        ([7, 3, 2**33 - 1], {3, 7, 2**33 - 1}),
        (np.array([5, 6]), {5, 6}),
        (range(30, 0, -10), {10, 20, 30}),
        ("3,5,10-12", {3, 5, 10, 11, 12}),
        ("pysol:4,pysol:123456", {4, -1}),
        (9, {9}),
        (iter([1, 2]), {1, 2}),
    ],
)
def test_resets_draw_the_listed_deals_evenly(deals, numbers):
    env = fortress_env.FortressEnv(deals=deals)
    counts = Counter(draws(env, 600))
    assert set(counts) == numbers
    assert min(counts.values()) > 0.75 * 600 / len(numbers)
    number = env.reset()[1]["deal"]
    assert env.position == deal("pysol:123456" if number < 0 else number)


def test_the_seed_fixes_the_draws_and_a_vast_range_takes_no_room():
    env = make(deals=range(2**33))
    assert draws(env, 5) == draws(env, 5) == draws(make(deals="0-8589934591"), 5) != draws(env, 5, seed=1)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["deals", "positions"])
def test_they_hold_through_every_autoreset_as_in_single_environments(mode, kind):
    positions = along_a_win() if kind == "positions" else [deal(number) for number in (2, 3, 4)]
    options = {"deals": positions if kind == "positions" else [2, 3, 4], "observation": "compact"}
    native, starts = play_batch(make_vec(num_envs=6, autoreset_mode=mode, max_episode_steps=7, **options))
    singles = make_vec(
        num_envs=6,
        vectorization_mode="sync",
        vector_kwargs={"autoreset_mode": mode},
        max_episode_steps=7,
        **options,
    )
    assert starts == set(positions)
    assert native == play_batch(singles)[0]


@pytest.mark.parametrize("options", [{"threads": 2}, ALL_ASSISTS], ids=["threads", "assists"])
def test_a_large_batch_starts_each_slot_as_a_named_deal_would(options):
    envs = make_vec("citadel", 8200, deals="1-50", observation="compact", **options)
    observations, info = envs.reset(seed=0)
    named, named_info = envs.reset(options={"deal": info["deal"]})
    assert set(info["deal"]) == set(range(1, 51))
    assert np.array_equal(observations, named)
    assert np.array_equal(info["action_mask"], named_info["action_mask"])


def test_set_deals_counts_from_the_next_reset():
    env = make(deals=[2])
    env.reset(seed=0)
    env.unwrapped.set_deals([3, 4, 5, 6], weights=[0, 3, 1, 0])
    assert env.step(0)[4]["deal"] == 2
    counts = Counter(draws(env, 1000))
    assert set(counts) == {4, 5}
    assert 700 < counts[4] < 800
    assert env.reset(options={"deal": 9})[1]["deal"] == 9
    env.unwrapped.set_deals(None)
    assert draws(env, 3) == draws(make(), 3)


def test_a_batch_takes_set_deals_as_gymnasiums_own_do():
    envs = make_vec()
    envs.unwrapped.call("set_deals", [8])
    assert envs.reset()[1]["deal"].tolist() == [8] * 4
    with pytest.raises(FortressError, match="share their deals"):
        envs.unwrapped.slot_envs[0].set_deals([1])


def test_the_sb3_adapter_follows_them_and_reports_their_resets():
    positions, random = along_a_win(), np.random.default_rng(0)
    env = FortressVecEnv(5, deals=[2], seed=0, observation="compact", max_episode_steps=2)
    env.reset()
    assert [info["deal"] for info in env.reset_infos] == [2] * 5
    env.env_method("set_deals", positions)
    for _ in range(2):
        observations, _, ended, _ = env.step(random_legal(env.action_masks(), random))
    assert ended.any()
    for row in np.flatnonzero(ended):
        start = Position.from_observation(observations[row])
        expected = make().reset(options={"board": start})[1]
        assert start in positions
        np.testing.assert_equal(env.reset_infos[row], expected)
    env.set_deals("7")
    env.reset()
    assert [info["deal"] for info in env.reset_infos] == [7] * 5


@pytest.mark.parametrize(
    "deals", [range(1, 30), [deal(number) for number in range(1, 30)]], ids=["deals", "positions"]
)
def test_winnable_only_draws_the_winnable_ones(deals):
    observations, _ = make_vec(num_envs=300, deals=deals, winnable_only=True, observation="compact").reset(
        seed=0
    )
    winnable = 1 + np.flatnonzero(fortress_env.solve_many(range(1, 30)).winnable)
    assert set(map(Position.from_observation, observations)) == set(map(deal, winnable))
    with pytest.raises(FortressError, match="no winnable deal"):
        make(deals=deals[:1], winnable_only=True)


def test_copies_keep_their_deals():
    env = make(deals=along_a_win(), observation="compact")
    env.reset(seed=1)
    twins = env, copy.deepcopy(env), pickle.loads(pickle.dumps(env, protocol=5))
    assert len({b"".join(each.reset()[0].tobytes() for _ in range(9)) for each in twins}) == 1


@pytest.mark.parametrize(
    ("deals", "weights", "message"),
    [
        ([], None, "no deals"),
        (range(0), None, "no deals"),
        ([-1], None, "a deal is a number"),
        (range(2**40), None, "a deal is a number"),
        ("1-9999999,pysol:99999", None, "at most"),
        ("tricky", None, "cannot read"),
        ([deal(1, "freecell")], None, "position of FreeCell"),
        ([Position.from_piles([])], None, "already won"),
        ([1, 2], [1], "as many weights"),
        ([1, 2], [1, -1], "none below 0"),
        ([1, 2], [0, 0], "one above"),
        ([1, 2], [1, float("nan")], "finite"),
        ([1, 2], "ab", "numbers"),
        (None, [1], "need deals"),
    ],
)
def test_bad_deals_are_refused_and_change_nothing(deals, weights, message):
    env = make(deals=[2])
    with pytest.raises(FortressError, match=message):
        env.unwrapped.set_deals(deals, weights)
    assert env.reset()[1]["deal"] == 2


def test_the_tiers_are_separate_lists_of_winnable_deals_past_the_benchmark():
    deals = [number for name in TIERS for number in tier_deals(name)]
    assert [len(tier_deals(name)) for name in TIERS] == [1000] * 3
    assert len(set(deals)) == 3000
    assert 10_000 < min(deals) < max(deals) <= 1_000_000
    assert fortress_env.solve_many(deals).winnable.all()
    assert set(draws(make(deals="hard"), 20)) < set(tier_deals("hard"))
    with pytest.raises(FortressError, match="list of Fortress deals"):
        make("freecell", deals="easy")
