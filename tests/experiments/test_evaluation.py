import numpy as np
import pytest

import fortress_env
from fortress_env import FortressError
from fortress_experiments import evaluate
from fortress_experiments.jobs.deal_list import DealList
from fortress_experiments.reports.statistics import Rate, paired_p_value
from tests.helpers import make, read_jsonl

AGENTS = ["random", "heuristic", "solver"]


def test_results_depend_on_neither_batch_size_nor_jobs(tmp_path):
    settings = [{}, {"batch_size": 1}, {"batch_size": 37, "jobs": 2}, {"jobs": 3}]
    results = [evaluate(AGENTS, "1-120", out=tmp_path / str(n), **each) for n, each in enumerate(settings)]
    assert results == [results[0]] * 4
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


def test_the_totals_are_those_of_the_lines(tmp_path):
    result = evaluate(AGENTS, range(1, 301), out=tmp_path / "out")
    lines = read_jsonl(tmp_path / "out")
    assert [(line["deal"], line["agent"]) for line in lines] == [
        (n, a) for n in range(1, 301) for a in AGENTS
    ]
    mine = [line for line in lines if line["agent"] == "heuristic"]
    score, wins = result.scores["heuristic"], sum(line["outcome"] == "won" for line in mine)
    winnable = int(fortress_env.solve_many(range(1, 301)).winnable.sum())
    assert (score.wins, score.winnable_wins) == (Rate(wins, 300), Rate(wins, winnable))
    assert score.mean_cards == pytest.approx(np.mean([line["cards"] for line in mine]))
    assert score.mean_moves == pytest.approx(np.mean([len(line["actions"]) for line in mine]))
    assert (result.comparisons[2].only_first, result.comparisons[2].only_second) == (0, winnable - wins)


@pytest.mark.parametrize("game", ["fortress", "citadel"])
def test_a_blunder_is_the_move_from_winnable_to_lost(game, tmp_path):
    result = evaluate("heuristic", "1-150", game=game, out=tmp_path / "out")
    blundered = [line for line in read_jsonl(tmp_path / "out") if line["blunder"] is not None]
    assert len(blundered) == result.scores["heuristic"].blunders.count > 0
    for line in blundered:
        trail = fortress_env.replay(fortress_env.deal(line["deal"], game), line["actions"])
        assert fortress_env.solve_many(trail[line["blunder"] :][:2]).verdicts == ["winnable", "unwinnable"]


def test_undecided_deals_are_counted_apart():
    result = evaluate("solver", "1-100", budget=fortress_env.Budget(positions=20))
    assert result.winnable.undecided == result.scores["solver"].undecided_wins.total > 0
    assert (
        result.scores["solver"].wins.count
        == result.winnable.count + result.scores["solver"].undecided_wins.count
    )
    assert "undecided deals, solver won" in str(result)


def test_seeds_play_the_deals_that_reset_gives(tmp_path):
    evaluate("random", seeds="0-2,9", out=tmp_path / "out")
    played = [(line["seed"], line["deal"]) for line in read_jsonl(tmp_path / "out")]
    assert played == [(seed, make().reset(seed=seed)[1]["deal"]) for seed in (0, 1, 2, 9)]


def test_a_users_agent_and_its_name_stay_as_given():
    class FirstLegal:
        def act(self, observations, masks, episodes):
            assert observations.shape == (len(episodes), 52, 32)
            return masks.argmax(axis=1)

    assert "[red]mine[/x]" in str(evaluate({"[red]mine[/x]": FirstLegal()}, [1, 1, "pysol:40000"], jobs=2))


def test_lists_of_deals():
    assert DealList("3, 5,10 - 12,pysol:7-8").chunk(1, 99).deals == [5, 10, 11, 12, "pysol:7", "pysol:8"]
    assert len(DealList("0-8589934591")) == 2**33


@pytest.mark.parametrize(
    "deals", ["", "5-3", "1-10,000", "x", "-1", "1-8589934592", "1 2", [], [1.5], range(-1, 3)]
)
def test_a_bad_list_is_refused(deals):
    with pytest.raises(FortressError):
        DealList(deals)


def test_statistics_match_worked_examples():
    assert Rate(81, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert Rate(81, 263, 10).interval == (Rate(81, 263).interval[0], Rate(91, 263).interval[1])
    assert paired_p_value(1, 9) == pytest.approx(22 / 1024)
