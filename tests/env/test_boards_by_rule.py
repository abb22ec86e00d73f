"""Boards under any rules."""

import random
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import fortress_env
from fortress_env import GAMES, Position, get_game, parse_board
from fortress_env.board_shapes import dealt_columns, dealt_rows, play_allows_columns, play_allows_rows
from fortress_env.cards import card_code
from fortress_env.render.scene import Scene, title_of
from fortress_env.render.text import draw_text
from tests.env.test_boards import (
    ROWS_WITH_GAPS,
    ROWS_WITHOUT_GAPS,
    bare_columns,
    closed,
    grid,
    in_use,
    read,
    written,
)
from tests.helpers import boards, rule_sets

deals = st.integers(1, 32000)
many = settings(max_examples=60)


def walk(game, number, steps=24):
    chance, positions = random.Random(number), [fortress_env.deal(number, game)]
    for _ in range(steps):
        positions += fortress_env.replay(
            positions[-1], [chance.choice(fortress_env.legal_actions(positions[-1]))]
        )[1:]
    return [position for position in dict.fromkeys(positions) if any(position.columns)]


def without_foundations(position):
    return re.sub("Foundations:.*\n", "", str(position))


@many
@given(rule_sets(), deals, st.data())
def test_any_position_survives_being_written_and_read(game, number, data):
    board = data.draw(boards(game))  # its foundations may be lower than the game's start
    made_up = parse_board(board.text(), game)
    assert made_up.observation.tolist() == board.compact()
    for position in (made_up, fortress_env.deal(number, game), Position.from_piles([], game)):
        assert parse_board(str(position), game) == position


@given(rule_sets(), st.data())
def test_our_own_picture_in_text_is_read(game, data):
    position = parse_board(data.draw(boards(game)).text(), game)
    picture = draw_text(Scene(position, title_of(position.game, 7)))
    assert parse_board(f"Layout: rows\n{picture}", game) == position


@many
@given(rule_sets(), deals)
def test_the_shapes_are_those_of_the_deal_and_of_play(game, number):
    opening, rules = fortress_env.deal(number, game), get_game(game)
    if not rules.cards_up_while_dealing:
        assert tuple(map(len, opening.columns)) == dealt_columns(rules)
        assert tuple(len(row.split()) for row in closed(opening)) == dealt_rows(rules)
    for position in walk(game, number):
        assert play_allows_columns(position.columns, rules)
        assert play_allows_rows(
            [[card for card in row if card != ""] for row in grid(position, "", int)], rules
        )


@many
@given(rule_sets(), deals)
@example("fortress-4x4", 1)
@example("forecell", 1)
@example("bastion", 1)
def test_an_opening_is_read_unless_its_lines_fit_both_ways(game, number):
    position, rules = fortress_env.deal(number, game), get_game(game)
    is_plain = len(dealt_rows(rules)) != rules.columns and not rules.cards_up_while_dealing
    if is_plain and max(dealt_columns(rules)) <= rules.columns:  # its columns are as short as rows
        is_plain = not play_allows_rows(position.columns, rules)
    for lines in (
        closed(position),
        bare_columns(position),
        *(each(position) for each in ROWS_WITH_GAPS.values()),
    ):
        got = read(written(position, lines), game)
        assert got == position or (not is_plain and "rows" in got)


@many
@given(rule_sets(), deals)
@example("fortress:columns=4,ranks=4,cells=2,dealt_cells=2", 3)
def test_rows_from_play_are_never_read_as_columns(game, number):
    for position in walk(game, number)[::4]:
        for name, style in (ROWS_WITH_GAPS | ROWS_WITHOUT_GAPS).items():
            got = read(written(position, style(position)), game)
            if isinstance(got, str):
                assert "row" in got
            elif name in ROWS_WITH_GAPS:
                assert in_use(got) == in_use(position)
            else:
                assert closed(got) == closed(position)


