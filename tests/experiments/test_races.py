import pytest

from fortress_env import FortressError, deal, get_game, solve_many
from fortress_experiments.benchmarks import freecell_solver, run_benchmarks, solver_races
from fortress_experiments.benchmarks.solver_races import RACES, Race, run_race
from fortress_experiments.benchmarks.timing import Setup
from fortress_experiments.jobs.executors import make_executor

needs_the_peer = pytest.mark.skipif(not freecell_solver.library(), reason="Freecell Solver is not installed")


def decide(*given):
    return list(freecell_solver.decide(*given))


@needs_the_peer
@pytest.mark.parametrize("race", RACES, ids=lambda race: race.game)
def test_the_peer_plays_the_same_game(race):
    boards = [str(deal(number, race.game)) for number in range(1, 21)]
    theirs = decide(f"{race.rules} -l {race.preset}", boards, 0)  # one slice for each
    decided = {number: verdict for number, verdict in enumerate(theirs, 1) if verdict != "unknown"}
    assert len(decided) >= 10
    assert list(decided.values()) == solve_many(list(decided), race.game).verdicts


@needs_the_peer
def test_the_peer_stops_at_its_limit_and_refuses_what_it_cannot_read():
    hard, easy = (str(deal(number, "freecell")) for number in (11982, 2))
    assert decide("-l tfts", [hard, easy], 0) == ["unknown", "winnable"]
    assert decide("-l tfts", [hard], 600) == ["unwinnable"]
    with pytest.raises(FortressError, match="does not take"):
        decide("-l no-such-preset", [easy], 1)
    with pytest.raises(FortressError, match="cannot read a board"):
        decide("-l lg", [": AS"], 1)


@needs_the_peer
def test_a_race_checks_the_peers_verdicts(monkeypatch):
    monkeypatch.setattr(solver_races, "_SECONDS_A_DEAL", 600)
    monkeypatch.setattr(solver_races, "FIRST_DEAL", 1)  # of deals 1 to 4, one cell wins only the second
    row, typical = run_race(Race("freecell", 2, "--freecells-num 1", "as"))
    assert len(row.ratios) == len(typical.ratios) == 2
    assert "(0 undecided, 3 wins called lost)" in row.peer
    with pytest.raises(FortressError, match="wins deal 1 of freecell:cells=1, which we call lost"):
        run_race(Race("freecell:cells=1", 4, "--freecells-num 4", "as"))


def test_a_race_runs_without_the_peer_and_says_so(monkeypatch, capsys):
    monkeypatch.setattr(freecell_solver, "library", lambda: None)
    monkeypatch.setattr(solver_races, "RACES", RACES[-1:])
    monkeypatch.setattr(solver_races, "make_executor", lambda jobs: make_executor(1))
    figures = run_benchmarks(["solver"], Setup(get_game("fortress"), 0.0001))
    assert [(row["value"] > 0, row["peer_value"]) for row in figures["solver"][:3]] == [(True, None)] * 3
    assert figures["missing_peers"] == ["Freecell Solver", "a Fortress solver (--fortress-peer)"]
    assert "Peers that were missing: Freecell Solver, a Fortress" in capsys.readouterr().out
