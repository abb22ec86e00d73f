import json
import re
import subprocess
import sys

import pytest

import fortress_env
from fortress_experiments.cli.watch import watch
from tests.helpers import fortress
from tests.screens import NO_DISPLAY, in_a_terminal
from tests.watching.episodes import WIN


def without(modules, *arguments, **options):
    """Run the command as if these were not installed."""
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({modules}))\n"
        "from fortress_experiments.cli import main; main()"
    )
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_options_extras_or_display_the_solver_wins_in_the_terminal():
    result = without(["torch", "pygame"], "watch", env=NO_DISPLAY)
    deal = re.search(r"picked deal (\d+)", result.stderr)[1]
    assert "torch is not installed" in result.stderr
    assert "there is no display" in result.stderr
    assert re.fullmatch(
        rf"Fortress · deal {deal} · solver: Won in \d+ moves\.", result.stdout.splitlines()[-1]
    )
    assert "\x1b" not in result.stdout


def test_only_mp4_needs_an_extra(tmp_path):
    extras, command = ["torch", "pygame", "imageio_ffmpeg"], "watch --agent random --deal 2 --out"
    results = [without(extras, *command.split(), name, cwd=tmp_path) for name in ("a.gif", "a.html", "a.mp4")]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.gif", "a.html"]
    assert results[2].stderr.count("\n") == results[2].returncode == 1
    assert '"fortress-env[video]"' in results[2].stderr


def test_a_solved_board_file_can_be_watched(tmp_path):
    (tmp_path / "mine.txt").write_text(str(fortress_env.deal(2, "freecell")))
    fortress("solve", "mine.txt", "--game", "freecell", "--out", "solved", cwd=tmp_path)
    shown = fortress("watch", "solved", "--terminal", cwd=tmp_path).stdout
    assert shown.splitlines()[-1].startswith("FreeCell · solver on mine.txt: Won")


def test_names_cannot_steer_the_terminal_and_any_encoding_will_do(tmp_path):
    line = {"game": "fortress", "deal": 2, "agent": "\x1b[2J模\ud800", "actions": WIN[:1]}
    (tmp_path / "saved").write_text(json.dumps(line))
    result = fortress(
        "watch", tmp_path / "saved", "--terminal", env=NO_DISPLAY | {"PYTHONIOENCODING": "ascii"}
    )
    assert "Fortress - deal 2 - ?[2J??" in result.stdout
    assert "AS from column 9" in result.stdout


def test_keys_steer_it_in_a_terminal():
    with in_a_terminal("watch", "--agent", "solver", "--deal", 2, "--speed", 0.5) as (process, type_until):
        type_until("", "q: quit")
        type_until("\x1b[F", "Won!")
        type_until("\x1b[D\x1b[D", f"move {len(WIN) - 2} of")
        type_until("q", "Won in")
        assert process.wait(60) == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--out a.png", ".gif, .mp4 or .html"),
        ("--out file/a.gif", "Not a directory"),
        ("--deal 1 --seed 1", "not both"),
        ("--agent random --deal x", "a deal is a number"),
        ("--speed nan", "the speed is from"),
        ("--line 2", "results file"),
        ("absent", "No such file"),
        ("file", "is empty"),
    ],
)
def test_errors_are_one_line(arguments, cause, tmp_path):
    (tmp_path / "file").touch()
    result = fortress("watch", *arguments.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


def test_the_policy_plays_any_game_by_default(capsys):
    pytest.importorskip("torch")
    game = "fortress:ranks=3,columns=5,cells=1"
    watch(game=game, terminal=True)
    assert "· policy: " in capsys.readouterr().out
