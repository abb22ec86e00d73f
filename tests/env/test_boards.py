import io
import random
import shutil
import subprocess
from functools import cache
from itertools import zip_longest

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fortress_env
from fortress_env import BoardError, Position, parse_board
from fortress_env.boards import read_board
from fortress_env.cards import card_code, card_name
from fortress_env.render.scene import Scene, move_between
from fortress_env.render.text import draw_text
from tests.helpers import boards, every_game

DEAL = fortress_env.deal(1)
TEXT = str(DEAL)
FREECELL = fortress_env.deal(4242, "freecell")


def headings(position):
    return [line for line in str(position).splitlines() if not line.startswith(":")]


def grid(position, gap, spell=card_code):
    return [[gap if card is None else spell(card) for card in row] for row in zip_longest(*position.columns)]


def closed(position):
    """The rows with their gaps lost, as copying from a web page leaves them."""
    return [" ".join(filter(None, row)) for row in grid(position, "")]


def bare_columns(position, empty=":"):
    return [" ".join(map(card_code, column)) or empty for column in position.columns]


def in_use(position):
    """Spaces alone cannot always show how many empty columns lie between the others."""
    return [pile for pile in position.piles if pile]


def written(position, lines):
    return "".join(f"{line}\n" for line in headings(position) + lines)


def read(text, game):
    """The position, or the message."""
    try:
        return parse_board(text, game)
    except BoardError as error:
        return str(error)


@cache
def played(game):
    """Positions from the first move to the last: along wins, and off them at random."""
    chance, positions = random.Random(0), []
    wins = fortress_env.solve_many(range(1, 26 if game == "fortress" else 6), game, actions=True)
    for number, win in enumerate(wins, 1):
        for position in fortress_env.replay(fortress_env.deal(number, game), win.actions[:-1]):
            astray = fortress_env.replay(position, [chance.choice(fortress_env.legal_actions(position))])[1]
            positions += [position, astray] if any(astray.columns) else []
    return [position for position in positions if any(position.columns)]


ROWS_WITH_GAPS = {
    "dashes": lambda p: [" ".join(row) for row in grid(p, "-")],
    "dashes to the last card": lambda p: [" ".join(row).rstrip(" -") for row in grid(p, "--")],
    "dots and tens": lambda p: [" ".join(row) for row in grid(p, "..", card_name)],
    "spaces": lambda p: [" ".join(row).rstrip() for row in grid(p, "  ")],
    "right-aligned": lambda p: ["".join(f"{card:>4}" for card in row) for row in grid(p, "", card_name)],
    "left-aligned": lambda p: ["".join(f"{card:5}" for card in row) for row in grid(p, "", card_name)],
    "tabs": lambda p: ["\t".join(row).rstrip() for row in grid(p, "")],
    "spreadsheet": lambda p: [",".join(row) for row in grid(p, "")],
    "markdown": lambda p: [f"| {' | '.join(row)} |" for row in grid(p, "  ")],
}
ROWS_WITHOUT_GAPS = {
    "closed": closed,
    "colons after": lambda p: closed(p) + [":"] * max(1, p.game.columns - len(closed(p))),
    "colons before": lambda p: [":"] * max(1, p.game.columns - len(closed(p))) + closed(p),
    "blank lines after": lambda p: closed(p) + [""] * 12,
    "spaced out": lambda p: [line for row in closed(p) for line in (row, "")],
    "numbered": lambda p: [f"Row {number}: {row}" for number, row in enumerate(closed(p), 1)],
}


@every_game
@given(data=st.data())
def test_any_position_survives_being_written_and_read(game, data):
    board = data.draw(boards(game))
    position = parse_board(board.text(), game)
    assert position.observation.tolist() == board.compact()
    assert parse_board(str(position), game) == position


