"""Learning curves, and the scripts that make what the project ships."""

import json
import shutil
import sys

import pytest
from sb3_contrib import MaskablePPO

from fortress_agents.network import checkpoints
from fortress_env import FortressError
from fortress_experiments import mlp_floor, shipping
from fortress_experiments.cli.plot import plot
from fortress_experiments.cli.script import run_script
from fortress_experiments.reports import plots
from fortress_experiments.tuning import heuristic, solver
from tests.agents.runs import edit_record, weights_of
from tests.helpers import ROOT, files_under

RUNS = ROOT / "tests" / "released" / "runs"


def test_plot_draws_a_run_after_the_one_that_it_began_from(tmp_path, monkeypatch):
    drawn = {}
    monkeypatch.setattr(plots, "plot_learning_curves", lambda curves, out: drawn.update(curves))
    folder = shutil.copytree(RUNS / "ppo", tmp_path / "run")
    first = checkpoints.read_record(folder)["started_from"]
    edit_record(folder, cpu_seconds=120.0, started_from=first | {"cpu_seconds": 60.0})
    plot([str(folder)], tmp_path / "curves.png")
    assert [minutes for minutes, _ in drawn[f"{folder} (ppo)"]] == [1, 3]


def test_plot_draws_the_shortest_runs_and_names_real_damage(tmp_path):
    folder = shutil.copytree(RUNS / "imitation", tmp_path / "run")
    edit_record(folder, steps=0, cpu_seconds=0.0, curve=[{"steps": 0, "seconds": 0.0, "won": 0.0}])
    plot([str(folder), *map(str, RUNS.iterdir())], tmp_path / "curves.svg")
    assert "<svg" in (tmp_path / "curves.svg").read_text()
    for changes, message in [
        ({"curve": []}, "has not been validated yet"),
        ({"started_from": {}}, "damaged: trainer is missing"),
        ({"curve": [{"steps": 0, "seconds": 0.0, "won": 7}]}, "damaged: curve.0.won"),
    ]:
        edit_record(folder, **changes)
        with pytest.raises(FortressError, match=message):
            plot([str(folder)], tmp_path / "other.svg")


def test_shipping_ships_all_or_nothing_and_keeps_the_earlier_network(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "specialist_folder", lambda game: tmp_path)
    shipping.ship([RUNS / "imitation"])
    before = files_under(tmp_path)
    for second, message in [("ppo-unfinished", "not finished"), ("imitation", "two of"), ("no", "no such")]:
        with pytest.raises(FortressError, match=message):
            shipping.ship([RUNS / "ppo", RUNS / second])
    assert files_under(tmp_path) == before
    shipping.ship([RUNS / "ppo"])
    assert weights_of(tmp_path) == weights_of(RUNS / "ppo")
    assert "--init runs/1" in checkpoints.read_record(tmp_path)["commands"][1]
    assert files_under(tmp_path / "run.1.bak") == before


def test_the_floor_checks_its_destination_first_and_keeps_an_earlier_model(tmp_path, monkeypatch):
    taught = []
    monkeypatch.setattr(MaskablePPO, "learn", lambda model, steps: taught.append(steps))
    (tmp_path / "mlp.zip").write_text("earlier")
    with pytest.raises(FortressError, match="cannot write"):
        mlp_floor.train_floor(tmp_path / "mlp.zip" / "inside.zip")
    assert not taught
    mlp_floor.train_floor(tmp_path / "mlp")
    assert MaskablePPO.load(tmp_path / "mlp.zip").n_steps == 128
    assert (tmp_path / "mlp.zip.1.bak").read_text() == "earlier"


def test_tuning_changes_one_entry_and_keeps_the_earlier_file(tmp_path, monkeypatch):
    path = tmp_path / "weights.json"
    path.write_text('{"SUIT_UP_OR_DOWN": {"fast": {"a": 1}, "short": {"a": 2}}}')

    def tune_while_another_finishes(game, aim, generations):
        path.write_text(path.read_text().replace("2", "3"))
        return {"b": generations}

    monkeypatch.setattr(solver, "_WEIGHTS_FILE", path)
    monkeypatch.setattr(solver, "tune", tune_while_another_finishes)
    solver.main("fortress", "fast", 9)
    assert json.loads(path.read_text()) == {"SUIT_UP_OR_DOWN": {"fast": {"b": 9}, "short": {"a": 3}}}
    assert '"fast": {"a": 1}' in (tmp_path / "weights.json.1.bak").read_text()


@pytest.mark.parametrize(
    ("module", "arguments", "message"),
    [
        (solver, "fortress slow 1", "no weights for 'slow', only for fast, short"),
        (solver, "chess fast 1", "unknown game"),
        (heuristic, "fortress 0", "generations"),
    ],
)
def test_tuning_refuses_bad_arguments_before_it_starts(module, arguments, message, monkeypatch):
    monkeypatch.delattr(module, "tune")
    monkeypatch.setattr(sys, "argv", ["tune", *arguments.split()])
    with pytest.raises(SystemExit, match=f"^fortress: .*{message}"):
        run_script(module.main)
