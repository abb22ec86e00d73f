"""Every pruning rule and shortcut, against the search with all of them off."""

import functools

import numpy as np
import pytest

from fortress_env import GAMES, Budget, most_cards, solve_many
from fortress_env.solver import pruning, stages
from fortress_env.solver.structures import UNKNOWN, UNWINNABLE, WINNABLE
from fortress_env.solver.workspace import search_all
from tests.helpers import make_vec, random_legal
from tests.reference import Board

BUILDING_GAMES = ["fortress", "beleaguered-castle", "streets-and-alleys", "freecell"]


def search(game, positions, **switches):
    stage = stages.stage(GAMES[game], stages.tuned_weights(GAMES[game], "fast"), 15_000, **switches)
    return search_all(positions, GAMES[game], stage, Budget())[0]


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
        {"abstract": True, "carries": True},
        {"relaxed": True},
        {"relaxed": True, "concrete_ranks": 4},
    ],
)
def test_no_single_stage_contradicts_it(game, switches):
    positions, truth = unpruned(game)
    results = search(game, positions, **switches)
    decided = results["verdict"] != UNKNOWN
    assert decided.sum() > 30
    assert np.array_equal(results["verdict"][decided], truth["verdict"][decided])


@pytest.mark.parametrize("game", ["beleaguered-castle", "streets-and-alleys"])
def test_the_unpruned_search_agrees_with_the_reference(game):
    boards = [Board.deal(game, number) for number in range(1, 60)]
    known = [(board, cards) for board in boards if (cards := board.most_cards(200)) is not None]
    assert len(known) > 3
    results = search(game, np.array([board.compact() for board, _ in known], np.int8), pruning=0)
    assert results["cards"].tolist() == [cards for _, cards in known]