@every_game
@pytest.mark.parametrize("style", [*ROWS_WITH_GAPS.values(), closed], ids=[*ROWS_WITH_GAPS, "closed"])
def test_an_opening_is_read_in_rows(game, style):
    for position in (fortress_env.deal(number, game) for number in range(1, 21)):
        got = read(written(position, style(position)), game)
        assert got == position or (game == "citadel" and "rows" in got)  # its deal leaves gaps


@every_game
@pytest.mark.parametrize("style", ROWS_WITH_GAPS | ROWS_WITHOUT_GAPS)
def test_rows_from_play_are_read_as_rows_or_named(game, style):
    for position in played(game)[::7]:
        lines = (ROWS_WITH_GAPS | ROWS_WITHOUT_GAPS)[style](position)
        got = read(written(position, lines), game)
        if isinstance(got, str):
            assert "rows" in got
        elif style in ROWS_WITH_GAPS:
            assert in_use(got) == in_use(position)
        else:  # with its gaps lost, a first move can look just like an opening
            assert closed(got) == closed(position)


@every_game
@given(data=st.data())
def test_made_up_rows_are_not_read_as_columns(game, data):
    position = parse_board(data.draw(boards(game)).text(), game)
    # Such a block of rows can be, letter for letter, the columns of a game just begun.
    assume(max(map(len, position.columns)) != position.game.columns or position.cards_up > 20)
    assert_rows_are_not_columns(position)


def test_a_square_block_of_rows_late_in_a_game_is_not_read_as_columns():
    columns = ["AC 5C 7C 8C TD JD QD KS", "2C 4C 6C 9C QC 9D KD KH", "3C TC JC KC 5D 6D 7D 8D", *[""] * 5]
    text = "Foundations: D-4 H-Q S-Q" + "".join(f"\n: {cards}" for cards in columns)
    assert_rows_are_not_columns(parse_board(text, "streets-and-alleys"))


def assert_rows_are_not_columns(position):
    for style in (ROWS_WITH_GAPS | ROWS_WITHOUT_GAPS).values():
        got = read(written(position, style(position)), position.game)
        assert isinstance(got, str) or closed(got) == closed(position)


@every_game
@given(data=st.data())
def test_the_layout_line_settles_any_rows(game, data):
    position = parse_board(data.draw(boards(game)).text(), game)
    for name in ("dashes", "dashes to the last card", "dots and tens"):
        assert read(written(position, ["Layout: rows", *ROWS_WITH_GAPS[name](position)]), game) == position


@every_game
def test_marked_gaps_need_no_layout_line(game):
    ragged = [p for p in played(game)[::5] if len(p.columns[0]) > len(p.columns[1]) < len(p.columns[2])]
    ragged = [position for position in ragged if position.columns[1]]
    assert ragged
    for position in ragged:
        for style in ROWS_WITH_GAPS.values():
            assert read(written(position, style(position)), game) == position


def test_cells_without_their_label_do_not_turn_rows_into_columns():
    held = [position for position in played("freecell") if any(card is not None for card in position.cells)]
    assert any(len(closed(position)) == 7 for position in held)
    for position in held:
        up = [line for line in headings(position) if line.startswith("Found")]
        cells, rows = " ".join(card_code(c) for c in position.cells if c is not None), closed(position)
        for lines in ([cells, *rows], [cells, "", *rows], [*rows, cells]):
            got = read("\n".join(up + lines), "freecell")
            assert isinstance(got, str)


@every_game
@pytest.mark.parametrize("empty", [":", ""])
def test_columns_need_no_colons_unless_they_fit_rows(game, empty):
    answers = [(p, read(written(p, bare_columns(p, empty)), game)) for p in played(game)[::3]]
    assert all(got == position or "both columns and the rows" in got for position, got in answers)
    assert sum(got == position for position, got in answers) > 0.85 * len(answers)


@every_game
def test_openings_and_first_moves_in_columns_need_no_colons(game):
    for start in (fortress_env.deal(number, game) for number in range(1, 61)):
        for position in [
            start,
            *(fortress_env.replay(start, [a])[1] for a in fortress_env.legal_actions(start)),
        ]:
            assert read(written(position, bare_columns(position)), game) == position


