import itertools

import numpy as np
import pytest
import torch

import fortress_env
from fortress_agents import PolicyAgent, SearchAgent, load_network, make_agent
from fortress_agents.builtin import opinions, policy_agent, search_agent
from fortress_agents.episodes import play
from fortress_agents.network import Shape, model
from fortress_agents.network.encoding.bags import Bags
from fortress_agents.network.model import MASKED, Network
from fortress_agents.network.sums import Sums
from fortress_agents.training.spread import UNSEEN
from fortress_env import GAMES, Position, States, get_game
from fortress_env.deals import deal_compacts
from fortress_env.solver import workspace
from fortress_experiments import evaluate
from fortress_experiments.value_check import rate_values
from tests.helpers import every_game, make, make_vec, play_out

WINS_OF_24 = {
    "fortress": 24,
    "beleaguered-castle": 20,
    "streets-and-alleys": 18,
    "citadel": 24,
    "freecell": 24,
}


def positions_along_a_win(game):
    number = next(n for n in itertools.count(1) if fortress_env.solve(n, game).winnable)
    return fortress_env.replay(fortress_env.deal(number, game), fortress_env.solve(number, game).actions)[
        :-1:7
    ]


def look(game, positions, **options):
    envs = make_vec(game, len(positions), carry_runs=True, concede="always", **options)
    observations, info = envs.reset(options={"board": positions})
    return observations, info["action_mask"]


