"""Every pruning rule and shortcut, against the search with all of them off."""

import functools
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fortress_env import Budget, Position, States, get_game, most_cards, replay, solve_many
from fortress_env.deals import deal_compacts
from fortress_env.solver import pruning, stages
from fortress_env.solver.structures import UNKNOWN, UNWINNABLE, WINNABLE
from fortress_env.solver.workspace import search_all
from tests.helpers import make_vec, random_legal, rule_sets
from tests.reference import Board

BUILDING_GAMES = ["fortress", "beleaguered-castle", "freecell", "bastion", "bakers-game:cells=3,ranks=10"]


def search(game, positions, limit=15_000, **switches):
    stage = stages.stage(get_game(game), stages.tuned_weights(get_game(game), "fast"), limit, **switches)
    return search_all(positions, get_game(game), stage, Budget())[0]


@functools.cache
def unpruned(game):
    """Positions from random play, which has spoilt many and left others on the edge."""
    envs, random, positions = make_vec(game, 150, observation="compact"), np.random.default_rng(0), []
    observations, info = envs.reset(seed=0)
    for step in range(16):
        positions += [observations] * (step % 3 == 0)
        observations, *_, info = envs.step(random_legal(info["action_mask"], random))
    positions = np.concatenate(positions)
    results = search(game, positions, pruning=0)
    decided = results["verdict"] != UNKNOWN
    assert min((results["verdict"] == verdict).sum() for verdict in (WINNABLE, UNWINNABLE)) > 30
    return positions[decided], results[decided]


@pytest.mark.parametrize("game", BUILDING_GAMES)
def test_the_solver_agrees_with_the_unpruned_search(game):
    positions, truth = unpruned(game)
    assert np.array_equal(solve_many(positions, game).codes, truth["verdict"])
    assert np.array_equal(most_cards(positions, game).cards, truth["cards"])


@pytest.mark.parametrize("game", BUILDING_GAMES)
@pytest.mark.parametrize(
    "switches",
    [
        {},
        *({"pruning": switch, "carries": True} for switch in pruning.SWITCHES),
        {"carries": True},
        {"pruning": 0, "wins_only": True},
        {"abstract": True, "carries": True},
        {"relaxed": True},
        {"relaxed": True, "concrete_ranks": 4},
    ],
)
def test_no_single_stage_contradicts_it(game, switches):
    positions, truth = unpruned(game)
    results = search(game, positions, 2_000, **switches)
    decided = results["verdict"] != UNKNOWN
    assert decided.sum() > 30
    assert np.array_equal(results["verdict"][decided], truth["verdict"][decided])


def test_small_budgets_leave_undecided_what_released_results_files_do():
    found = [solve_many(range(1, 2001), budget=Budget(positions=limit)) for limit in (10, 100, 1000)]
    assert [each.unknown.sum() for each in found] == [1251, 317, 14]


def test_gridlock_saves_work_and_leaves_the_wins_as_they_were():
    game, stored = get_game("fortress"), []
    for wins_only in (True, False):
        plan = stages.verdict_stages(game, wins_only)
        stored.append(search_all(deal_compacts(range(1, 3001), game), game, plan, Budget(), 52))
    (pruned, pruned_lines), (whole, lines) = stored
    assert np.array_equal(pruned["verdict"], whole["verdict"])
    assert pruned_lines == lines
    assert pruned["positions"].sum() < 0.8 * whole["positions"].sum()


@pytest.mark.parametrize("game", ["beleaguered-castle", "streets-and-alleys"])
def test_the_unpruned_search_agrees_with_the_reference(game):
    boards = [Board.deal(game, number) for number in range(1, 60)]
    known = [(board, cards) for board in boards if (cards := board.most_cards(200)) is not None]
    assert len(known) > 3
    results = search(game, np.array([board.compact() for board, _ in known], np.int8), pruning=0)
    assert results["cards"].tolist() == [cards for _, cards in known]


def spoilt(game, seed, count=12):
    """Openings, and positions from random play after them."""
    envs, random, positions = make_vec(game, count, observation="compact"), np.random.default_rng(seed), []
    observations, info = envs.reset(seed=seed)
    for step in range(13):
        positions += [observations] * (step % 6 == 0)
        observations, *_, info = envs.step(random_legal(info["action_mask"], random))
    return np.concatenate(positions)


@settings(max_examples=120)
@given(rule_sets(most_ranks=9, most_piles=8), st.integers(0, 10**6))
def test_under_any_rules_verdicts_agree_with_the_unpruned_search(game, seed):
    positions = spoilt(game, seed)
    truth = search(game, positions, 3_000, pruning=0)
    positions, truth = (each[truth["verdict"] != UNKNOWN] for each in (positions, truth))
    solutions = solve_many(positions, game, actions=True)
    assert np.array_equal(solutions.codes, truth["verdict"])
    assert np.array_equal(most_cards(positions, game).cards, truth["cards"])
    for row, line in solutions.lines.items():
        trail = replay(Position.from_observation(positions[row], game), line)
        assert trail[-1].cards_up == 52
        assert all(one != other for one, other in itertools.pairwise(trail))
    if get_game(game).building.has_alike_cards:
        relaxed = search(game, positions, 3_000, relaxed=True)["verdict"]
        assert not ((relaxed == UNWINNABLE) & (truth["verdict"] == WINNABLE)).any()
    # A card that goes up by itself never costs a card, let alone the win.
    settled = search(game, States.of(positions, game, auto_foundation=True).compacts, 6_000, pruning=0)
    decided = settled["verdict"] != UNKNOWN
    assert np.array_equal(settled["cards"][decided], truth["cards"][decided])


@given(rule_sets(most_ranks=5, most_piles=6), st.integers(0, 10**6))
def test_under_any_rules_the_unpruned_search_agrees_with_the_reference(game, number):
    board = Board.deal(game, number)
    found = search(game, np.array([board.compact()], np.int8), pruning=0)["cards"][0]
    assert board.most_cards(400) in (found, None)
