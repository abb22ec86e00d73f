import json
import pickle
import runpy
import shutil
from dataclasses import replace
from statistics import fmean

import cloudpickle
import numpy as np
import pytest
import torch
from PIL import Image
from sb3_contrib import MaskablePPO

from fortress_agents.sb3_env import FortressVecEnv
from fortress_env import FortressError
from fortress_env.games import LADDER
from fortress_experiments import evaluate, mlp_floor
from fortress_experiments.ladder import rungs
from fortress_experiments.ladder.__main__ import climb
from fortress_experiments.ladder.stock_ppo import Settings, StockRun
from tests.helpers import ROOT

TINY = Settings(steps=16, envs=2, n_steps=8, batch_size=16, n_epochs=1, learning_rate=0.01)


def same_weights(first, second):
    return all(map(torch.equal, first.policy.parameters(), second.policy.parameters(), strict=True))


def test_the_first_experiment_learns(monkeypatch, capsys):
    learn = MaskablePPO.learn
    monkeypatch.setattr(MaskablePPO, "learn", lambda model, steps: learn(model, steps // 2))
    runpy.run_path(str(ROOT / "examples" / "first_experiment.py"))
    rows = [row.split("|") for row in capsys.readouterr().out.splitlines() if row.startswith("| ")]
    wins = {row[1].strip(): int(row[2]) for row in rows[1:3]}
    assert wins["ppo"] > 1.25 * wins["random"] > 400  # by more than five standard errors


def test_the_command_scores_every_rung_and_trains_only_what_is_missing(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(rungs, "Settings", lambda steps, **others: replace(TINY, steps=steps))
    models, summary, plot = tmp_path / "models", tmp_path / "ladder.json", tmp_path / "ladder.png"
    rungs.train_missing(rungs.plan_runs(models, TINY, 1))
    kept = {path: path.read_bytes() for path in models.iterdir()}
    climb(models, 16, 2, "1-12", summary, plot)
    assert len(kept) == 5 == len(list(models.iterdir())) / 2
    assert all(path.read_bytes() == content for path, content in kept.items())

    stored, table = json.loads(summary.read_text()), capsys.readouterr().out
    assert stored["command"].startswith("python -m fortress_experiments.ladder")
    assert [rung["game"] for rung in stored["rungs"]] == [game.name for game in LADDER]
    rung, file = stored["rungs"][0], models / "fortress-4x4-seed1.zip"
    assert [(run["seed"], run["steps"]) for run in rung["runs"]] == [(0, 16), (1, 16)]
    names = ["random", "heuristic", f"sb3-sampled:{file}", f"sb3:{file}"]
    result = evaluate(names, "1-12", game=LADDER[0])
    found = [rung["random"], rung["heuristic"], rung["runs"][1]["sampled"], rung["runs"][1]["likeliest"]]
    assert [each["count"] for each in found] == [score.wins.count for score in result.scores.values()]
    assert [each["outcomes"] for each in found[2:]] == [result.scores[name].outcomes for name in names[2:]]
    shares = [100 * run["sampled"]["count"] / 12 for run in rung["runs"]]
    cells = [cell.strip() for cell in table.splitlines()[4].split("|")]
    assert cells[2] == f"{result.winnable.share:.2%}"
    assert cells[5] == f"{fmean(shares):.2f}% [{min(shares):.2f}-{max(shares):.2f}]"
    assert Image.open(plot).width > 500


def test_a_run_repeats_by_its_seed_and_loads_without_unpickling(tmp_path, monkeypatch):
    runs = [StockRun(LADDER[0], TINY, seed, tmp_path / f"{row}.zip") for row, seed in enumerate((0, 0, 1))]
    before = torch.get_rng_state()
    rungs.train_missing(runs)
    with monkeypatch.context() as patch:
        patch.setattr(cloudpickle, "loads", None)
        patch.setattr(pickle, "loads", None)
        first, again, other = (run.load()[0] for run in runs)
    assert torch.equal(torch.get_rng_state(), before)
    assert same_weights(first, MaskablePPO.load(runs[0].path, device="cpu"))
    assert same_weights(first, again)
    assert not same_weights(first, other)


def test_seeds_train_on_their_own_deals_and_on_none_kept_for_evaluation(tmp_path, monkeypatch):
    dealt, step = [], FortressVecEnv.step_wait

    def noting(envs):
        *_, infos = result = step(envs)
        dealt[-1].update(info["deal"] for info in infos)
        return result

    monkeypatch.setattr(FortressVecEnv, "step_wait", noting)
    for seed in (0, 1):
        dealt.append(set())
        StockRun(LADDER[-1], replace(TINY, envs=8), seed, tmp_path / f"{seed}.zip").train()
    assert not dealt[0] & dealt[1]
    assert min(dealt[0] | dealt[1]) > 1_000_000


def test_a_folder_of_other_runs_is_refused_before_any_training(tmp_path):
    *_, other, last = runs = rungs.plan_runs(tmp_path, TINY, 1)
    last.train()
    with pytest.raises(FortressError, match="trained with steps 16, not 32: choose another folder"):
        rungs.train_missing(rungs.plan_runs(tmp_path, replace(TINY, steps=32), 1))
    shutil.move(last.path, other.path)
    with pytest.raises(FortressError, match="trained with game fortress, not fortress-10x8"):
        rungs.train_missing(runs)
    other.path.write_bytes(other.path.read_bytes()[:1000])
    with pytest.raises(FortressError, match="is damaged"):
        rungs.train_missing(runs)
    assert list(tmp_path.iterdir()) == [other.path]


@pytest.mark.parametrize(
    ("keyword", "value", "message"),
    [
        ("steps", 0, "steps is a whole number"),
        ("runs", -1, "runs is a whole number"),
        ("deals", "x", "cannot read"),
        ("plot", "ladder.txt", "cannot draw"),
        ("summary", "models/fortress-seed0.zip", "same place"),
    ],
)
def test_bad_options_are_refused_before_any_training(keyword, value, message, tmp_path, monkeypatch):
    monkeypatch.setattr(StockRun, "train", None)
    with pytest.raises(FortressError, match=message):
        climb(tmp_path / "models", **{keyword: tmp_path / value if "." in str(value) else value})


def test_the_floor_keeps_the_settings_of_its_stored_figure(tmp_path, monkeypatch):
    learn, asked = MaskablePPO.learn, []
    envs = FortressVecEnv(32, winnable_only=True)
    expected = MaskablePPO("MlpPolicy", envs, n_steps=128, batch_size=512, n_epochs=4, seed=0, device="cpu")
    envs.seed(np.arange(32))
    expected.learn(1)
    monkeypatch.setattr(MaskablePPO, "learn", lambda model, steps: (asked.append(steps), learn(model, 1)))
    mlp_floor.train_floor(tmp_path / "mlp.zip")
    assert asked == [1_000_000]
    assert same_weights(MaskablePPO.load(tmp_path / "mlp.zip", device="cpu"), expected)