@every_game
def test_the_network_is_equivariant(game):
    torch.manual_seed(0)
    network, rules = Network(GAMES[game], Shape(16, 16, 3)).double(), GAMES[game]
    positions, random = positions_along_a_win(game), np.random.default_rng(0)
    before, values = network(*look(game, positions))
    assert before[before > MASKED].std() > 1e-3
    for suits in itertools.permutations(range(4)):
        if game == "freecell" and {suits[1], suits[2]} not in ({1, 2}, {0, 3}):
            continue  # the colours must stay paired
        order = np.r_[random.permutation(rules.columns), rules.columns + random.permutation(rules.cells)]
        moved = [
            Position.from_piles(
                [[13 * suits[c // 13] + c % 13 for c in position.piles[p]] for p in order], game
            )
            for position in positions
        ]
        after, same_values = network(*look(game, moved))
        actions = [*(order[:, None] * rules.piles + order).ravel(), rules.concede]
        torch.testing.assert_close(after, before[:, actions])
        torch.testing.assert_close(same_values, values)


@every_game
def test_it_reads_either_observation_and_each_position_by_itself(game):
    network, positions = Network(GAMES[game], Shape(16, 16, 2)).double(), positions_along_a_win(game)
    observations, masks = look(game, positions)
    logits = network(observations, masks)[0]
    assert np.array_equal(logits > MASKED, masks)
    torch.testing.assert_close(network(*look(game, positions, observation="compact"))[0], logits)
    torch.testing.assert_close(network(observations[2:3], masks[2:3])[0], logits[2:3])
    torch.testing.assert_close(network(torch.tensor(observations).float(), torch.tensor(masks))[0], logits)


@every_game
def test_the_shipped_policy_wins_the_deals_that_it_was_measured_to(game):
    """Its play is the same on every machine, so any other count means that something changed."""
    winnable = fortress_env.solve_many(range(1, 201 if game == "fortress" else 61), game).winnable
    deals = (1 + np.flatnonzero(winnable)[:24]).tolist()
    episodes = play(make_agent("policy", game), GAMES[game], deal_compacts(deals, game))
    assert sum(episode.outcome == "won" for episode in episodes) == WINS_OF_24[game]
    for number, episode in zip(deals, episodes, strict=True):
        assert play_out(game, episode.actions, deal=number)[2]["cards"] == episode.cards


@pytest.mark.parametrize("name", ["policy", "search"])
def test_learned_agents_use_no_solver_and_ignore_their_batch(name, monkeypatch):
    monkeypatch.setattr(workspace, "_run_batch", None)
    agent, starts = make_agent(name), deal_compacts(range(1, 7))
    together = play(agent, GAMES["fortress"], starts)
    assert together == [play(agent, GAMES["fortress"], start[None])[0] for start in starts]
    assert any(episode.outcome == "won" for episode in together)


def test_the_policy_sees_only_the_present_position(monkeypatch):
    agent, env, seen = make_agent("policy"), make(observation="compact"), []
    heads = Network.heads
    monkeypatch.setattr(
        Network, "heads", lambda net, states, masks: seen.extend(states.compacts) or heads(net, states, masks)
    )
    observation, info = env.reset(options={"deal": 2})
    agent.reset(GAMES["fortress"], np.array([0]))
    explained, done = 0, False
    while not done:
        seen.clear()
        (action,) = agent.act(observation[None], info["action_mask"][None], np.array([0]))
        assert all(np.array_equal(shown, observation) for shown in seen)
        if choices := agent.explain(0):
            explained += 1
            assert next(each for each in choices if each.taken)[0].startswith(
                env.unwrapped.describe_action(action)
            )
            assert sum(probability for _, probability in choices) == pytest.approx(1)
        observation, _, done, _, info = env.step(action)
    assert explained > 5


def test_the_policy_gives_up_only_on_games_that_it_would_lose(monkeypatch):
    game = GAMES["streets-and-alleys"]
    agent, starts = make_agent("policy", game), deal_compacts(range(1, 7), game)
    brief = play(agent, game, starts)
    monkeypatch.setattr(policy_agent, "_PATIENCE", 10**6)
    whole = play(agent, game, starts)
    cut = [(one, other) for one, other in zip(brief, whole, strict=True) if one != other]
    assert cut
    for one, other in cut:
        assert (one.outcome, one.actions) == ("gave_up", other.actions[: len(one.actions)])
        assert other.outcome != "won"


def test_the_search_keeps_to_its_budget_and_then_plays_as_the_policy(monkeypatch):
    game, evaluated, evaluate = GAMES["streets-and-alleys"], [], SearchAgent._evaluate
    monkeypatch.setattr(
        SearchAgent, "_evaluate", lambda agent, nodes: (evaluated.extend(nodes), evaluate(agent, nodes))
    )
    network, starts = load_network("policy", game), deal_compacts([1], game)
    assert play(SearchAgent(network, evaluations=5), game, starts) == play(PolicyAgent(network), game, starts)
    assert len(evaluated) == 5


@pytest.mark.parametrize("game", ["fortress", "citadel", "bakers-game:ranks=7,columns=4,cells=2,empty=kings"])
def test_the_search_wins_what_the_policy_loses(game):
    starts = deal_compacts(range(1, 601), game)
    starts, game = starts[fortress_env.solve_many(starts, game).winnable][:40], get_game(game)
    network = load_network("general", game)
    wins = [
        sum(each.outcome == "won" for each in play(kind(network), game, starts))
        for kind in (PolicyAgent, SearchAgent)
    ]
    assert wins[0] < wins[1] >= 39


def test_the_search_keeps_a_win_that_just_fits_the_step_limit(monkeypatch):
    game, network = GAMES["fortress"], load_network("policy")
    starts, found, search = deal_compacts([2], game), [], SearchAgent._search
    monkeypatch.setattr(
        SearchAgent, "_search", lambda *given: found.append(*search(*given)) or [[*found[-1]]]
    )
    (episode,) = play(SearchAgent(network), game, starts)
    for limit in (len(episode.actions), 52):
        monkeypatch.setattr(search_agent, "STEP_LIMIT", limit)
        play(SearchAgent(network, evaluations=200), game, starts)
    assert found[0] == found[1] != found[2] == []


def test_sums_have_the_gradient_of_the_library():
    bags = Bags(np.array([0, 2, 2, 1, 4], np.int32), np.array([0, 2, 2, 5], np.int32))
    table = torch.randn(6, 3, dtype=torch.float64, requires_grad=True)
    sums = Sums(bags, 6, table.device)
    torch.testing.assert_close(
        sums(table), torch.stack([table[0] + table[2], 0 * table[0], table[[2, 1, 4]].sum(0)])
    )
    assert torch.autograd.gradcheck(sums, table)


@pytest.mark.parametrize("fast_path", ["bfloat16", "onednn"])
def test_the_paths_for_newer_processors_agree_with_the_plain_one(fast_path, monkeypatch):
    network, states = (
        load_network("policy", "citadel"),
        States.of(range(1, 9), "citadel", **fortress_env.ALL_ASSISTS),
    )
    plain = network(states)[0].softmax(dim=1)
    monkeypatch.setattr(
        model, "_PREFERS_ONEDNN", fast_path == "onednn" and torch.backends.mkldnn.is_available()
    )
    with torch.autocast("cpu", torch.bfloat16) if fast_path == "bfloat16" else torch.no_grad():
        fast = network(states)[0].softmax(dim=1)
    torch.testing.assert_close(fast, plain, rtol=0, atol=0.15 if fast_path == "bfloat16" else 1e-4)
    if fast.requires_grad:
        fast.square().sum().backward()
        assert network.embed.weight.grad.abs().sum() > 0


@every_game
def test_float32_is_within_the_error_that_agents_allow_for(game):
    network, opinions_of = load_network("policy", game), opinions.Opinions()
    states = States.of(positions_along_a_win(game), **fortress_env.ALL_ASSISTS)
    quick, exact = opinions_of.quick(network, states), opinions_of.exact(network, states)
    assert 0 < np.abs(quick.logits[states.masks] - exact.logits[states.masks]).max() < opinions.ERROR / 2


@pytest.mark.parametrize(("source", "game"), [("policy", "fortress"), ("general", "beleaguered-castle")])
def test_the_shipped_values_tell_winnable_deals_from_lost_ones(source, game):
    figures = rate_values(source, game, range(1, 301))
    assert figures["auc"] > 0.75
    assert figures["brier"] < figures["brier_of_the_share"]


@pytest.mark.parametrize("game", UNSEEN)
def test_the_general_network_beats_the_heuristic_under_rules_that_it_never_saw(game):
    scores = evaluate(["general", "heuristic"], "1-24", game=game, batch_size=24).scores
    assert scores["general"].wins.count > scores["heuristic"].wins.count


def test_an_agent_plays_with_the_weights_that_its_network_has_now(monkeypatch):
    monkeypatch.setattr(opinions, "ERROR", 1)  # every position is redone in float64
    game, starts = GAMES["fortress"], deal_compacts(range(1, 20))
    agent = PolicyAgent(network := Network(game, Shape(16, 16, 2)))
    before = play(agent, game, starts)
    network.move_head.weight.data *= -50
    assert play(agent, game, starts) == play(PolicyAgent(network), game, starts) != before
