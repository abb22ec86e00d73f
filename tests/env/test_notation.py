import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fortress_env
from fortress_env import FortressError, Position, describe_action, parse_action, parse_board
from fortress_env.notation import example_move, why_illegal
from tests.helpers import boards, rule_sets

DEAL = fortress_env.deal(1)


@settings(max_examples=100)
@given(rule_sets(), st.data())
def test_actions_survive_being_written_and_read(game, data):
    board = data.draw(boards(game))
    position = parse_board(board.text(), game)
    for action in range(position.game.action_count):
        assert parse_action(position, describe_action(position, action)) == action
    assert [a for a in range(position.game.action_count) if why_illegal(position, a) is None] == board.legal()


@pytest.mark.parametrize(
    "words", ["10♣ from column 8 onto 9♣", "tc 9c", "10C -> 9C", "8 10", "move Tc to column 10"]
)
def test_short_forms_of_a_move(words):
    assert parse_action(DEAL, words) == 79
    assert describe_action(DEAL, 79) == "10♣ from column 8 onto 9♣"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("AS f", "not on top"),
        ("1 11", "no column 11"),
        ("", "cannot read"),
        ("1 1", "own pile"),
        ("1 e", "no empty"),
        ("1 c", "has no cells"),
    ],
)
def test_a_bad_move_names_its_cause(words, cause):
    with pytest.raises(FortressError, match=cause):
        parse_action(DEAL, words)


@pytest.mark.parametrize("game", ["freecell", "bakers-game", "fortress"])
def test_a_move_that_carries_a_run_is_read_back(game):
    position = Position.from_piles([[12, 11, 10], [25]], game)
    assert parse_action(position, describe_action(position, 2, count=2)) == 2
    with pytest.raises(FortressError, match="not on top"):
        parse_action(position, "KD from column 1 to empty column 3 (a run of 2)")


@given(rule_sets())
def test_the_example_is_a_legal_move(game):
    position = Position.from_piles([[37], [38], [51]], game)
    assert why_illegal(position, parse_action(position, example_move(position.game))) is None