@every_game
def test_our_own_picture_in_text_is_read(game):
    before = played(game)[40]
    action = fortress_env.legal_actions(before)[0]
    after = fortress_env.replay(before, [action])[1]
    move = move_between(before, action, after)
    picture = draw_text(Scene(after, after.game.title, caption=move.words, move=move))
    assert parse_board(f"Layout: rows\n{picture}", game) == after


@pytest.mark.skipif(not shutil.which("fc-solve"), reason="Freecell Solver is not installed")
def test_what_freecell_solver_prints_is_read():
    def states(*options):
        printed = subprocess.check_output(["fc-solve", "-sam", *options], input=f"{FREECELL}\n", text=True)
        return printed.split("=" * 20)[:-2]

    for parseable, drawn in zip(states("-p", "-t"), states(), strict=True):
        position, got = parse_board(parseable, "freecell"), read(drawn, "freecell")
        assert "rows" in got if isinstance(got, str) else got == position
        assert in_use(parse_board(f"Layout: rows\n{drawn}", "freecell")) == in_use(position)


MIDGAME = """\
TD 8D TS 4C AS AH AC 6H
4S KS 2S 5C 5S QD 6C QC
7D 9C 7S AD 6D TC 2H 6S
8C 2D 7C 9H 3H 4H 9D 2C
4D 9S KC 8S JC 3D QH TH
3C 7H 5H JH JS 5D 3S KD
QS KH 8H
JD
"""
LOST_IN_ROWS = "\n".join(closed(fortress_env.deal(146692, "freecell")))
TEN_DEEP = "Foundations: C-T D-T H-T S-T\nKC KH KS\nKD\nQC\nQD\nQH\nQS\nJC\nJD\nJH\nJS"
BARE = "\n".join(bare_columns(FREECELL))


@pytest.mark.parametrize(
    ("text", "winnable"),
    [
        (f"Layout: rows\n{MIDGAME}", False),
        (": " + MIDGAME.strip().replace("\n", "\n: "), True),
        (LOST_IN_ROWS, False),
        (LOST_IN_ROWS + "\n\n", False),
        (str(FREECELL).replace("A", "1"), True),
        ("Foundations: C-J D-J H-J S-J\nKC\nQD\nKD QC\n\nKH\nKS\nQH\nQS\n", True),
        ("Founds: C-11 D-J H-J S-J\nKD QC\nKC\nQD\n\nKH\nKS\nQH\nQS\n", True),
    ],
)
def test_copied_boards_get_their_verdict(text, winnable):
    assert fortress_env.solve(parse_board(text, "freecell")).winnable == winnable


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MIDGAME, "both columns and the rows.*'Layout: rows'.*start each with ':'"),
        (LOST_IN_ROWS + "\n:", "rows of a screen"),
        (": " + LOST_IN_ROWS.replace("\n", "\n: "), "has 7 lines. They look like the rows"),
        (TEN_DEEP, "has 10 lines. They look like the rows"),
        (" ".join(closed(FREECELL)), "line 1 holds all 52 cards"),
        (BARE.replace(" 4H", "").replace(" KS", "") + "\n4H KS", "if line 9 holds the cells"),
        ('{"tableau piles": [["2S", "9C"]]}', "JSON"),
        (LOST_IN_ROWS.replace("5D KH", "5D - - - - - KH"), "line 7: this row is wider than 8"),
        (MIDGAME.replace("QS KH", "- QS KH"), "line 8: JD lies under a gap"),
        (LOST_IN_ROWS.replace("5D KH", "5D     KH"), "rows of a screen"),
        ("Layout: rows\n" + LOST_IN_ROWS.replace("5D KH", "5D     KH"), "line 8: the cards do not line up"),
        (f"Layout: rows\n{LOST_IN_ROWS}\n:", "line 9: a ':' starts a column"),
        (LOST_IN_ROWS.replace("JC ", ""), "missing JC"),
        (BARE.replace(" AS", ""), "missing AS.*'Foundations: "),
        ("- " + BARE.replace("\n", "\n- "), "line 1 has a gap"),
        (TEXT, "8 columns, but this board has 10; try --game fortress"),
    ],
)
def test_a_board_that_cannot_be_settled_names_its_cause(text, message):
    with pytest.raises(BoardError, match=message):
        parse_board(text, "freecell")


