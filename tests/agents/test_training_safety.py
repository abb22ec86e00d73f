"""Whatever stops a run, its folder keeps a good checkpoint."""

import contextlib
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from tensorboard.summary.writer.record_writer import RecordWriter

from fortress_agents import load_network
from fortress_agents.network import checkpoints
from fortress_agents.training import run
from fortress_agents.training.launch import train
from fortress_agents.training.optimizer import MixedOptimizer
from fortress_env import FortressError
from tests.agents.runs import (
    SIZES,
    SMALL,
    before_call,
    before_update,
    both_trainers,
    train_briefly,
    weights_of,
)
from tests.commands import Forked
from tests.helpers import files_under

STOPS = {signal.SIGINT: KeyboardInterrupt, signal.SIGTERM: SystemExit}


@pytest.fixture
def usual_signals():
    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    earlier = {number: signal.signal(number, handler) for number, handler in usual.items()}
    yield
    left = {number: signal.signal(number, handler) for number, handler in earlier.items()}
    assert left == usual


def ctrl_c(_):
    signal.raise_signal(signal.SIGINT)


def test_a_run_is_never_overwritten_unasked(tmp_path):
    train_briefly("imitation", tmp_path)
    before = files_under(tmp_path)
    with pytest.raises(FortressError, match="already holds a run"):
        train_briefly("imitation", tmp_path, seed=1)
    with pytest.raises(FortressError, match="is finished"):
        train("imitation", tmp_path, resume=True)
    with pytest.raises(FortressError, match="not a run of ppo"):
        train("ppo", tmp_path, resume=True)
    assert files_under(tmp_path) == before


def test_an_overwritten_run_is_set_aside_whole(tmp_path):
    train_briefly("imitation", tmp_path)
    before, weights = files_under(tmp_path), weights_of(tmp_path)
    train_briefly("imitation", tmp_path, seed=1, overwrite=True, checkpoint_seconds=0)
    assert [path.name for path in tmp_path.glob("*.safetensors*")] == [weights_of(tmp_path)] != [weights]
    assert [path.name for path in tmp_path.glob("*.bak")] == ["run.1.bak"]
    assert files_under(tmp_path / "run.1.bak") == {p: text for p, text in before.items() if p.name != ".lock"}


