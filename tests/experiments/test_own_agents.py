"""Agents with assists, positions in place of deals, tiers, and methods with several seeds."""

import json

import numpy as np
import pytest
from scipy import stats

from fortress_agents import GIVE_UP, make_agent
from fortress_agents.episodes import play
from fortress_env import ALL_ASSISTS, FortressError, Position, deal, get_game, replay, solve
from fortress_env.deal_list import DealList
from fortress_env.deals import deal_compacts
from fortress_env.tiers import tier_deals
from fortress_experiments import evaluate
from fortress_experiments.reports.statistics import welch
from fortress_experiments.tuning.tiers import find_tiers
from fortress_experiments.watching.recording import record
from fortress_experiments.watching.saved import find_recording
from tests.helpers import fortress, make, play_out, read_jsonl


class Arbitrary:
    """Memoryless, so that it plays the same in an environment of its own."""

    observation = "compact"

    def __init__(self, assists=None, salt=0):
        self.assists, self.salt, self.seen = assists, salt, []

    def act(self, observations, masks, episodes):
        self.seen += [
            (each.tobytes(), mask.tobytes()) for each, mask in zip(observations, masks, strict=True)
        ]
        numbers = observations.astype(int) @ np.arange(104) + self.salt
        return (masks * (1 + np.sin(numbers[:, None] * (1 + np.arange(masks.shape[1]))) ** 2)).argmax(axis=1)


@pytest.mark.parametrize("game", ["fortress-8x7", "freecell:ranks=5,columns=4,cells=1"])
@pytest.mark.parametrize(
    "assists",
    [ALL_ASSISTS, {"carry_runs": True, "mask_repeats": True}, {"mask_repeats": True, "most_visits": 2}],
)
def test_an_agent_with_assists_sees_their_environment_and_is_scored_in_the_default_one(game, assists):
    env, compared = make(game, observation="compact", **assists), 0
    for number in range(1, 25):
        agent, twin = Arbitrary(assists), Arbitrary()
        (episode,) = play(agent, get_game(game), deal_compacts([number], game))
        observation, info = env.reset(options={"deal": number})
        over = info["action_mask"][-1]
        while not over:
            (action,) = twin.act(observation[None], info["action_mask"][None].astype(bool), [0])
            observation, _, terminated, truncated, info = env.step(action)
            over = terminated or truncated
        assert agent.seen == twin.seen[: len(agent.seen)]
        assert (episode.illegal, play_out(game, episode.actions, deal=number)[2]["cards"]) == (
            [],
            episode.cards,
        )
        if len(episode.actions) < 500:
            compared += 1
            assert (len(agent.seen), episode.cards) == (len(twin.seen), info["cards"])
    assert compared > 5


def test_its_illegal_choices_are_counted_and_it_may_give_up():
    class Erring(Arbitrary):
        def act(self, observations, masks, episodes):
            self.seen.append(None)
            return masks.argmin(axis=1) if len(self.seen) < 3 else np.full(len(masks), GIVE_UP)

    score = evaluate({"it": Erring(ALL_ASSISTS)}, [2]).scores["it"]
    assert (score.illegal, score.outcomes["gave_up"]) == (2, 1)


@pytest.mark.parametrize("assists", [True, ["carry_runs"], {"reward": "win"}, {"carry_runs": "yes"}])
def test_assists_that_are_none_are_refused(assists):
    with pytest.raises(FortressError, match="carry_runs"):
        evaluate(Arbitrary(assists), [2])


def test_it_is_saved_and_watched_card_by_card_with_what_it_says(tmp_path):
    class Talking(Arbitrary):
        def act(self, *shown):
            self.chosen = super().act(*shown)
            return self.chosen

        def explain(self, episode):
            return [(self.chosen[0], 1.0)]

    evaluate({"it": Talking(ALL_ASSISTS)}, [2], game="freecell", out=tmp_path / "games.jsonl", jobs=2)
    watched = record(agent := Talking(ALL_ASSISTS), deal(2, "freecell"), 2)
    assert watched.actions == find_recording(tmp_path / "games.jsonl", 1, {}).actions
    assert len(watched.odds) == len(agent.seen) < len(watched.actions)
    assert all(said.taken for (said,) in watched.odds.values())


