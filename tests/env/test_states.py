import copy
import itertools
import pickle

import numpy as np
import pytest
import torch

import fortress_env
from fortress_env import ALL_ASSISTS, GAMES, FortressError, IllegalActionError, Position, States
from tests.helpers import every_game, make, make_vec, random_legal
from tests.reference import GAME_NAMES

OPTIONS = [
    {},
    {"observation": "compact", "reward": "win", "concede": "always", "on_illegal": "end"},
    {"max_episode_steps": 7, "mask_repeats": True, "most_visits": 2},
    *({name: True} for name in ALL_ASSISTS),
    ALL_ASSISTS,
]


def same(one, other):
    names = ("observations", "masks", "keys", "won", "ended", "cards", "deals")
    return all(np.array_equal(getattr(one, name), getattr(other, name)) for name in names)


def played(game="freecell", steps=10, **options):
    states, random = States.of(range(1, 13), game, **options), np.random.default_rng(0)
    for _ in range(steps):
        states, _ = states.step(random_legal(states.masks, random))
    return states


@every_game
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_states_step_as_the_batch_does(game, options):
    envs, random = make_vec(game, 24, **options), np.random.default_rng(0)
    envs.reset(seed=0)
    for _ in range(40):
        states = envs.unwrapped.save()
        before, live = states[:], ~states.ended
        actions = random_legal(states.masks, random)
        actions[0] = random.integers(GAMES[game].action_count)
        after, rewards = states.step(actions)
        observations, paid, terminated, truncated, info = envs.step(actions)
        assert same(states, before)
        assert same(after[~live], before[~live])
        assert np.array_equal(after.observations[live], observations[live])
        assert np.array_equal(after.masks[live], info["action_mask"][live])
        assert np.array_equal(after.ended[live], (terminated | truncated)[live])
        assert np.array_equal(rewards, paid)


@every_game
@pytest.mark.parametrize("options", [{"concede": "always", "max_episode_steps": 4}, ALL_ASSISTS], ids=str)
def test_expanding_steps_every_card_move_of_the_episodes_in_play(game, options):
    states = States.concatenate([played(game, steps, **options) for steps in (0, 2, 4)])
    parents, actions, children = states.expand()
    assert np.array_equal((parents, actions), np.nonzero(states.masks[:, :-1] & ~states.ended[:, None]))
    assert same(children, states[parents].step(actions)[0])


@every_game
@pytest.mark.parametrize("options", [{}, ALL_ASSISTS], ids=str)
def test_a_spelled_action_is_the_same_moves_in_the_default_game(game, options):
    states = played(game, 3, **options)
    parents, actions, children = states.expand()
    after, spelled = states[parents].spell(actions)
    assert same(after, children)
    for row, parent in enumerate(parents):
        trail = fortress_env.replay(states.position(parent), spelled.actions[row, : spelled.counts[row]])
        assert trail[-1] == children.position(row)
        assert all(one != other for one, other in itertools.pairwise(trail))


def test_the_memory_of_repeats_goes_round_as_in_an_environment():
    options = {"mask_repeats": True, "most_visits": 400, "max_episode_steps": None}
    envs, states = make_vec("freecell", 1, **options), States.of([1], "freecell", **options)
    envs.reset(options={"deal": 1})
    for action in [8, *[8 * 12 + 9, 9 * 12 + 8] * 300]:
        masks, (states, _) = envs.step([action])[4]["action_mask"], states.step([action])
        assert np.array_equal(states.masks, masks)
    assert (states.visits.tolist(), states.illegal.tolist()) == ([400], [True])


def test_every_kind_of_start_gives_the_same_state():
    position, (planes, _) = fortress_env.deal(5, "citadel"), make("citadel").reset(options={"deal": 5})
    starts = [5, "5", str(position), position, planes, position.observation, torch.tensor(planes).float()]
    states = States.of(starts, "citadel")
    assert states.positions == [position] * 7
    assert states.deals.tolist() == [5, 5, -1, -1, -1, -1, -1]
    assert States.of([position]).game == position.game
    assert len(States.of([2] * 104)) == 104


def test_observations_of_another_game_are_not_taken_for_fortress():
    for game in GAME_NAMES[1:]:
        with pytest.raises(FortressError, match="game="):
            States.of(States.of([8], game).observations)
    trail = fortress_env.replay(fortress_env.deal(2), fortress_env.solve(2).actions)
    states = States.of([position.observation for position in trail])
    assert states.positions == trail
    assert states.ended.tolist() == states.won.tolist() == [False] * (len(trail) - 1) + [True]


def test_keys_ignore_the_order_of_columns_and_cells_and_nothing_else():
    states = played()
    turned = [[*position.piles[7::-1], *position.piles[:7:-1]] for position in states.positions]
    assert np.array_equal(States.of([Position.from_piles(p, "freecell") for p in turned]).keys, states.keys)
    children = played(mask_equivalent=True).expand()[2]
    boards = {(frozenset(each.columns), frozenset(each.cells)) for each in children.positions}
    assert (states.keys.dtype, len(set(children.keys))) == (np.int64, len(boards))


