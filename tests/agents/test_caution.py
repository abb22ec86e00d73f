"""A network's caution: what it does to a logit, and how it passes from run to run."""

import shlex

import pytest
import torch

from fortress_agents import load_network
from fortress_agents.builtin.opinions import Opinions
from fortress_agents.network import Shape, checkpoints
from fortress_agents.network.model import Network
from fortress_env import ALL_ASSISTS, GAMES, FortressError, States
from fortress_experiments import shipping
from tests.agents.runs import edit_record, train_briefly
from tests.helpers import ROOT

OPENINGS = States.of(range(1, 20), **ALL_ASSISTS)


@pytest.mark.parametrize("caution", [1, 4])
def test_a_logit_is_the_documented_blend_in_either_precision(caution):
    torch.manual_seed(0)
    network = Network(GAMES["fortress"], Shape(8, 8, 1))
    network.caution = caution
    moves = OPENINGS.masks
    moves[:, -1] = False
    with torch.no_grad():
        heads = network.heads(OPENINGS)
    wanted = (heads.preferences / caution + 2 * caution * heads.keeps_win.sigmoid().log()).numpy()[moves]
    assert heads.logits.numpy()[moves] == pytest.approx(wanted, abs=1e-4)
    assert Opinions().exact(network, OPENINGS).logits[moves] == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize(
    ("trainer", "settings", "caution"),
    [
        ("imitation", {}, 4),
        ("imitation", {"caution": 2}, 2),
        ("imitation", {"games": "fortress-4x4+citadel:ranks=6,columns=4"}, 1),
        ("ppo", {}, 1),
    ],
)
def test_a_run_stores_its_caution_and_the_next_keeps_it(trainer, settings, caution, tmp_path):
    first = train_briefly(trainer, tmp_path / "first", **settings).folder
    second = train_briefly("ppo", tmp_path / "second", init=first).folder
    assert load_network(first).caution == load_network(second).caution == caution


def test_a_subclass_loads_with_the_caution_that_it_was_trained_with(tmp_path):
    class Own(Network):
        pass

    trained, fresh = (Own(GAMES["fortress"], Shape(8, 8, 1)) for _ in range(2))
    train_briefly("imitation", tmp_path, network=trained)
    assert load_network(tmp_path, network=fresh).caution == trained.caution == 4


def test_the_first_design_keeps_its_own_way_of_choosing(tmp_path):
    released = ROOT / "tests" / "released" / "runs" / "imitation"
    assert load_network(train_briefly("imitation", tmp_path, init=released).folder).caution == 1


@pytest.mark.parametrize("stored", [0, 5, "4", None, float("nan")])
def test_a_damaged_caution_is_refused(stored, tmp_path):
    edit_record(train_briefly("ppo", tmp_path).folder, caution=stored)
    with pytest.raises(FortressError, match="damaged: its caution"):
        load_network(tmp_path)


def test_the_shipped_command_repeats_a_setting_of_none(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "_weights_home", lambda: tmp_path / "weights")
    shipping.ship([train_briefly("imitation", tmp_path / "run", caution=None).folder])
    (command,) = checkpoints.read_record(tmp_path / "weights" / "fortress")["commands"]
    (text,) = (word for word in shlex.split(command) if word.startswith("caution="))
    assert train_briefly("imitation", tmp_path / "again", texts=[text]).config.caution is None
