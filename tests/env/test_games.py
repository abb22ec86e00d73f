"""Games by rule: the texts, and the engine against the reference under any rules."""

import pickle

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fortress_env
from fortress_env import ALL_ASSISTS, GAMES, FortressError, States, get_game
from fortress_env.engine import loops
from tests.helpers import boards, make, make_vec, random_legal, rule_sets
from tests.reference import NAMED, Board

IDS = """Fortress BeleagueredCastle StreetsAndAlleys Citadel FreeCell Fortress4x4 Fortress6x5 Fortress8x7
Fortress10x8 TenByOne Bastion Stronghold Siegecraft BakersGame ForeCell"""


@pytest.mark.parametrize(("name", "env_id"), list(zip(NAMED, IDS.split(), strict=True)))
def test_each_named_game_is_registered_with_its_rules(name, env_id):
    env = gymnasium.make(f"fortress_env:{env_id}-v0", observation="compact")
    observation, info = env.reset(options={"deal": 7})
    board = Board.deal(name, 7)
    assert (env.unwrapped.game.name, observation.tolist()) == (name, board.compact())
    assert np.flatnonzero(info["action_mask"]).tolist() == board.legal()


def test_pysols_first_deals_fill_the_same_cells():
    assert "Freecells: 2H 6H\n" in str(fortress_env.deal(1, "bastion"))
    assert "Freecells: 6S 9C 2H 6H\n" in str(fortress_env.deal(1, "forecell"))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("streets-and-alleys:ranks=12", "beleaguered-castle"),
        (" Fortress: ranks = 8, columns=7, ", "fortress-8x7"),
        ("forecell:empty=any,dealt_cells=0", "freecell"),
        ("fortress-4x4:columns=5", "fortress:columns=5,ranks=4"),
        ("fortress:building=any-suit-down", "streets-and-alleys:columns=10"),
        ("citadel:ranks=13", "citadel:ranks=13"),
    ],
)
def test_two_texts_for_the_same_rules_are_one_game(text, name):
    assert (get_game(text), get_game(text).name) == (get_game(name), name)


@given(rule_sets())
def test_a_name_gives_its_game_back(text):
    game = get_game(text)
    assert get_game(game.name) == pickle.loads(pickle.dumps(game)) == game


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("klondike", "fortress, beleaguered-castle"),
        ("fortress:colums=7", "columns, cells, dealt_cells, building, empty, ranks"),
        ("fortress:columns", "from 3 to 12"),
        ("fortress:columns=2", "from 3 to 12"),
        ("fortress:columns=seven", "from 3 to 12"),
        ("fortress:cells=3", "from 0 to 2 .12 piles"),
        ("freecell:cells=-1", "from 0 to 4"),
        ("bastion:cells=1", "dealt_cells is a whole number from 0 to 1"),
        ("fortress:ranks=14", "from 3 to 13"),
        ("fortress:building=down", "suit-up-or-down, suit-down, other-colour-down, any-suit-down"),
        ("fortress:empty=1", "any, kings"),
        ("fortress:ranks=4,ranks=5", "twice"),
        (None, "a game is a text"),
    ],
)
def test_a_wrong_text_is_refused_with_the_choices(text, choices):
    with pytest.raises(FortressError, match=choices):
        gymnasium.make("fortress_env:Fortress-v0", game=text)


@settings(max_examples=150)
@given(rule_sets(), st.integers(0, 2**33 - 4))
def test_deals_and_masks_agree_with_the_reference(game, first):
    envs, random = make_vec(game, 3, observation="compact"), np.random.default_rng(first)
    observations, info = envs.reset(options={"deal": range(first, first + 3)})
    tables, over = [Board.deal(game, first + row) for row in range(3)], np.zeros(3, bool)
    for _ in range(25):
        assert observations.tolist() == [board.compact() for board in tables]
        assert [np.flatnonzero(mask).tolist() for mask in info["action_mask"]] == [b.legal() for b in tables]
        actions, dealt_anew = random_legal(info["action_mask"], random), over
        observations, _, over, _, info = envs.step(actions)
        for row, board in enumerate(tables):
            if dealt_anew[row]:
                tables[row] = Board.deal(game, int(info["deal"][row]))
            elif board.moves():
                tables[row] = board.after(actions[row])


@settings(max_examples=100)
@given(st.data())
def test_any_board_has_the_references_moves_and_a_reason_against_the_others(data):
    game = data.draw(rule_sets())
    board, env = data.draw(boards(game)), make(game, on_illegal="raise")
    planes, info = env.reset(options={"board": board.text()})
    assert np.flatnonzero(info["action_mask"]).tolist() == board.legal()
    assert fortress_env.Position.from_observation(planes, game).observation.tolist() == board.compact()
    for action in np.flatnonzero(info["action_mask"] == 0)[::3]:
        with pytest.raises(fortress_env.IllegalActionError):
            env.unwrapped.step(action)


@settings(max_examples=150)
@given(rule_sets(), st.integers(0, 10**6))
def test_a_carried_run_is_legal_card_by_card(game, number):
    states, random = States.of([number], game, **ALL_ASSISTS), np.random.default_rng(number)
    board = Board.deal(game, number)
    opening = States.of([number], game).safe_moves()
    for action in opening.actions[0, : opening.counts[0]].tolist():
        board = board.after(action)
    for _ in range(40):
        parents, actions, _ = states.expand()
        if not len(actions):
            break
        children, spelled = states[parents].spell(actions)
        row = (spelled.counts + 3 * random.random(len(actions))).argmax()  # mostly the longest
        for action in spelled.actions[row, : spelled.counts[row]].tolist():
            assert action in board.moves()
            board = board.after(action)
        states = children[row]
        assert states.compacts[0].tolist() == board.compact()


def test_a_new_rule_set_compiles_nothing():
    def play(game):
        envs = make_vec(game, **ALL_ASSISTS)
        envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))
        return len(loops.step_slots.signatures)

    assert play("fortress") == play("citadel:columns=3,cells=9,empty=kings,ranks=5")


def test_winnable_only_refuses_rules_that_almost_never_win():
    with pytest.raises(FortressError, match=r"too seldom winnable.* of 10,000 deals"):
        make("freecell:columns=4", winnable_only=True)
    _, info = make_vec("freecell:cells=0", 3, winnable_only=True).reset(seed=0)
    assert fortress_env.solve_many(info["deal"], "freecell:cells=0").winnable.all()


def test_a_deal_that_is_won_as_it_is_dealt_ends_by_conceding():
    game = "citadel:ranks=3"
    number = 1 + int(States.of(range(1, 20_000), game).won.argmax())
    env = make(game)
    assert env.reset(options={"deal": number})[1]["is_success"]
    assert env.step(GAMES["citadel"].concede)[2]
    assert fortress_env.solve(number, game).winnable
