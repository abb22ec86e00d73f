import io
import re

import pytest

import fortress_env
from fortress_experiments.playing.play_terminal import play_in_terminal
from fortress_experiments.playing.session import Session
from tests.helpers import fortress
from tests.screens import in_a_terminal
from tests.watching.episodes import WIN


def screens(lines, *arguments):
    result = fortress("play", "--terminal", *arguments, input="\n".join(lines))
    assert result.returncode == 0, result.stderr
    return result.stdout.split("> \n")


def test_a_game_is_won_by_typing():
    positions = fortress_env.replay(fortress_env.deal(2), WIN)
    *_, last_but_one, last, _ = screens(
        map(fortress_env.describe_action, positions, WIN, strict=False), "--deal", 2
    )
    assert "Won!" in last
    assert "Won!" not in last_but_one


def test_commands_and_refusals():
    script = [
        ("u", "There is no move to undo"),
        ("10h 7h", "10♥ cannot go on 7♥"),
        ("qd 1", "Q♦ is not on top"),
        ("\x1b[2J nonsense here", "is not a card, column or cell"),
        ("as", "[A♠]"),
        ("undo", "move 0"),
        ("hint", "Hint: "),
        ("winnable?", "can still be won"),
        ("6 8", "8♦ from column 6 onto 7♦"),
        ("a", "2/52 up"),
        ("r", "move 0"),
        ("?", "(u)ndo"),
        ("n", "move 0"),
    ]
    shown = screens([*(typed for typed, _ in script), "quit", "hint"], "--deal", 2)
    assert len(shown) == len(script) + 2
    assert [words for (_, words), screen in zip(script, shown[1:], strict=False) if words not in screen] == []
    assert "\x1b" not in "".join(shown)


def test_in_a_real_terminal_the_end_is_announced():
    with in_a_terminal("play", "--deal", 51) as (process, type_until):
        assert "\x1b[38;5;160" in type_until("", "> ")
        type_until("10 4\n", "No move left")
        type_until("q\n", "\n")
        assert process.wait(60) == 0


@pytest.mark.parametrize(
    "game",
    ["fortress-4x4", "bastion:ranks=5", "freecell:columns=3,cells=9,dealt_cells=4,empty=kings,ranks=5"],
)
def test_typing_what_the_hints_say_wins_under_other_rules(game, monkeypatch, capsys):
    deal, shown = int(fortress_env.solve_many(range(1, 20), game).winnable.argmax()) + 1, []

    def answer(prompt):
        shown.append(capsys.readouterr().out)
        hint = re.search("Hint: (.*)", shown[-1])
        return "quit" if "Won!" in shown[-1] or len(shown) > 500 else hint[1] if hint else "h"

    monkeypatch.setattr("builtins.input", answer)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    with Session(fortress_env.get_game(game), deal) as session:
        play_in_terminal(session)
    assert session.ending == "won"
    assert session.game.in_words() in " ".join(shown[0].split())
    assert ("'c1 3'" in shown[0], "'kh e'" in shown[0]) == (session.game.cells > 0, "kings" in game)
