import copy
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import fortress_env
from fortress_env import FortressError, IllegalActionError
from tests.helpers import every_game, make, make_vec, random_legal
from tests.reference import Board

STUCK_DEAL = next(number for number in range(1, 200) if not Board.deal("fortress", number).moves())
ILLEGAL_IN_DEAL_1, LEGAL_IN_DEAL_1 = 1, 79


@every_game
@pytest.mark.parametrize("observation", ["planes", "compact"])
def test_both_checkers_pass_without_a_warning(game, observation, monkeypatch):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(game, observation=observation).unwrapped)
        sb3_check_env(make(game, observation=observation))


def test_seeds_give_the_same_streams_in_every_release():
    env = make()
    assert [env.reset(seed=0)[1]["deal"], env.reset()[1]["deal"]] == [1081593856, 7074338078]
    assert env.reset(seed=np.int64(7))[1]["deal"] == 1285708147
    assert env.reset(seed=2**100)[1]["deal"] == 1507872114


def test_streams_hold_no_evaluation_deal():
    deals = fortress_env.seed_deals(range(100_000))  # a dozen would be, if drawn from all numbers
    assert min(deals) > 1_000_000
    assert max(deals) < 2**33


def test_unseeded_envs_differ():
    assert make().reset()[1]["deal"] != make().reset()[1]["deal"]


@every_game
def test_winnable_only_filters_the_stream(game):
    plain, filtered = make(game), make(game, winnable_only=True)
    deals = [plain.reset(seed=3 if n == 0 else None)[1]["deal"] for n in range(25)]
    wanted = [number for number in deals if fortress_env.solve(number, game).winnable]
    assert [filtered.reset(seed=3 if n == 0 else None)[1]["deal"] for n in range(len(wanted))] == wanted


def test_a_named_deal_is_never_swapped():
    assert make(winnable_only=True).reset(options={"deal": STUCK_DEAL})[1]["deal"] == STUCK_DEAL


def test_a_deal_without_moves_can_only_be_conceded():
    env = make()
    assert np.flatnonzero(env.reset(options={"deal": STUCK_DEAL})[1]["action_mask"]).tolist() == [100]
    assert env.step(100)[1:4] == (0.0, True, False)
    with pytest.raises(ResetNeeded):
        env.step(100)
    env.reset(options={"deal": STUCK_DEAL})
    assert env.step(0)[2] is True


@pytest.mark.parametrize(("on_illegal", "ends"), [("ignore", False), ("end", True)])
def test_an_illegal_action_changes_nothing(on_illegal, ends):
    env = make(on_illegal=on_illegal)
    before, _ = env.reset(options={"deal": 1})
    after, reward, terminated, _, info = env.step(ILLEGAL_IN_DEAL_1)
    assert (reward, terminated, info["illegal"]) == (0, ends, True)
    assert np.array_equal(before, after)


def test_an_illegal_action_can_raise_with_its_reason():
    env = make(on_illegal="raise")
    env.reset(options={"deal": 1})
    with pytest.raises(IllegalActionError, match="2♥ cannot go on 6♥"):
        env.step(ILLEGAL_IN_DEAL_1)
    assert not env.step(LEGAL_IN_DEAL_1)[4]["illegal"]


def test_illegal_actions_count_towards_the_step_limit():
    env = make()
    env.reset(options={"deal": 1})
    assert [env.step(ILLEGAL_IN_DEAL_1)[3] for _ in range(500)] == [False] * 499 + [True]


@pytest.mark.parametrize(("concede", "ends"), [("stuck", False), ("always", True)])
def test_conceding_early(concede, ends):
    env = make(concede=concede)
    assert env.reset(options={"deal": 1})[1]["action_mask"][100] == ends
    assert env.step(100)[2] is ends


@pytest.mark.parametrize(("reward", "paid_steps"), [("cards", 52), ("win", 1)])
def test_a_win_pays_one(reward, paid_steps):
    env = make(reward=reward)
    env.reset(options={"deal": 2})
    rewards = [env.step(action)[1] for action in fortress_env.solve(2).actions]
    assert (sum(rewards), np.count_nonzero(rewards)) == (pytest.approx(1), paid_steps)


@pytest.mark.parametrize(
    "options",
    [
        {"observation": "pixels"},
        {"reward": 1},
        {"winnable_only": "no"},
        {"colour": "red"},
        {"concede": ["always"]},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(FortressError, match=next(iter(options))):
        make(**options)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("build", [make, make_vec])
def test_an_unknown_option_is_also_pythons_own_error(build):
    with pytest.raises(TypeError, match="unexpected keyword argument 'colour': the options are observation"):
        build(colour="red")


BAD_CALLS = [
    *(lambda env, a=a: env.step(a) for a in (-1, -2, 101, 2**70, 1.0, "7", None, True, np.array([1, 2]))),
    *(lambda env, s=s: env.reset(seed=s) for s in (-1, 1.5, "1")),
    *(lambda env, d=d: env.reset(seed=9, options={"deal": d}) for d in (-1, 2**33, 1.0, "x", None, [1, 2])),
    *(
        lambda env, o=o: env.reset(seed=9, options=o)
        for o in ({"board": ": AS"}, {"board": 7}, {"Deal": 1}, [1])
    ),
    lambda env: env.reset(options={"deal": 1, "board": str(fortress_env.deal(1))}),
    lambda env: env.reset(options={"board": fortress_env.deal(1, "freecell")}),
    lambda env: env.reset(options={"board": "Foundations: C-K D-K H-K S-K" + "\n:" * 10}),
    lambda env: env.restore(b"junk"),
]


@pytest.mark.parametrize("call", BAD_CALLS)
def test_bad_input_leaves_the_episode_as_it_was(call):
    env = make().unwrapped
    env.reset(seed=1, options={"deal": 1})
    before = env.save()
    with pytest.raises(FortressError):
        call(env)
    assert env.save() == before


def test_stepping_before_a_reset_raises():
    with pytest.raises(ResetNeeded):
        make().step(0)


def trace(env, steps=40):
    random, seen = np.random.default_rng(0), []
    for _ in range(steps):
        observation, reward, terminated, _, info = env.step(
            random_legal(env.unwrapped.action_masks(), random)
        )
        seen.append((observation.tobytes(), reward, terminated, info["deal"], info["action_mask"].tobytes()))
        if terminated:
            env.reset()
    return seen


@every_game
@pytest.mark.parametrize("options", [{}, fortress_env.ALL_ASSISTS])
def test_copies_and_snapshots_go_on_alike(game, options):
    env = make(game, render_mode="ansi", **options)
    env.reset(seed=5)
    trace(env, 3)
    copies, snapshot = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))], env.unwrapped.save()
    expected = trace(env)
    env.unwrapped.restore(snapshot)
    assert [trace(each) for each in [env, *copies]] == [expected] * 3


def test_playing_loads_no_heavy_library():
    code = (
        "import sys, gymnasium; env = gymnasium.make('fortress_env:Fortress-v0'); env.reset(); env.step(0)\n"
        "print({'torch', 'pygame', 'matplotlib'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "set()\n", result.stderr
