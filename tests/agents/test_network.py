import itertools

import numpy as np
import pytest
import torch
from scipy.stats import mannwhitneyu

import fortress_env
from fortress_agents import make_agent
from fortress_agents.builtin import policy_agent, search_agent
from fortress_agents.episodes import play
from fortress_agents.network import Shape
from fortress_agents.network.model import MASKED, Network
from fortress_env import GAMES, Position, States
from fortress_env.deals import deal_compacts
from fortress_env.solver import workspace
from tests.helpers import every_game, make, make_vec, play_out

WINS_OF_24 = {
    "fortress": 24,
    "beleaguered-castle": 13,
    "streets-and-alleys": 12,
    "citadel": 22,
    "freecell": 23,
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
    deals = (1 + np.flatnonzero(fortress_env.solve_many(range(1, 201), game).winnable)[:24]).tolist()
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


def test_the_search_keeps_to_its_budget(monkeypatch):
    monkeypatch.setattr(search_agent, "EVALUATIONS_PER_CHOICE", 5)
    agent = make_agent("search")
    play(agent, GAMES["fortress"], deal_compacts([2]))
    assert agent.most_evaluations == 5


def test_the_shipped_values_tell_winnable_deals_from_lost_ones():
    states = States.of(range(1, 301), **fortress_env.ALL_ASSISTS)
    with torch.no_grad():
        _, values = make_agent("policy").network(
            torch.tensor(states.observations), torch.tensor(states.masks)
        )
    winnable = fortress_env.solve_many(states).winnable
    pairs_in_order = mannwhitneyu(values[winnable], values[~winnable]).statistic
    assert pairs_in_order / (winnable.sum() * (~winnable).sum()) > 0.75


def test_an_agent_plays_with_the_weights_that_its_network_has_now(monkeypatch):
    monkeypatch.setattr(policy_agent, "_ROUNDING_ERROR", 1)  # every position is redone in float64
    network, states = Network(GAMES["fortress"], Shape(16, 16, 2)), States.of(range(1, 40))
    agent = policy_agent.PolicyAgent(network)
    before = agent.logits(states)
    network.move_head.weight.data *= -50
    assert np.array_equal(agent.logits(states), policy_agent.PolicyAgent(network).logits(states))
    assert not np.array_equal(agent.logits(states), before)
