import json
import shutil
import subprocess
import sys

import pytest
import torch

from fortress_agents import load_network
from fortress_agents.network import Shape, checkpoints
from fortress_agents.network.model import Network
from fortress_agents.training.launch import train
from fortress_env import GAMES, FortressError
from fortress_experiments import evaluate
from tests.agents.runs import before_call, before_update, both_trainers, edit_record, weights_of
from tests.helpers import ROOT, every_game, read_jsonl

RELEASED = ROOT / "tests" / "released" / "runs"  # as release 0.1.0 wrote them


def tiny_network(game="fortress", width=8):
    return Network(GAMES[game], Shape(width, 8, 1))


def flip_a_bit(folder):
    content = bytearray((folder / weights_of(folder)).read_bytes())
    content[-5] ^= 1
    (folder / weights_of(folder)).write_bytes(content)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (flip_a_bit, "checksum"),
        (lambda folder: (folder / weights_of(folder)).unlink(), "damaged"),
        (lambda folder: (folder / "run.json").write_text('{"format": 1, "ga'), "damaged"),
        (lambda folder: (folder / "run.json").write_text("[]"), "damaged"),
        (lambda folder: (folder / "run.json").unlink(), "has no run.json"),
        (shutil.rmtree, "no such folder"),
        (lambda folder: edit_record(folder, files=float("nan")), "damaged"),
        (lambda folder: edit_record(folder, format=3), "format 3"),
        (lambda folder: edit_record(folder, game="freecell"), "trained on freecell"),
        (lambda folder: edit_record(folder, shape={"width": 10**6, "layers": 1}), "do not fit"),
    ],
)
def test_a_bad_checkpoint_gets_a_clear_error(damage, message, tmp_path):
    network = tiny_network()
    checkpoints.save(tmp_path, network, {})
    assert torch.equal(load_network(tmp_path, "fortress").embed.weight, network.embed.weight)
    damage(tmp_path)
    with pytest.raises(FortressError, match=message):
        load_network(tmp_path, "fortress")


def test_weights_that_diverged_are_neither_saved_nor_loaded(tmp_path, monkeypatch):
    network = tiny_network()
    network.embed.weight.data[0, 0] = torch.nan
    with pytest.raises(FortressError, match="not finite"):
        checkpoints.save(tmp_path, network, {})
    with monkeypatch.context() as released:  # which saved them
        released.setattr(checkpoints, "_is_sound", lambda *given: True)
        checkpoints.save(tmp_path, network, {})
    with pytest.raises(FortressError, match="diverged"):
        load_network(tmp_path)


def test_a_checkpoint_that_is_replaced_as_it_is_read_loads_whole(tmp_path, monkeypatch):
    checkpoints.save(tmp_path, tiny_network(), {"steps": 1})
    newer = tiny_network(width=12)
    before_call(
        monkeypatch, checkpoints, "read_tensors", 1, lambda at: checkpoints.save(at, newer, {"steps": 2})
    )
    network, record = checkpoints.load(tmp_path)
    assert record["steps"] == 2
    assert torch.equal(network.embed.weight, newer.embed.weight)


def test_load_network_finds_shipped_and_trained_networks(tmp_path):
    checkpoints.save(tmp_path, tiny_network("citadel"), {})
    generator = torch.get_rng_state()
    assert load_network("policy").game.name == "fortress"
    assert load_network("policy", game="freecell").game.name == "freecell"
    assert load_network(str(tmp_path)).game == load_network(tmp_path, game=GAMES["citadel"]).game
    assert torch.equal(torch.get_rng_state(), generator)


@pytest.mark.parametrize(
    ("source", "game", "message"),
    [
        ("policy", "chess", "unknown game 'chess'"),
        ("heuristic", None, "unknown network 'heuristic': give 'policy' or"),
        ("", None, "unknown network"),
        (None, None, "unknown network"),
        (RELEASED / "ppo", "citadel", "trained on fortress, not on citadel"),
    ],
)
def test_load_network_names_what_is_wrong(source, game, message):
    with pytest.raises(FortressError, match=message):
        load_network(source, game=game)


def test_only_a_call_of_load_network_needs_torch():
    program = "import sys; sys.modules['torch'] = None; import fortress_agents; print('imported'); "
    done = subprocess.run(
        [sys.executable, "-c", program + "fortress_agents.load_network()"], capture_output=True, text=True
    )
    assert done.stdout == "imported\n"
    assert "MissingExtraError" in done.stderr


@pytest.mark.parametrize(
    ("name", "cards", "moves"),
    [
        ("imitation", [2, 5, 7, 2, 2, 2, 1, 3, 0, 4, 2, 2], [5, 13, 16, 5, 7, 3, 5, 4, 2, 6, 6, 5]),
        ("ppo", [0, 3, 7, 2, 2, 2, 1, 3, 0, 2, 2, 2], [1, 8, 15, 5, 10, 3, 5, 4, 2, 6, 8, 5]),
        (
            "imitation-unfinished",
            [0, 5, 3, 2, 2, 2, 1, 3, 0, 2, 2, 2],
            [3, 13, 10, 5, 7, 3, 5, 4, 2, 6, 6, 7],
        ),
        ("ppo-unfinished", [0, 3, 3, 2, 2, 2, 1, 3, 0, 2, 1, 2], [1, 8, 8, 5, 7, 3, 4, 4, 2, 6, 3, 5]),
    ],
)
def test_a_released_run_plays_as_it_did(name, cards, moves, tmp_path):
    evaluate(RELEASED / name, "1-12", out=tmp_path / "games.jsonl")
    lines = read_jsonl(tmp_path / "games.jsonl")
    assert ([line["cards"] for line in lines], [len(line["actions"]) for line in lines]) == (cards, moves)


@both_trainers
def test_a_released_run_resumes_with_its_weights_and_optimizer(trainer, tmp_path, monkeypatch):
    source = RELEASED / f"{trainer}-unfinished"
    stored = json.loads((source / "run.json").read_text())
    states = [checkpoints.read_tensors(source, stored, role) for role in ("weights", "optimizer")]

    def compare(optimizer):
        torch.testing.assert_close(load_network(folder).state_dict(), states.pop(0), rtol=0, atol=0)
        torch.testing.assert_close(optimizer.tensors(), states.pop(0), rtol=0, atol=0)

    before_update(monkeypatch, 1, compare)
    folder = shutil.copytree(source, tmp_path / "run")
    record = train(trainer, folder, resume=True).record
    assert not states
    assert (record["finished"], record["steps"]) == (True, 256)
    assert record["config"].items() >= stored["config"].items()
    assert record["curve"][: len(stored["curve"])] == stored["curve"]
    assert weights_of(folder) != weights_of(source)


@pytest.mark.parametrize("change", [{"steps": -5}, {"curve": [1]}, {"seconds": float("nan")}, {"config": 3}])
def test_a_damaged_record_is_not_resumed(change, tmp_path):
    folder = shutil.copytree(RELEASED / "ppo-unfinished", tmp_path / "run")
    edit_record(folder, **change)
    with pytest.raises(FortressError, match=f"damaged: {next(iter(change))}"):
        train("ppo", folder, resume=True)


@every_game
def test_shipped_weights_are_small_and_say_how_they_were_made(game):
    folder = checkpoints.shipped_folder(GAMES[game])
    assert sum(path.stat().st_size for path in folder.parent.glob("*/*")) <= 10_000_000
    record = checkpoints.read_record(folder)
    assert f"--seed {record['config']['seed']}" in record["commands"][-1]
    assert record["seconds"] > 0