@pytest.mark.parametrize(
    ("trainer", "settings", "message"),
    [
        ("ppo", {"batch_size": 1}, "batch_size"),
        ("ppo", {"learning_rate": 1e9}, "diverged.*logits.*keeps the earlier run"),
        ("ppo", {"value_weight": 1e300}, "diverged.*gradients"),
        ("imitation", {"learning_rate": 1e9, "steps": 1}, "diverged.*logits"),
        ("imitation", {"weight_decay": 1e300}, "diverged.*weights"),
        ("imitation", {"temperature": 1e-300}, "diverged.*loss"),
        ("imitation", {"label_positions": 1}, "nothing to learn from"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_run_that_learns_nothing_replaces_nothing(trainer, settings, message, tmp_path):
    train_briefly("imitation", tmp_path)
    before = files_under(tmp_path)
    with pytest.raises(FortressError, match=message):
        train_briefly(trainer, tmp_path, overwrite=True, checkpoint_seconds=0, **settings)
    assert files_under(tmp_path) == before


@both_trainers
def test_an_interrupt_before_the_first_update_replaces_nothing(trainer, tmp_path, monkeypatch, usual_signals):
    train_briefly("imitation", tmp_path)
    before = files_under(tmp_path)
    before_update(monkeypatch, 1, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        train_briefly(trainer, tmp_path, overwrite=True, checkpoint_seconds=0)
    assert files_under(tmp_path) == before


def spoil_a_gradient(optimizer):
    optimizer.param_groups[0]["params"][0].grad.fill_(torch.nan)


def crash(_):
    raise RuntimeError("a fault")


@both_trainers
@pytest.mark.parametrize(("fault", "error"), [(spoil_a_gradient, FortressError), (crash, RuntimeError)])
def test_a_failure_leaves_the_last_checkpoint_to_resume(trainer, fault, error, tmp_path, monkeypatch):
    last = {}
    before_update(monkeypatch, 3, lambda optimizer: (last.update(files_under(tmp_path)), fault(optimizer)))
    with pytest.raises(error):
        train_briefly(trainer, tmp_path, checkpoint_seconds=0, steps=256)
    assert files_under(tmp_path) == last
    assert checkpoints.read_record(tmp_path)["steps"] == (64 if trainer == "imitation" else 128)
    assert train(trainer, tmp_path, resume=True).record["steps"] == 256


def fill_up(_):
    raise FortressError("No space left on device")


def test_a_run_that_cannot_be_set_aside_is_not_replaced(tmp_path, monkeypatch):
    train_briefly("imitation", tmp_path)
    before = files_under(tmp_path)
    before_call(monkeypatch, checkpoints, "write_file", 2, fill_up)
    with pytest.raises(FortressError, match="No space"):
        train_briefly("imitation", tmp_path, seed=1, overwrite=True)
    assert files_under(tmp_path) == before


@pytest.mark.parametrize("file_number", [7, 8, 9])
def test_a_full_disk_leaves_the_last_checkpoint(file_number, tmp_path, monkeypatch):
    before_call(monkeypatch, checkpoints, "write_file", file_number, fill_up)  # a checkpoint is three files
    with pytest.raises(FortressError, match="No space"):
        train_briefly("imitation", tmp_path, checkpoint_seconds=0)
    assert checkpoints.read_record(tmp_path)["steps"] == 32
    assert train("imitation", tmp_path, resume=True).record["finished"]


@pytest.mark.parametrize("number", STOPS, ids=lambda number: number.name)
@pytest.mark.parametrize(
    ("owner", "name", "call"),
    [
        (torch.optim.AdamW, "step", 3),
        (checkpoints, "write_file", 5),
        (RecordWriter, "write", 3),
        (run, "play", 4),  # the last validation
    ],
    ids=["updating", "saving", "logging", "validating"],
)
def test_an_interrupt_saves_whole_updates(number, owner, name, call, tmp_path, monkeypatch, usual_signals):
    updates = []
    zero_grad = MixedOptimizer.zero_grad
    monkeypatch.setattr(MixedOptimizer, "zero_grad", lambda self: updates.append(zero_grad(self)))
    before_call(monkeypatch, owner, name, call, lambda _: signal.raise_signal(number))
    with pytest.raises(STOPS[number]) as stop:
        train_briefly("imitation", tmp_path, checkpoint_seconds=0)
    assert number == signal.SIGINT or stop.value.code == 143
    record = checkpoints.read_record(tmp_path)
    state = checkpoints.read_tensors(tmp_path, record, "optimizer")
    assert not record["finished"]
    assert {int(value) for key, value in state.items() if key.endswith(".step")} == {len(updates)}
    assert train("imitation", tmp_path, resume=True).record["steps"] == 128


def swallow_ctrl_c(_):
    with contextlib.suppress(KeyboardInterrupt):
        ctrl_c(_)


def disguise_ctrl_c(_):
    swallow_ctrl_c(_)
    raise SystemError("a kernel returned a result with an exception set")


@pytest.mark.parametrize("interrupt", [ctrl_c, swallow_ctrl_c, disguise_ctrl_c])
def test_ctrl_c_saves_what_was_learned_since_the_checkpoint(interrupt, tmp_path, monkeypatch, usual_signals):
    before_update(monkeypatch, 3, interrupt)
    with pytest.raises(KeyboardInterrupt):
        train_briefly("imitation", tmp_path)
    record = checkpoints.read_record(tmp_path)
    assert (record["steps"], record["finished"]) == (64, False)


def test_training_works_off_the_main_thread(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(train_briefly, "imitation", tmp_path).result().record["finished"]


@pytest.mark.parametrize("second", [{}, {"resume": True}, {"overwrite": True}])
def test_a_second_writer_is_refused(second, tmp_path, monkeypatch):
    def intrude(_):
        with pytest.raises(FortressError, match="another run is training"):
            train_briefly("imitation", tmp_path / "a", **second)
        refused.append(True)

    refused = []
    before_update(monkeypatch, 2, intrude)
    for name in "ab":
        train_briefly("imitation", tmp_path / name)
    assert refused
    assert weights_of(tmp_path / "a") == weights_of(tmp_path / "b")


@pytest.mark.parametrize(
    ("trainer", "stop", "status"), [("imitation", signal.SIGKILL, -9), ("ppo", signal.SIGINT, 130)]
)
def test_a_live_run_loads_and_once_stopped_resumes(trainer, stop, status, tmp_path):
    settings = [f"--set={name}={value}" for name, value in (SMALL | SIZES[trainer]).items()]
    command = ["fortress", "train", trainer, "--out", tmp_path, "--set=checkpoint_seconds=0.001", *settings]
    with Forked(*command) as process:
        while process.poll() is None and not (tmp_path / "run.json").exists():
            time.sleep(0.05)
        while process.poll() is None and checkpoints.read_record(tmp_path)["steps"] < 256:
            load_network(tmp_path)
            time.sleep(0.01)
        with pytest.raises(FortressError, match="another run is training"):
            train(trainer, tmp_path, resume=True, steps=1)
        process.send_signal(stop)
        assert process.finish(120).returncode == status
    stopped = checkpoints.read_record(tmp_path)
    with pytest.raises(FortressError, match="started with seed=0"):
        train(trainer, tmp_path, resume=True, seed=5)
    record = train(trainer, tmp_path, resume=True, steps=stopped["steps"] + 64).record
    assert (record["finished"], record["steps"]) == (True, stopped["steps"] + 64)
    assert record["curve"][: len(stopped["curve"])] == stopped["curve"]