@pytest.mark.parametrize(
    "rows", [[3, 3, -1], np.arange(12) % 3 == 0, slice(None, None, -2), [], 4, torch.tensor([1, 0])], ids=str
)
def test_rows_are_copied_out_and_in_as_in_numpy(rows):
    deep, fresh = played(steps=20, **ALL_ASSISTS), played(steps=0, **ALL_ASSISTS)
    index = np.asarray(rows) if isinstance(rows, torch.Tensor) else rows
    expected, taken = fresh.keys, deep[rows]
    expected[index] = deep.keys[index]
    assert np.array_equal(taken.keys, np.atleast_1d(deep.keys[index]))
    fresh[rows] = taken
    assert np.array_equal(fresh.keys, expected)
    assert same(fresh[rows].expand()[2], taken.expand()[2])  # the memory of repeats came along
    taken[:] = played(steps=1, **ALL_ASSISTS)[0]
    assert same(deep, played(steps=20, **ALL_ASSISTS))


def test_rows_can_be_assigned_from_the_same_states():
    states = played(**ALL_ASSISTS)
    backwards = states[::-1]
    states[::-1] = states
    assert same(states.expand()[2], backwards.expand()[2])


@pytest.mark.parametrize(
    "wrong",
    [
        lambda states: states[12],
        lambda states: states[[0, -13]],
        lambda states: states[[0.5]],
        lambda states: states[[True, False]],
        lambda states: states[0, 1],
        lambda states: states[np.array([2**64 - 1], np.uint64)],
        lambda states: states.__setitem__([0, 12], states[:2]),
        lambda states: states.__setitem__([0, 1, 2], states[:2]),
        lambda states: states.__setitem__([0], States.of([1])),
        lambda states: states.__setitem__([0], States.of([1], "freecell", carry_runs=True)),
        lambda states: states.__setitem__([0], 1),
        lambda states: states.step([0] * 11),
        lambda states: states.step([0.0] * 12),
        lambda states: states.step([145] * 12),
        lambda states: states.step([-1] * 12),
        lambda states: states.visits,
        lambda states: States.of([fortress_env.deal(1), fortress_env.deal(1, "citadel")]),
        lambda states: States.of([1], carry_run=True),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(wrong):
    states = played()
    with pytest.raises(FortressError):
        wrong(states)
    assert same(states, played())


def test_an_illegal_action_is_named_when_the_options_say_so():
    with pytest.raises(IllegalActionError, match="env 1: action 0 is illegal"):
        States.of([2, 1], on_illegal="raise").step([88, 0])


def test_what_it_returns_is_the_callers_own():
    states = played(observation="compact")
    for name in ("observations", "compacts", "masks", "keys", "ended", "terminated", "deals", "lies_on"):
        getattr(states, name)[:] = 1
    assert same(states, played(observation="compact"))


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda states: pickle.loads(pickle.dumps(states))]
)
def test_copies_are_whole_and_apart(clone):
    states = played(**ALL_ASSISTS)
    twin = clone(states)
    assert same(twin.expand()[2], states.expand()[2])
    twin[0] = twin[1]
    assert same(states, played(**ALL_ASSISTS))


def test_no_states_are_states_too():
    empty = States.of([], **ALL_ASSISTS)
    assert (empty.observations.shape, empty.masks.shape) == ((0, 52, 32), (0, 101))
    assert len(empty.step([])[0]) == len(empty.expand()[2]) == len(pickle.loads(pickle.dumps(empty))) == 0


@pytest.mark.parametrize("options", [{}, ALL_ASSISTS], ids=str)
def test_a_restored_batch_plays_on_as_it_did_through_later_deals(options):
    def go_on(envs, info):
        random, seen = np.random.default_rng(0), []
        for _ in range(30):
            observations, *_, info = envs.step(random_legal(info["action_mask"], random))
            seen.append(observations)
        return seen, info

    envs, other = make_vec(num_envs=16, **options), make_vec(num_envs=16, **options)
    _, info = go_on(envs, envs.reset(seed=0)[1])
    saved = envs.unwrapped.save()
    first, _ = go_on(envs, info)
    for batch in (envs, other):
        observations, info = batch.unwrapped.restore(saved)
        assert np.array_equal(observations, saved.observations)
        assert np.array_equal(go_on(batch, info)[0], first)


def test_states_from_no_environment_leave_each_slot_its_own_stream():
    envs, plain = make_vec(), make_vec()
    envs.reset(seed=3), plain.reset(seed=3)
    envs.unwrapped.restore(States.of([1] * 4))
    assert np.array_equal(envs.reset()[1]["deal"], plain.reset()[1]["deal"])
    unseeded = make_vec()
    unseeded.unwrapped.restore(States.of([1] * 4))
    assert len(set(unseeded.reset()[1]["deal"])) == 4


@pytest.mark.parametrize(
    ("make_states", "cause"),
    [
        (lambda: States.of([1] * 3), "4 envs"),
        (lambda: States.of([1] * 4, "citadel"), "Citadel"),
        (lambda: States.of([1] * 4, carry_runs=True), "carry_runs"),
        (lambda: None, "takes States"),
    ],
)
def test_restore_names_what_does_not_fit(make_states, cause):
    envs = make_vec()
    envs.reset(seed=0)
    before = envs.unwrapped.save()
    with pytest.raises(FortressError, match=cause):
        envs.unwrapped.restore(make_states())
    assert same(envs.unwrapped.save(), before)


@pytest.mark.parametrize("row", [2, -3, 1.0, slice(1), [0]])
def test_a_bad_row_has_no_position(row):
    with pytest.raises(FortressError, match="no row"):
        States.of([1, 2]).position(row)
