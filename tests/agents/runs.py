"""Tiny training runs, for the tests of training."""

import itertools
import json
from contextlib import contextmanager

import pytest

from fortress_agents.network import checkpoints
from fortress_agents.training.launch import train
from fortress_agents.training.optimizer import MixedOptimizer

SMALL = {"width": 16, "hidden": 16, "layers": 1, "validation_deals": 3}
SIZES = {
    "imitation": {"games_per_update": 32, "easy_share": 1.0},
    "ppo": {"envs": 8, "rollout": 8, "batch_size": 64},
}
both_trainers = pytest.mark.parametrize("trainer", list(SIZES))


def train_briefly(trainer, folder, **settings):
    return train(trainer, folder, **SMALL | SIZES[trainer] | {"steps": 128} | settings)


def weights_of(folder):
    return checkpoints.read_record(folder)["files"]["weights"]


def edit_record(folder, **changes):
    (folder / "run.json").write_text(json.dumps(checkpoints.read_record(folder) | changes))


def before_call(monkeypatch, owner, name, number, act):
    """Makes call `number` of a function, counted from 1, begin with `act` on its first argument."""
    function, calls = getattr(owner, name), itertools.count(1)

    def spied(*arguments, **keywords):
        if next(calls) == number:
            act(arguments[0])
        return function(*arguments, **keywords)

    monkeypatch.setattr(owner, name, spied)


def before_update(monkeypatch, number, act):
    before_call(monkeypatch, MixedOptimizer, "step", number, act)


@contextmanager
def interrupted_before_update(monkeypatch, number):
    def interrupt(_):
        raise KeyboardInterrupt

    before_update(monkeypatch, number, interrupt)
    with pytest.raises(KeyboardInterrupt):
        yield
