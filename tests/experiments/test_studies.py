import json
from pathlib import Path

import pytest

from fortress_env import Budget, get_game, solve_many
from fortress_experiments.reports.statistics import Rate
from fortress_experiments.solving.studies import STUDIES
from tests.helpers import ROOT

PRINGLE = ROOT.parent / "shared" / "reference" / "fewest-cells.txt"
# Deals 1 to 8, as in his list.
FEWEST = "# a comment\n\n1 3\n2 1\r\n3 2\n4 2\n5 1\n6 3\n7 1\n8 1\n"


def table(capsys):
    rows = ([cell.strip() for cell in row.split("|")[1:-1]] for row in capsys.readouterr().out.splitlines())
    return {name: cells for name, *cells in rows}


def test_a_study_is_found_under_any_text_and_needs_no_published_figure(run, capsys):
    run("study", "--game", "bakers-game:building=other-colour-down,cells=1", "--deals", "1-5")
    rows = table(capsys)
    assert rows["winnable"][1] == "19.348%"
    assert rows["winnable deals"] == ["2", "6,289 of deals 1-32,000 (Pringle)"]
    run("study", "--game", "fortress:ranks=5,columns=4", "--deals", "1-200")
    wins = solve_many(range(1, 201), "fortress:ranks=5,columns=4").winnable.sum()
    assert table(capsys)["winnable"] == [str(Rate(wins, 200)), "none found"]


@pytest.mark.parametrize(
    "game", [game for game, study in STUDIES.items() if "winnable" in study.published], ids=lambda g: g.name
)
def test_each_published_share_belongs_to_its_game(game):
    published = float(STUDIES[game].published["winnable"].partition("%")[0]) / 100
    found = solve_many(range(1, 101), game, budget=Budget(20_000))
    reach = 3 * (published * (1 - published) / 100) ** 0.5 + 0.01
    assert found.winnable.mean() - reach < published < 1 - found.unwinnable.mean() + reach


def test_a_study_takes_a_budget_and_shows_the_undecided(run, capsys):
    run("study", "--game", "forecell", "--deals", "1-40", "--positions", 50, "--summary", "study")
    unknown = solve_many(range(1, 41), "forecell", budget=Budget(50)).unknown
    assert unknown.any()
    assert table(capsys)["undecided share"][0] == f"{unknown.mean():.3%}"
    summary = json.loads(Path("study").read_text())
    assert (get_game(summary["game"]), summary["positions"]) == (get_game("forecell"), 50)


def test_a_study_compares_with_a_file_deal_by_deal(run, capsys):
    study = ["study", "--game", "freecell:cells=1", "--fewest-cells", "fewest"]
    Path("fewest").write_text(FEWEST)
    assert run(*study) == 0
    rows = table(capsys)
    assert [rows[name][0] for name in ("deals", "as in the file", "against the file")] == ["8", "8", "0"]
    # One win and one loss change places, so the totals still agree.
    Path("fewest").write_text(FEWEST.replace("1 3", "1 1").replace("5 1", "5 2"))
    assert "2 of the verdicts differ" in run(*study, "--jobs", 2, "--deals", "1-4,pysol:5")
    rows = table(capsys)
    assert (rows["as in the file"][0], rows["first of those"][0]) == ("3", "1, pysol:5")
    assert run(*study, "--positions", 1) == 0
    assert table(capsys)["as in the file"][0] == "0"


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        (FEWEST, "--game bakers-game", "is for freecell"),
        (FEWEST, "--game fortress:columns=12", "is for freecell"),
        (FEWEST, "--deals 1-1000000000", "no line for deal 9"),
        (FEWEST, "--summary fewest", "same place"),
        (FEWEST + "9 many", "", "line 11"),
        (FEWEST + "1 2", "", "another count"),
        ("# nothing", "", "no deals"),
    ],
)
def test_a_file_that_cannot_be_compared_is_refused(content, arguments, cause, run, capsys):
    Path("fewest").write_text(content)
    assert cause in run("study", "--game", "freecell", "--fewest-cells", "fewest", *arguments.split())
    assert capsys.readouterr().out == ""


@pytest.mark.skipif(not PRINGLE.exists(), reason="Pringle's list is not beside this checkout")
@pytest.mark.parametrize(("cells", "deals"), [(0, 2000), (1, 200), (2, 100), (3, 100)])
def test_the_solver_agrees_with_pringle(cells, deals, run, capsys):
    game = f"freecell:cells={cells}"
    assert run("study", "--game", game, "--deals", f"1-{deals}", "--fewest-cells", PRINGLE) == 0
    assert table(capsys)["as in the file"][0] == f"{deals:,}"
