import json

import pytest
from PIL import Image

import fortress_env
from fortress_agents.training import launch
from fortress_env.games import BASE_GAMES
from fortress_experiments.benchmarks import PARTS, freecell_solver
from fortress_experiments.benchmarks.rows import Row
from fortress_experiments.benchmarks.timing import Setup
from tests.agents.runs import train_briefly
from tests.helpers import fortress


def test_a_study_counts_what_the_solver_finds(tmp_path):
    result = fortress("study", "--deals", "1-500", "--summary", "s.json", "--plot", "s.png", cwd=tmp_path)
    summary, most = (
        json.loads((tmp_path / "s.json").read_text()),
        fortress_env.most_cards(range(1, 501)).cards,
    )
    assert summary["winnable"]["count"] == summary["most_cards"]["52"] == (most == 52).sum()
    assert f"{most.mean():.2f} |" in result.stdout
    assert "12.12" in result.stdout
    assert Image.open(tmp_path / "s.png").width > 500


def test_the_freecell_study_names_the_lost_deal():
    rows = fortress("study", "--game", "freecell", "--deals", "11900-12000").stdout.splitlines()
    assert [cell.strip() for cell in rows[-1].split("|")[1:3]] == ["lost deals", "11982"]


def test_an_evaluation_is_summarised_and_drawn(tmp_path):
    fortress("evaluate", "--deals", "1-50", "--summary", "e.json", "--plot", "e.svg", cwd=tmp_path)
    summary = json.loads((tmp_path / "e.json").read_text())
    assert summary["command"] == "fortress evaluate --deals 1-50 --summary e.json --plot e.svg"
    assert summary["agents"]["solver"]["winnable_wins"]["share"] == 1
    assert "heuristic" in (tmp_path / "e.svg").read_text()


def test_learning_curves_are_drawn(tmp_path):
    assert fortress("plot", "policy", "--out", tmp_path / "c.svg").returncode == 0
    assert "policy (" in (tmp_path / "c.svg").read_text()
    assert "name a .png" in fortress("plot", "policy", "--out", tmp_path / "c.txt").stderr


@pytest.mark.parametrize(("part", "rows"), [("envs", 6), ("games", 10), ("options", 21), ("solver", 16)])
def test_each_benchmark_measures_beside_its_peer(part, rows):
    measured = list(PARTS[part](Setup(fortress_env.GAMES["fortress"], scale=0.002)))
    assert len(measured) == rows
    assert all(row.value > 0 for row in measured)
    if part != "solver" or freecell_solver.library():
        assert all(row.peer_value > 0 for row in measured[1:])


@pytest.mark.parametrize(
    ("text", "part", "rows"),
    [
        ("bakers-game:ranks=5,columns=4", "envs", 6),
        ("bakers-game:ranks=5,columns=4", "games", 12),
        ("bakers-game:ranks=5,columns=4", "work", 10),
        ("bakers-game:ranks=5,columns=4", "own", 5),
        ("citadel:columns=12,ranks=3", "envs", 6),
        ("citadel:columns=12,ranks=3", "work", 8),  # it offers the trainers no choice
        ("fortress:columns=3", "envs", 5),
        ("fortress:columns=3", "options", 19),
        ("fortress:columns=3", "work", 5),
        ("fortress:columns=3", "own", 2),
    ],
)
def test_the_benchmarks_take_any_game(text, part, rows, monkeypatch):
    made, make = set(), fortress_env.FortressEnv.__init__

    def train_small(trainer, folder, game, **_):
        return train_briefly(trainer, folder, game=game)

    def noting_the_game(env, *arguments, **options):
        make(env, *arguments, **options)
        made.add(env.game)

    monkeypatch.setattr(fortress_env.FortressEnv, "__init__", noting_the_game)
    monkeypatch.setattr(launch, "train", train_small)
    game = fortress_env.get_game(text)
    assert [row.value > 0 for row in PARTS[part](Setup(game, scale=0.005))] == [True] * rows
    assert made <= {game, *(BASE_GAMES if part == "games" else ())}


def test_a_row_shows_medians_and_their_spread():
    row = Row("x", [1_234_567, 1_000_000, 2_000_000], "steps/s", "peer", [500_000, 400_000, 500_000])
    assert row.cells() == ["x", "1,230,000 steps/s (-19/+62%)", "peer", "500,000", "2.50x (2.47-4.00)"]
    assert Row("x", [3], "s").cells() == ["x", "3 s", "", "", ""]