def test_a_hint_never_leads_to_a_misreading():
    assert "--game" not in read(TEN_DEEP, "freecell")
    assert "rows" in read(TEN_DEEP, "fortress")
    assert "freecell" in read(LOST_IN_ROWS, "fortress")


def test_foundations_may_be_written_as_their_top_cards():
    position = Position.from_piles([[12, 11, 10], [25], [38], [51]], "freecell")
    assert parse_board(str(position).replace("C-T D-Q H-Q S-Q", "10♣ QD qh 12S"), "freecell") == position


@pytest.mark.parametrize(
    "text",
    [
        TEXT.lower(),
        TEXT.replace("T", "10"),
        TEXT.translate(str.maketrans({"C": "♣\ufe0f", "D": "♦", "H": "♡", "S": "♠"})),
        *(TEXT.replace(": ", "").replace(" ", separator) for separator in (",", ", ", ";", "\t", "\u00a0")),
        TEXT.replace(": ", ":"),
        "\n".join(f"Column {number}{line}" for number, line in enumerate(TEXT.splitlines(), 1)),
        "\n".join(f"{number}. {line}" for number, line in enumerate(bare_columns(DEAL), 1)),
        "Rows:\n-----\n" + "\n    ".join(bare_columns(DEAL)),
        TEXT.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)}),  # full-width
        "\ufeffMy game, as dealt\r\n\r\n" + TEXT.replace("\n", "\r\n\r\n"),
        "Foundations: H-0 C-0 D-0 S-0\nFreecells:\n" + TEXT + "\n\nsaved on Monday",
        "Deal: 1,,,\n,,,\n" + TEXT.replace(": ", '"').replace(" ", '","').replace("\n", '",\n'),
    ],
)
def test_boards_as_people_write_them(text):
    assert read_board(io.BytesIO(text.encode())) == DEAL


def test_aces_that_start_up_may_be_left_out():
    position = fortress_env.deal(1, "beleaguered-castle")
    assert parse_board(str(position).split("\n", 1)[1], "beleaguered-castle") == position


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("AD", "XD"), "line 3: 'XD' is not a card"),
        (TEXT.replace(": ", "").replace("JD", "JX"), "line 1: 'JX' is not a card"),
        (TEXT.replace("AD", "JD"), "line 3: JD is doubled; it is also on line 1"),
        (TEXT.replace("AD ", ""), "missing AD.*line 3"),
        ("Foundations: D-A\n" + TEXT, "line 4: AD is doubled"),
        ("Foundations: D-X\n" + TEXT, "line 1: 'D-X' is not a foundation"),
        (str(fortress_env.deal(1, "freecell")), "10 columns.* has 8; try --game .*freecell"),
        ("", "no board"),
        (TEXT + " " * 70_000, "64 KB"),
    ],
)
def test_a_bad_board_names_its_cause(text, message):
    with pytest.raises(BoardError, match=message):
        parse_board(text)


pieces = st.sampled_from(
    ["AS", "10h", ":", "\n", " ", "-", "Foundations:", "Freecells:", "H-K", "#"]
) | st.text(max_size=3)


@settings(max_examples=400)
@given(
    st.lists(pieces).map("".join),
    st.integers(0, len(TEXT)),
    st.integers(0, 200),
    st.sampled_from(list(fortress_env.GAMES)),
)
def test_any_text_gives_a_position_or_our_error(noise, at, cut, game):
    text = str(fortress_env.deal(1, game))
    try:
        position = parse_board(text[:at] + noise + text[at + cut :], game)
    except BoardError:
        return
    assert position.cards_up + sum(map(len, position.piles)) == 52
