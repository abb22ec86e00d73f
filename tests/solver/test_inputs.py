"""The solver answers the question that was asked."""

import gymnasium
import numpy as np
import pytest
import torch

import fortress_env
from fortress_agents import make_agent
from fortress_agents.episodes import play
from fortress_env import (
    ALL_ASSISTS,
    FortressError,
    Position,
    States,
    grade_moves,
    most_cards,
    solve,
    solve_many,
)
from fortress_env.solver import probe
from tests.helpers import every_game, make, make_vec, random_legal


def test_a_carried_run_is_graded_as_carried():
    env = make(**ALL_ASSISTS)
    env.reset(options={"deal": 2})
    env.step(57)
    assert grade_moves([env.unwrapped.position]).winnable[0, 75]
    assert grade_moves([env]).unwinnable[0, 75]
    assert grade_moves(env).unwinnable[0, 75]


@pytest.mark.parametrize("game", ["fortress", "citadel", "freecell"])
@pytest.mark.parametrize("options", [{"carry_runs": True}, ALL_ASSISTS], ids=str)
def test_a_grade_is_the_verdict_after_the_environments_own_action(game, options):
    envs, random = [make(game, **options).unwrapped for _ in range(5)], np.random.default_rng(0)
    for seed, env in enumerate(envs):
        _, info = env.reset(seed=seed)
        for _ in range(2 * seed):
            before = env.save()
            _, _, over, _, info = env.step(random_legal(info["action_mask"], random))
            info = env.restore(before)[1] if over else info
    grades = grade_moves(envs)
    for row, env in enumerate(envs):
        before, moves = env.save(), np.flatnonzero(env.action_masks()[:-1])
        assert np.array_equal(np.flatnonzero(grades.winnable[row] | grades.unwinnable[row]), moves)
        for action in moves:
            env.step(action)
            assert grades.winnable[row, action] == solve_many([env]).winnable[0]
            env.restore(before)


def test_batches_states_and_mixed_lists_are_graded_alike():
    native = make_vec(num_envs=6, **ALL_ASSISTS)
    synced = make_vec(num_envs=6, vectorization_mode="sync", **ALL_ASSISTS)
    native.reset(options={"deal": 2}), synced.reset(options={"deal": 2})
    native.step([57] * 6), synced.step(np.full(6, 57))
    expected, states = grade_moves(native).codes, native.unwrapped.save()
    wrapped = gymnasium.wrappers.vector.RecordEpisodeStatistics(native)
    for each in (synced, wrapped, states, synced.envs, iter(synced.envs), list(states)):
        assert np.array_equal(grade_moves(each).codes, expected)
    mixed = grade_moves([states.position(0), synced.envs[0], 2])
    assert (mixed.winnable[0, 75], mixed.winnable[1, 75]) == (True, False)
    assert np.array_equal(mixed.codes[2], grade_moves([2]).codes[0])
    assert most_cards(states).cards.tolist() == [52] * 6
    assert solve(states[0]) == solve(states.position(0))


@pytest.mark.parametrize("kind", ["planes", "compact"])
def test_an_observation_needs_its_game_and_is_one_position(kind):
    observation, _ = make("freecell", observation=kind).reset(options={"deal": 8})
    forms = (observation, observation.astype(np.float32), torch.tensor(observation))
    for form in (*forms, observation.tolist()):
        with pytest.raises(FortressError, match="game="):
            solve(form)
        assert solve(form, "freecell").winnable
    for form in (*forms, observation[None]):
        for function in (solve_many, grade_moves, most_cards):
            with pytest.raises(FortressError, match="game="):
                function(form)
        assert most_cards(form, "freecell").cards.tolist() == [52]
    with pytest.raises(FortressError, match="game="):
        Position.from_observation(observation)


def test_104_deals_are_not_an_observation():
    for deals in (np.arange(104), [0, 1] * 52, np.random.default_rng(0).integers(1, 12, 104)):
        assert len(solve_many(deals)) == 104


@pytest.mark.parametrize(
    "wrong",
    [
        lambda: solve_many({1: "a"}),
        lambda: solve_many("12"),
        lambda: solve_many([True]),
        lambda: solve_many(np.array([1.0])),
        lambda: solve(2, ""),
        lambda: solve(States.of([1, 2])),
        lambda: solve_many(States.of([1], "citadel"), "freecell"),
        lambda: solve(gymnasium.make("CartPole-v1")),
        lambda: probe([1], ordering={"nonsense": 1}),
    ],
)
def test_nothing_is_read_as_another_kind_of_thing(wrong):
    with pytest.raises(FortressError):
        wrong()


@every_game
def test_roomy_boards_are_never_unknown(game):
    random, by_rank = np.random.default_rng(0), sorted(range(52), key=lambda card: card % 13)
    decks = [by_rank, sorted(range(52), key=lambda card: card % 13 + random.random())]
    boards = [Position.from_piles([deck[i::k] for i in range(k)], game) for deck in decks for k in (1, 2)]
    assert solve_many(boards, actions=True).winnable.all()
    episodes = play(make_agent("solver"), boards[0].game, np.array([board.observation for board in boards]))
    assert {episode.outcome for episode in episodes} == {"won"}


def test_a_probe_finds_wins_and_says_when_it_gave_up():
    deals = range(1, 200)
    whole, brief = probe(deals, limit=100_000), probe(deals, limit=20, ordering="short")
    assert np.array_equal(whole.won, fortress_env.solve_many(deals).winnable)
    assert np.array_equal(whole.ran_dry, ~whole.won)
    assert brief.positions.max() == 20
    assert not (brief.ran_dry & whole.won).any()


def test_an_array_of_environments_is_graded_with_their_assists():
    env = fortress_env.FortressEnv(**ALL_ASSISTS)
    env.reset(options={"deal": 2})
    env.step(57)
    own = grade_moves([env]).codes
    assert not np.array_equal(own, grade_moves([env.position]).codes)
    assert np.array_equal(grade_moves(np.array([env], object)).codes, own)


def test_a_batch_is_not_one_position():
    envs = fortress_env.FortressVectorEnv(2)
    envs.reset(seed=0)
    with pytest.raises(FortressError, match="not a batch of environments"):
        solve(envs)