@pytest.mark.parametrize("game", ["fortress", "freecell"])
def test_positions_are_evaluated_saved_and_resumed(game, tmp_path):
    positions, out = replay(deal(2, game), solve(2, game).actions)[:-1:9], tmp_path / "games.jsonl"
    result = evaluate(["solver", "random"], positions + positions[:2], out=out, batch_size=3)
    assert (result.game.name, result.scores["solver"].wins.count) == (game, len(positions))
    assert find_recording(out, 5, {}).start == positions[2]
    whole = out.read_bytes()
    out.write_bytes(whole[: len(whole) // 2])
    assert evaluate(["solver", "random"], positions, out=out, resume=True) == result
    assert out.read_bytes() == whole
    with pytest.raises(FortressError, match="not from this job"):
        evaluate(["solver", "random"], positions[::-1], out=out, resume=True)


@pytest.mark.parametrize(
    ("deals", "game", "message"),
    [
        ([deal(1), deal(1, "citadel")], None, "position of Citadel"),
        ([deal(1)], "citadel", "not of Citadel"),
        ([Position.from_piles([])], None, "already won"),
        ("hard", "citadel", "list of Fortress deals"),
    ],
)
def test_starts_of_another_game_are_refused(deals, game, message):
    with pytest.raises(FortressError, match=message):
        evaluate("random", deals, game=game)


def test_the_heuristic_wins_the_easy_tier_and_none_of_the_others():
    assert len(DealList("easy, Hard,1-5,easy")) == 2005
    assert evaluate("heuristic", "easy").scores["heuristic"].wins.count == 1000
    assert evaluate("heuristic", "medium,hard").scores["heuristic"].wins.count == 0


def test_the_tiers_command_sorts_the_lowest_deals():
    tiers = find_tiers(_WinsSome(), 5, at_once=200)
    assert tiers["easy"] == list(tier_deals("easy")[:5])
    assert evaluate(_WinsSome(), tiers["medium"]).scores["_WinsSome"].wins.count == 5
    assert evaluate([_WinsSome(), "heuristic"], tiers["hard"]).comparisons[0].only_first == 0


class _WinsSome:
    """The solver, on some of the deals."""

    observation = "compact"

    def __init__(self, divisor=2, remainder=0):
        self.solver, self.divisor, self.remainder = make_agent("solver"), divisor, remainder

    def reset(self, game, seeds):
        self.solver.reset(game, seeds)
        self.tries = seeds % np.uint64(self.divisor) == self.remainder

    def act(self, observations, masks, episodes):
        return np.where(self.tries[episodes], self.solver.act(observations, masks, episodes), GIVE_UP)


@pytest.fixture(scope="module")
def methods(tmp_path_factory):
    agents = {
        "uneven": [_WinsSome(1), _WinsSome(2), _WinsSome(5)],
        "even": [_WinsSome(3, n) for n in range(3)],
    }
    out = tmp_path_factory.mktemp("methods") / "games.jsonl"
    result = evaluate(agents | {"one": "solver"}, "1-1500", game="fortress-4x4", out=out)
    lines = [line for line in read_jsonl(out) if line["verdict"] == "winnable"]
    wins = np.array([line["outcome"] == "won" for line in lines], float).reshape(-1, 7)
    return result, wins[:, :3], wins[:, 3:6]


def test_a_list_is_one_method_with_the_mean_and_spread_of_its_seeds(methods):
    result, uneven, even = methods
    assert list(result.scores) == ["uneven", "even", "one"]
    assert [score.winnable_wins.share for score in result.seeds["uneven"]] == pytest.approx(
        uneven.mean(axis=0)
    )
    for name, wins in ("uneven", uneven), ("even", even):
        rate, shares = result.scores[name].winnable_wins, wins.mean(axis=0)
        low, high = np.clip(stats.t.interval(0.95, 2, shares.mean(), stats.sem(shares)), 0, 1)
        assert rate.share == pytest.approx(shares.mean())
        assert rate.interval == pytest.approx((low, high), abs=0.03)
    assert ", ".join(str(int(each)) for each in uneven.sum(axis=0)) in str(result)
    assert len(json.loads(json.dumps(result.figures()))["agents"]["even"]["seeds"]) == 3


def test_two_methods_are_compared_with_their_spread_counted(methods):
    result, uneven, even = methods
    leads = {(first, second): lead for first, second, lead in result.differences}
    lead = leads["uneven", "even"]
    by_deal = uneven.mean(axis=1) - even.mean(axis=1)
    spreads = [(each.var(ddof=1), len(each)) for each in (by_deal, uneven.mean(axis=0), even.mean(axis=0))]
    assert lead.mean == pytest.approx(by_deal.mean())
    assert lead.p_value == pytest.approx(welch(by_deal.mean(), spreads).p_value)
    assert lead.p_value > 0.3 > 1e-9 > stats.ttest_1samp(by_deal, 0).pvalue  # which counts only the deals
    assert leads["even", "one"].p_value < 0.01
    assert not result.comparisons


def test_welch_agrees_with_scipys_test_of_two_samples():
    one, other = np.array([0.3, 0.5, 0.45]), np.array([0.1, 0.12, 0.2, 0.15])
    ours = welch(one.mean() - other.mean(), [(each.var(ddof=1), len(each)) for each in (one, other)])
    theirs = stats.ttest_ind(one, other, equal_var=False)
    assert (ours.p_value, *ours.interval) == pytest.approx((theirs.pvalue, *theirs.confidence_interval()))


def test_seeds_that_all_agree_still_have_an_interval(tmp_path):
    result = evaluate({"a": ["solver"] * 2, "b": ["solver"] * 3}, "1-40")
    assert (
        result.scores["a"].winnable_wins.interval
        == evaluate("solver", "1-40").scores["solver"].winnable_wins.interval
    )
    assert result.differences[0].lead.p_value == 1
    assert "-" in str(evaluate({"a": ["solver"] * 2, "b": "random"}, [1]))  # no deal is winnable


@pytest.mark.parametrize("agents", [{"a": []}, {"a": ["random"], "a/1": "solver"}, {"a": [["random"]]}])
def test_a_bad_method_is_refused(agents):
    with pytest.raises(FortressError):
        evaluate(agents, [1])


def test_the_command_reports_and_draws_a_method(tmp_path):
    seeds = ["--method", "mine=random", "--method", "mine=heuristic"]
    done = fortress(
        "evaluate", *seeds, "--agent", "solver", "--deals", "1-50", "--plot", tmp_path / "wins.svg"
    )
    assert "mine v solver" in done.stdout
    assert "mine" in (tmp_path / "wins.svg").read_text()
