"""A game's text works in every command, and in every file that they store."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from fortress_env import Budget, deal, get_game, solve_many
from fortress_env.games import GAMES
from fortress_experiments.cli import flags
from fortress_experiments.solving import shares
from tests.helpers import read_jsonl

WON_AS_DEALT = "citadel:columns=12,ranks=3"  # deal 590 is
NEVER_WON = "freecell:columns=3,cells=0,empty=kings"
ODD_GAMES = [
    "fortress:columns=3,cells=9,dealt_cells=9,ranks=4",
    "bakers-game:ranks=6,empty=kings",
    WON_AS_DEALT,
    NEVER_WON,
]


@pytest.mark.parametrize("text", ODD_GAMES)
@pytest.mark.parametrize("command", ["solve --most-cards", "evaluate"])
def test_a_job_stores_the_games_name_and_resumes(command, text, run):
    job = [*command.split(), "--game", text.upper(), "--out"]
    assert run(*job, "whole", "--deals", "588-595") == 0
    assert run(*job, "parts", "--deals", "588-591") == 0
    assert run(*job, "parts", "--deals", "588-595", "--resume") == 0
    assert Path("parts").read_bytes() == Path("whole").read_bytes()
    lines = read_jsonl("whole")
    assert {line["game"] for line in lines} == {get_game(text).name}
    verdicts = {line["deal"]: line["verdict"] for line in lines}
    assert list(verdicts.values()) == solve_many(range(588, 596), text).verdicts


def test_only_a_deal_that_is_won_as_dealt_needs_no_actions(run):
    assert [deal(number, WON_AS_DEALT).cards_up == 52 for number in (590, 591)] == [True, False]
    job = ["solve", "--game", WON_AS_DEALT, "--deals", "590-591", "--out", "out"]
    run(*job)
    Path("out").write_text("".join(json.dumps(line | {"actions": []}) + "\n" for line in read_jsonl("out")))
    assert "line 2 is damaged" in run(*job, "--resume")


def test_a_file_begun_before_its_game_had_a_name_resumes(run):
    job = ["solve", "--deals", "1-6", "--out", "out", "--game"]
    run(*job, "fortress-4x4")
    whole = read_jsonl("out")
    lines = Path("out").read_text().replace("fortress-4x4", "fortress:columns=4,ranks=4").splitlines(True)
    Path("out").write_text("".join(lines[:3]) + lines[3][:50])
    assert "not from this job: its game" in run(*job, "fortress:columns=4,ranks=5", "--resume")
    assert run(*job, "fortress-4x4", "--resume") == 0
    assert [line | {"game": get_game(line["game"]).name} for line in read_jsonl("out")] == whole


def test_an_export_recovers_its_game_in_a_new_process(run, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    for number, text in enumerate(ODD_GAMES):
        assert run("export", f"odd-v{number}", "--game", text, "--agent", "random", "--deals", "589-591") == 0
    code = f"""
import minari
for number in range({len(ODD_GAMES)}):
    dataset = minari.load_dataset(f"odd-v{{number}}")
    env = dataset.recover_environment()
    for episode, deal in zip(dataset, range(589, 592), strict=True):
        seen = [env.reset(options={{"deal": deal}})[0], *(env.step(each)[0] for each in episode.actions)]
        assert (episode.observations == seen).all()
    print(env.unwrapped.game.name)
"""
    names = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, check=True).stdout
    assert names.split() == [get_game(text).name for text in ODD_GAMES]


@pytest.mark.parametrize(
    "command",
    [
        "evaluate --agent policy --deals 1-9",
        "evaluate --agent search --deals 1-9",
        "train ppo --init policy --out run --steps 1 --set envs=8 --set validation_deals=3",
        "plot policy --out curves.png",
    ],
)
def test_the_shipped_network_serves_any_game(command, run):
    assert run(*command.split(), "--game", "fortress:ranks=5,columns=4") == 0


def test_the_default_budget_is_the_solvers():
    assert Budget().positions == flags.DEFAULT_POSITIONS


def test_games_lists_every_named_game_in_80_columns(run, capsys):
    assert run("games") == 0
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) < 80
    for (name, game), entry in zip(GAMES.items(), printed.split("\n\n"), strict=False):
        words = " ".join(entry.split())
        assert words.startswith(f"{name} ({game.title}, {game.env_id}) {game.in_words()} Winnable: ")
    assert printed.count("Winnable: ") == len(GAMES)
    assert "Winnable: 19.77% (19.00-20.56) of 10,000 deals" in printed


def test_games_explains_any_text(run, capsys):
    assert run("games", "streets-and-alleys:ranks=12", "Fortress-4x4: columns=3", NEVER_WON) == 0
    castle, small, lost, _ = capsys.readouterr().out.split("\n\n")
    assert castle.startswith("beleaguered-castle ")
    assert small.startswith("fortress:columns=3,ranks=4\n")
    assert "Actions: 10." in small
    share = solve_many(range(1, 10_001), "fortress:columns=3,ranks=4").winnable.mean()
    assert f"Winnable: {share:.2%} (" in small
    assert "Winnable: 0.00% (0.00-0.04) of 10,000 deals" in lost
    assert "columns is a whole number from 3 to 12" in run("games", "fortress:columns=2")


def test_a_sample_stops_at_its_budget_and_counts_the_undecided(monkeypatch):
    monkeypatch.setattr(shares, "_POSITIONS_IN_ALL", 5000)
    monkeypatch.setattr(shares, "_POSITIONS_A_DEAL", 100)
    rate = shares.sampled_share(get_game("freecell:cells=2")).winnable
    found = solve_many(range(1, rate.total + 1), "freecell:cells=2", budget=Budget(100))
    assert rate.total < 200
    assert (rate.count, rate.undecided) == (found.winnable.sum(), found.unknown.sum())
    assert rate.undecided > 0


def test_the_stored_shares_are_the_solvers(run):
    quick = [name for name in GAMES if name.startswith("fortress")]
    assert run("games", *quick, "--deals", "1-10000", "--summary", "shares") == 0
    fresh, stored = json.loads(Path("shares").read_text())["games"], shares.stored_shares()
    assert fresh == {name: stored[GAMES[name]].figures() for name in quick}
    assert set(stored) == set(GAMES.values())
    for game, share in stored.items():
        sample = solve_many(range(1, 101), game, budget=Budget(20_000))
        assert sample.winnable.mean() - 0.12 < share.winnable.share < 1.12 - sample.unwinnable.mean()
