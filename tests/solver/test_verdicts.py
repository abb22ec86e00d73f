import statistics
import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest

import fortress_env
from fortress_env import Budget, FortressError, grade_moves, most_cards, solve, solve_many
from fortress_env.cancellation import cancelled_by
from tests.helpers import every_game, make, make_vec, outside_answers, play_out
from tests.reference import Board


def test_the_fortress_benchmark_is_decided_and_every_win_replays():
    solutions = solve_many(range(1, 10_001), actions=True)
    assert (solutions.winnable.sum(), solutions.unknown.sum()) == (1977, 0)
    assert statistics.median(map(len, solutions.lines.values())) <= 115
    env = make(on_illegal="raise")
    for number, solution in enumerate(solutions, 1):
        env.reset(options={"deal": number})
        steps = [env.step(action) for action in solution.actions]
        assert bool(steps and steps[-1][4]["is_success"] and not steps[-1][3]) == solution.winnable


@every_game
def test_wins_replay_in_every_game(game):
    solutions = solve_many(range(1, 61), game, actions=True)
    assert solutions.winnable.any()
    for row, actions in solutions.lines.items():
        terminated, truncated, info = play_out(game, actions, deal=row + 1)
        assert (terminated, truncated, info["is_success"]) == (True, False, True)


def test_outside_verdicts_agree():
    for record in outside_answers("verdicts.jsonl"):
        if record["verdict"] != "unknown":
            assert solve(record["deal"], record["game"]).verdict == record["verdict"], record


def test_deals_that_catch_wrong_shortcuts():
    assert solve_many([12048, 15209, 16833, 20107, 48565]).winnable.all()
    assert solve(67, "beleaguered-castle").winnable
    assert solve_many(
        [11982, 146692, 186216, 455889, 495505, 512118, 517776, 781948], "freecell"
    ).unwinnable.all()


def test_it_takes_a_position_in_any_form():
    env = make("citadel")
    env.reset(options={"deal": 2})
    observation, *_ = env.step(solve(2, "citadel").actions[0])
    position = env.unwrapped.position
    answers = [solve(env), solve(position), solve(str(position), "citadel"), solve(observation, "citadel")]
    assert answers == [answers[0]] * 4
    assert all(env.step(action)[4]["illegal"] is False for action in answers[0].actions)
    envs = make_vec(num_envs=3)
    observations, _ = envs.reset(options={"deal": [1, 2, 3]})
    assert (
        solve_many(envs).verdicts
        == solve_many(observations, "fortress").verdicts
        == solve_many([1, "2", 3]).verdicts
    )


@pytest.mark.parametrize("bad", [-1, 2**33, None, 1.5, "nonsense", "two words", np.zeros(104), [1]])
def test_bad_input_is_refused(bad):
    with pytest.raises(FortressError):
        solve(bad)


@pytest.mark.parametrize(
    "budget", [{"positions": 0}, {"megabytes": 1}, {"seconds": 0}, {"seconds": float("nan")}]
)
def test_a_bad_budget_is_refused(budget):
    with pytest.raises(FortressError):
        Budget(**budget)


@pytest.mark.parametrize("budget", [Budget(positions=500), Budget(seconds=1e-9), Budget(megabytes=16)])
def test_running_out_gives_unknown_and_never_a_wrong_verdict(budget):
    deals = [1, 2, 3, 29, 36, 296]
    limited, full = (solve_many(deals, "streets-and-alleys", budget=each) for each in (budget, Budget()))
    assert limited.unknown.any()
    assert np.array_equal(limited.codes[~limited.unknown], full.codes[~limited.unknown])


def test_a_search_can_be_cancelled():
    signal = threading.Event()
    signal.set()
    with cancelled_by(signal), pytest.raises(CancelledError):
        solve_many(range(1, 2000))


def test_most_cards_matches_a_plain_search():
    expected = {n: Board.deal("fortress", n).most_cards(300) for n in range(1, 150)}
    known = [number for number, cards in expected.items() if cards is not None]
    found = most_cards(known)
    assert len(known) > 80
    assert found.proven.all()
    assert found.cards.tolist() == [expected[number] for number in known]


@every_game
def test_graded_moves_match_solving_each_child(game):
    positions = [fortress_env.deal(number, game) for number in range(1, 9)]
    grades = grade_moves(positions)
    for row, position in enumerate(positions):
        moves = Board.deal(game, row + 1).moves()
        keeping = [action for action in moves if solve(fortress_env.replay(position, [action])[1]).winnable]
        assert np.flatnonzero(grades.winnable[row]).tolist() == keeping
        assert np.flatnonzero(grades.winnable[row] | grades.unwinnable[row]).tolist() == moves
