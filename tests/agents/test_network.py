import itertools

import numpy as np
import pytest
import torch

import fortress_env
from fortress_agents import make_agent
from fortress_agents.builtin import policy_agent, search_agent
from fortress_agents.episodes import play
from fortress_agents.network import Shape
from fortress_agents.network.model import MASKED, Network
from fortress_env import GAMES, Position
from fortress_env.deals import deal_compacts
from fortress_env.solver import workspace
from tests.helpers import every_game, make, make_vec, play_out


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
    before = network(*look(game, positions))
    assert before.logits[before.logits > MASKED].std() > 1e-3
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
        after = network(*look(game, moved))
        actions = [*(order[:, None] * rules.piles + order).ravel(), rules.concede]
        torch.testing.assert_close(after.logits, before.logits[:, actions])
        torch.testing.assert_close(after.values, before.values)


@every_game
def test_it_reads_either_observation_and_each_position_by_itself(game):
    network, positions = Network(GAMES[game], Shape(16, 16, 2)).double(), positions_along_a_win(game)
    observations, masks = look(game, positions)
    logits = network(observations, masks).logits
    assert np.array_equal(logits > MASKED, masks)
    torch.testing.assert_close(network(*look(game, positions, observation="compact")).logits, logits)
    torch.testing.assert_close(network(observations[2:3], masks[2:3]).logits, logits[2:3])


@every_game
def test_the_shipped_policy_wins_most_winnable_deals(game):
    deals = (1 + np.flatnonzero(fortress_env.solve_many(range(1, 101), game).winnable)[:12]).tolist()
    episodes = play(make_agent("policy", game), GAMES[game], deal_compacts(deals, game))
    assert sum(episode.outcome == "won" for episode in episodes) >= 6
    for number, episode in zip(deals, episodes, strict=True):
        assert play_out(game, episode.actions, deal=number)[2]["cards"] == episode.cards


@pytest.mark.parametrize("name", ["policy", "search"])
def test_learned_agents_use_no_solver_and_ignore_their_batch(name, monkeypatch):
    monkeypatch.setattr(workspace, "run_batch", None)
    agent, starts = make_agent(name), deal_compacts(range(1, 7))
    together = play(agent, GAMES["fortress"], starts)
    assert together == [play(agent, GAMES["fortress"], start[None])[0] for start in starts]
    assert any(episode.outcome == "won" for episode in together)


def test_the_policy_sees_only_the_present_position(monkeypatch):
    agent, env, seen = make_agent("policy"), make(observation="compact"), []
    forward = policy_agent._forward
    monkeypatch.setattr(
        policy_agent, "_forward", lambda net, shown, masks: seen.extend(shown) or forward(net, shown, masks)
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
            assert choices[0][0].startswith(env.unwrapped.describe_action(action))
            assert sum(probability for _, probability in choices) == pytest.approx(1)
        observation, _, done, _, info = env.step(action)
    assert explained > 5


def test_the_search_keeps_to_its_budget(monkeypatch):
    monkeypatch.setattr(search_agent, "EVALUATIONS_PER_CHOICE", 5)
    agent = make_agent("search")
    play(agent, GAMES["fortress"], deal_compacts([2]))
    assert agent.most_evaluations == 5
