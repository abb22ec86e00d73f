import numpy as np
import pytest

import fortress_env
from fortress_agents import GIVE_UP, make_agent
from fortress_agents.episodes import play
from fortress_env import GAMES, FortressError
from fortress_env.deals import deal_compacts
from tests.helpers import every_game, play_out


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


def test_the_heuristic_wins_a_tenth_of_the_winnable_deals():
    wins = sum(episode.outcome == "won" for episode in episodes("heuristic", range(1, 1001)))
    assert wins > 0.1 * fortress_env.solve_many(range(1, 1001)).winnable.sum()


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
