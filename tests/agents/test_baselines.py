import numpy as np
import pytest

import fortress_env
from fortress_agents import GIVE_UP, make_agent
from fortress_agents.episodes import play
from fortress_env import GAMES, FortressError, States
from fortress_env.deals import deal_compacts
from tests.helpers import every_game, play_out, random_legal


def episodes(agent, deals, game="fortress"):
    return play(
        make_agent(agent, game) if isinstance(agent, str) else agent, GAMES[game], deal_compacts(deals, game)
    )


@every_game
@pytest.mark.parametrize("agent", ["random", "heuristic", "solver"])
def test_episodes_replay_to_their_outcome(game, agent):
    for number, episode in enumerate(episodes(agent, range(1, 25), game), 1):
        terminated, truncated, info = play_out(game, episode.actions, deal=number)
        assert (info["cards"], info["illegal"]) == (episode.cards, False)
        assert terminated == (episode.outcome in ("won", "stuck"))
        assert (truncated and not terminated) == (episode.outcome in ("loop", "timeout"))


def test_the_heuristic_wins_what_the_benchmark_says():
    assert sum(episode.outcome == "won" for episode in episodes("heuristic", range(1, 10_001))) == 899


@pytest.mark.parametrize("game", ["fortress", "freecell"])
@pytest.mark.parametrize("name", ["heuristic", "solver", "policy", "search"])
def test_an_overruled_agent_plays_the_position_that_it_is_shown(name, game):
    agent, states, random = make_agent(name, game), States.of([2, 5], game), np.random.default_rng(0)
    agent.reset(GAMES[game], np.arange(2))
    followed = 0
    for step in range(16):
        actions = agent.act(states.observe("compact"), states.masks, np.arange(2))
        playing = (actions != GIVE_UP) & ~states.ended
        assert states.masks[playing, actions[playing]].all()
        followed += playing.sum()
        if step % 5 == 2:
            actions[0] = random_legal(states.masks[0], random)
        states, _ = states.step(np.where(actions == GIVE_UP, GAMES[game].concede, actions))
    assert followed > 8


@pytest.mark.parametrize("name", ["heuristic", "solver"])
def test_an_agent_whose_move_was_not_made_offers_it_again(name):
    agent, states = make_agent(name), States.of([2], observation="compact")
    agent.reset(GAMES["fortress"], np.arange(1))
    assert len({agent.act(states.observations, states.masks, np.arange(1)).item() for _ in range(4)}) == 1


def test_the_solver_agent_puts_up_all_that_can_go_up():
    played = episodes("solver", range(1, 301))
    assert [episode.cards for episode in played] == fortress_env.most_cards(range(1, 301)).cards.tolist()
    assert {episode.outcome for episode in played} == {"won", "stuck", "gave_up"}


def test_random_play_is_uniform_over_the_legal_actions():
    agent, masks = make_agent("random"), np.tile([False, True, False, True, True], (3000, 1))
    agent.reset(GAMES["fortress"], np.arange(3000))
    counts = np.bincount(agent.act(None, masks, np.arange(3000)))
    assert counts[[0, 2]].sum() == 0
    assert counts[[1, 3, 4]].min() > 900


class Always:
    def __init__(self, action):
        self.action = action

    def act(self, observations, masks, episodes):
        return np.full(len(episodes), self.action)


def test_outcomes_are_named():
    assert episodes(Always(1), [1])[0].outcome == "loop"
    assert (episodes(Always(GIVE_UP), [1])[0].outcome, episodes(Always(GIVE_UP), [1])[0].actions) == (
        "gave_up",
        [],
    )
    assert "timeout" in {
        episode.outcome for episode in episodes("random", range(1, 200), "beleaguered-castle")
    }


@pytest.mark.parametrize("action", [101, -2, 0.5])
def test_a_bad_answer_is_refused(action):
    with pytest.raises(FortressError, match="act "):
        episodes(Always(action), [1])