@many
@given(rule_sets(most_ranks=6), deals)
def test_columns_from_play_are_never_read_as_rows(game, number):
    for position in walk(game, number):
        for empty in (":", ""):
            got = read(written(position, bare_columns(position, empty)), game)
            assert got == position or "both columns and the rows" in got


@pytest.mark.parametrize(
    ("game", "text"),
    [
        # Rows with the lengths of a deal's columns, and columns with the lengths of its rows.
        (
            "fortress:columns=4,ranks=4,cells=2,dealt_cells=2",
            "FC: TC TD\nTH TS JC JD\nJH JS KC KD\nQC QD QH\nKS QS KH",
        ),
        ("fortress:columns=4,ranks=3", "JD JH KC QC\nJC JS KD QD\nQH KH KS QS\n\n"),
    ],
)
def test_a_shape_that_play_can_give_settles_nothing(game, text):
    assert "both columns and the rows" in read(text, game)


@given(rule_sets(), deals)
def test_the_ranks_that_start_up_may_be_left_out(game, number):
    position = fortress_env.deal(number, game.replace("citadel", "fortress"))
    assert parse_board(without_foundations(position), position.game) == position


def test_only_the_ranks_that_start_up_may_be_left_out():
    position = Position.from_piles(
        [[12, 11], [25, 24, 23, 22], [38, 37, 36, 35], [51, 50, 49, 48]], "fortress-4x4"
    )
    bare = without_foundations(position)
    assert parse_board(f"Foundations: C-J\n{bare}", "fortress-4x4") == position
    assert re.match("missing TC, JC .*'Foundations: ", read(bare, "fortress-4x4"))
    assert read(f"Foundations: C-J\n{bare} 9S", "fortress-4x4").startswith("missing AD, 2D")
    assert "and 25 more" in read(bare, "fortress:columns=4")


@pytest.mark.parametrize("game", ["forecell", "bastion", "freecell:columns=7,cells=5,dealt_cells=3"])
@pytest.mark.parametrize("style", [closed, bare_columns])
def test_dealt_cells_without_their_label_are_named(game, style):
    position = fortress_env.deal(1, game)
    cells = " ".join(card_code(card) for card in position.cells if card is not None)
    for lines in ([cells, *style(position)], [*style(position), cells]):
        assert "'Freecells:'" in read("\n".join(lines), game)


@pytest.mark.parametrize("asked", GAMES)
def test_a_hint_is_short_and_every_game_in_it_reads_the_board(asked):
    for dealt in GAMES:
        position = fortress_env.deal(1, dealt)
        for text in (str(position), without_foundations(position)) if dealt != "citadel" else [str(position)]:
            if isinstance(got := read(text, asked), str) and position.game.columns != GAMES[asked].columns:
                hinted = re.search(r"try --game ([^.(]*)", got)[1].strip().split(" or ")
                assert len(hinted) <= 3
                assert all(in_use(parse_board(text, each)) == in_use(position) for each in hinted)


@pytest.mark.parametrize(
    ("dealt", "asked", "ending"),
    [
        ("bastion", "fortress", "Fortress has no cells; try --game bastion"),
        ("bastion", "ten-by-one", "Ten by One has 1 cell; try --game bastion"),
        ("forecell", "fortress", "has no cells; try --game freecell or bakers-game or forecell"),
        ("fortress-6x5", "fortress-4x4", "has 5; try --game fortress-6x5"),
        (
            "freecell:columns=7,cells=5,dealt_cells=5",
            "freecell:columns=7",
            "try --game freecell:columns=7,cells=5",
        ),
        ("fortress:columns=12", "fortress", "has 12; try --game fortress:columns=12"),
    ],
)
def test_the_hint_names_the_games_that_fit(dealt, asked, ending):
    assert read(str(fortress_env.deal(1, dealt)), asked).endswith(ending)


def test_a_forgotten_empty_column_is_not_taken_for_another_game():
    position = Position.from_piles([range(pile, 52, 9) for pile in range(9)][::-1])
    assert read(str(position).removesuffix("\n:"), "fortress").endswith(
        "has 9 (an empty column is a lone ':')"
    )
