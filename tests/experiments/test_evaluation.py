import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import fortress_env
from fortress_agents import make_agent
from fortress_env import FortressError
from fortress_env.deal_list import DealList
from fortress_experiments import evaluate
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
    "deals",
    [
        "",
        "7-pysol:8",
        "1-2-3",
        "5-",
        range(2**70),
        "5-3",
        "1-10,000",
        "x",
        "-1",
        "1-8589934592",
        "1 2",
        [],
        [1.5],
        range(-1, 3),
    ],
)
def test_a_bad_list_is_refused(deals):
    with pytest.raises(FortressError):
        DealList(seeds=deals) if isinstance(deals, range) else DealList(deals)


@pytest.mark.parametrize(
    ("listed", "kept"),
    [
        ("2,2,2,2,1", [2, 1]),
        ("3-5,1-7,4", [3, 4, 5, 1, 2, 6, 7]),
        ("ms2,2,PySol:2,pysol:1-pysol:3", [2, "pysol:1", "pysol:3"]),
        ("31999-32000,pysol:31999-32000,pysol:32000", [31999, 32000, "pysol:32000"]),
        ([2, "2", "pysol:2", np.int64(2), "pysol:40000", 40000, "PYSOL:40000"], [2, "pysol:40000", 40000]),
    ],
)
def test_a_deal_is_listed_once_however_it_is_spelled(listed, kept):
    assert list(DealList(listed).chunk(0, 99).deals) == kept


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 12)), min_size=1, max_size=8))
def test_overlapping_ranges_keep_each_first_mention(spans):
    text = ",".join(f"{first}-{first + more}" for first, more in spans)
    kept = list(dict.fromkeys(n for first, more in spans for n in range(first, first + more + 1)))
    assert list(DealList(text).chunk(0, 99).deals) == list(DealList(seeds=text).chunk(0, 99).seeds) == kept


def test_huge_ranges_overlap_without_being_written_out():
    assert len(DealList("5-8000000000,0-8589934591,pysol:0-99999999999")) == 2**33 + 10**11 - 32000


def test_a_repeated_deal_counts_once(tmp_path):
    assert evaluate("solver", [2, 2, 2, 2, 1], out=tmp_path / "out") == evaluate("solver", "2,1")
    assert [line["deal"] for line in read_jsonl(tmp_path / "out")] == [2, 1]


class Stumbling:
    """The heuristic, with an illegal action before each of its own."""

    def __init__(self):
        self.inner = make_agent("heuristic")
        self.observation = self.inner.observation

    def reset(self, game, seeds):
        self.inner.reset(game, seeds)
        self.stumbles = False

    def act(self, observations, masks, episodes):
        self.stumbles = not self.stumbles
        return masks.argmin(axis=1) if self.stumbles else self.inner.act(observations, masks, episodes)


def test_illegal_actions_are_counted_and_are_not_moves_in_the_blunder_rate(tmp_path):
    result = evaluate([Stumbling(), "heuristic"], "1-60", out=tmp_path / "out")
    stumbling, steady = result.scores.values()
    assert stumbling.blunders == steady.blunders
    assert steady.blunders.count > 0 == steady.illegal
    lines = read_jsonl(tmp_path / "out")
    for line in lines:
        env = make()
        env.reset(options={"deal": line["deal"]})
        assert line["illegal"] == sum(env.step(action)[4]["illegal"] for action in line["actions"])
    assert stumbling.illegal == sum(line["illegal"] for line in lines) > 0
    assert result.figures()["agents"]["Stumbling"]["illegal"] == stumbling.illegal
    heading, _, row, _ = str(result).split("\n\n")[3].splitlines()
    assert [each.split("|")[-2].strip() for each in (heading, row)] == [
        "illegal actions",
        str(stumbling.illegal),
    ]


@pytest.mark.parametrize(("method", "jobs"), [("act", 1), ("act", 2), ("reset", 1), ("__deepcopy__", 2)])
def test_an_agent_that_exits_is_an_error(method, jobs):
    methods = {"act": lambda self, seen, masks, episodes: masks.argmax(1), method: lambda *_: sys.exit(0)}
    with pytest.raises(FortressError, match="agent Leaver failed: SystemExit"):
        evaluate(type("Leaver", (), methods)(), "1-9", jobs=jobs)


def test_statistics_are_scipys():
    for count, rest in product([0, 1, 2, 7, 8, 899, 1977, 50_000], repeat=2):
        if count + rest:
            test = binomtest(count, count + rest)
            wilson = tuple(test.proportion_ci(method="wilson"))
            assert Rate(count, count + rest).interval == pytest.approx(wilson, rel=1e-12, abs=0)
            assert paired_p_value(count, rest) == pytest.approx(test.pvalue, rel=1e-9, abs=1e-300)
    assert paired_p_value(0, 0) == 1


def test_statistics_match_worked_examples():
    assert Rate(81, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert Rate(81, 263, 10).interval == (Rate(81, 263).interval[0], Rate(91, 263).interval[1])
    assert paired_p_value(1, 9) == pytest.approx(22 / 1024)
