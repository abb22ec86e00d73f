import itertools
import threading

import numpy as np
import pytest
import torch

from fortress_agents.builtin.choosing import CHOICES
from fortress_agents.network import Shape, checkpoints
from fortress_agents.network.model import Network
from fortress_agents.training import imitation, ppo, tables
from fortress_agents.training.launch import train
from fortress_agents.training.workers import Workers
from fortress_env import States, get_game
from fortress_env.cancellation import raise_if_cancelled
from tests.agents.runs import (
    before_call,
    both_trainers,
    interrupted_before_update,
    train_briefly,
)
from tests.agents.test_own_network import made, train_mine

CPU = torch.device("cpu")


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_source_waits_until_its_last_item_has_been_used(count):
    used = [0] * 5

    def source(name):
        for number in itertools.count():
            yield name, number, used[name]

    with Workers(count, CPU) as workers:
        for name, number, used_by_then in itertools.islice(workers.in_turn(map(source, range(5))), 200):
            assert number == used_by_then == used[name]
            used[name] += 1
        assert list(workers.each(abs, range(0, -20, -1))) == list(range(20))
    assert min(used) > 0


def test_workers_work_at_once_and_are_stopped_at_the_end():
    together, threads = threading.Barrier(2, timeout=60), threading.active_count()

    def source(ends):
        together.wait()
        while not ends:
            raise_if_cancelled()
        yield "done"

    with Workers(2, CPU) as workers:
        assert next(workers.in_turn([source(False), source(True)])) == "done"
    assert threading.active_count() == threads


def test_a_lone_worker_goes_on_while_the_learner_has_an_item():
    began = threading.Event()
    with Workers(1, CPU) as workers:
        items = workers.in_turn([iter(["first"]), (began.set() for _ in itertools.count())])
        assert next(items) == "first"
        assert began.wait(60)


def test_fast_arithmetic_uses_the_weights_as_they_are_now(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    network = Network(get_game("fortress"), Shape(8, 8, 1))
    layer, ones = network.layers[0].out, torch.ones(1, 8)
    with network.fast_arithmetic(), torch.no_grad():  # as a worker may stay inside it across an update
        before = layer(ones)
        layer.weight.mul_(2)
        assert before.dtype == torch.bfloat16
        assert torch.equal(layer(ones), 2 * before)


@both_trainers
def test_workers_share_no_deal_and_play_no_evaluation_deal(trainer, tmp_path, monkeypatch):
    dealt, deal = [], tables.Dealer.deal
    monkeypatch.setattr(tables.Dealer, "deal", lambda *given: dealt.append(states := deal(*given)) or states)
    run = train_briefly(trainer, tmp_path, workers=3, steps=1024, games="fortress+fortress-6x5", judged=8)
    deals = np.concatenate([states.deals for states in dealt])
    assert len(set(deals.tolist())) == len(deals) > 40
    assert deals.min() > 1_000_000
    assert (run.steps, run.record["finished"]) == (1024, True)


def test_imitation_learns_with_workers(tmp_path):
    settings = {"width": 32, "hidden": 32, "layers": 2, "validation_deals": 100, "learning_rate": 0.01}
    settings |= {"games_per_update": 64}
    untrained, trained = (
        train_briefly("imitation", tmp_path / str(n), steps=n, workers=2, **settings) for n in (64, 7680)
    )
    assert trained.record["curve"][-1]["won"] > untrained.record["curve"][-1]["won"] + 0.08


def test_workers_never_see_a_module_in_its_training_mode(tmp_path):
    module, modes = made(), set()
    module.register_forward_pre_hook(
        lambda seen, _: modes.add((threading.current_thread() is threading.main_thread(), seen.training))
    )
    train_mine("ppo", tmp_path, module, workers=2, steps=1024, checkpoint_seconds=0)
    assert modes == {(True, True), (True, False), (False, False)}


@pytest.mark.parametrize(
    ("trainer", "owner", "name"), [("ppo", ppo, "roll_out"), ("imitation", imitation, "make_lessons")]
)
def test_a_workers_error_ends_the_run(trainer, owner, name, tmp_path, monkeypatch):
    before_call(monkeypatch, owner, name, 2, lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train_briefly(trainer, tmp_path, workers=2, steps=10**6)
    assert not checkpoints.read_record(tmp_path)["finished"]


@both_trainers
def test_a_run_with_workers_is_stopped_and_resumed_without(trainer, tmp_path, monkeypatch):
    with interrupted_before_update(monkeypatch, 3):
        train_briefly(trainer, tmp_path, workers=2, steps=512)
    assert 0 < checkpoints.read_record(tmp_path)["steps"] < 512
    assert train(trainer, tmp_path, resume=True, workers=0).record["finished"]


def test_games_that_share_a_pass_get_the_answers_that_they_get_alone():
    torch.manual_seed(0)
    network = Network(get_game("fortress"), Shape(16, 16, 3)).double()
    network.general = True
    games = {"freecell": range(1, 4), "fortress": range(1, 60), "citadel": [], "fortress-4x4": range(1, 9)}
    parts = [States.of(deals, game, **CHOICES) for game, deals in games.items()]
    together = network.answer(network.read([(states, states.masks) for states in parts]))
    assert parts[1].masks[:, -1].any()  # some can only concede
    torch.testing.assert_close(together, [network.heads(states) for states in parts])
