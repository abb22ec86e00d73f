import random

import numpy as np
import pytest
import torch
from numba import njit
from numba.core import event
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import fortress_env
from fortress_agents.builtin.choosing import CHOICES
from fortress_agents.network.model import Network
from fortress_agents.training import clock, hindsight, lessons, ppo, run, seeds, tables
from fortress_agents.training.optimizer import MixedOptimizer, Muon
from fortress_agents.training.thinning import thin
from fortress_env import GAMES, FortressError
from fortress_env.deals import seed_deals
from fortress_env.solver import workspace
from fortress_experiments import evaluate
from tests.agents.runs import before_call, before_update, both_trainers, train_briefly, weights_of
from tests.helpers import every_game


@both_trainers
def test_a_seed_fixes_the_run_and_its_folder_is_an_agent(trainer, tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        torch.manual_seed(ord(name))
        np.random.seed(ord(name))
        train_briefly(trainer, tmp_path / name, seed=seed, checkpoint_seconds=0 if name == "b" else 600)
    assert weights_of(tmp_path / "a") == weights_of(tmp_path / "b") != weights_of(tmp_path / "c")
    assert evaluate(tmp_path / "a", "1-5").scores[str(tmp_path / "a")].wins.total == 5


def test_imitation_learns(tmp_path):
    settings = {"width": 32, "hidden": 32, "layers": 2, "validation_deals": 60, "learning_rate": 0.01}
    untrained, trained = (
        train_briefly("imitation", tmp_path / str(n), steps=n, **settings) for n in (32, 6400)
    )
    assert trained.record["curve"][-1]["won"] > untrained.record["curve"][-1]["won"] + 0.15


def test_ppo_learns(tmp_path):
    settings = {"width": 32, "hidden": 32, "envs": 64, "rollout": 16, "batch_size": 128}
    settings |= {"learning_rate": 0.01, "validation_deals": 300}
    barely, trained = (train_briefly("ppo", tmp_path / str(n), steps=n, **settings) for n in (1024, 20480))
    assert trained.record["curve"][-1]["won"] > barely.record["curve"][-1]["won"] + 0.06


def test_ppo_starts_from_a_checkpoint_and_changes_it(tmp_path):
    first = train_briefly("imitation", tmp_path / "a").network.embed.weight
    second = train_briefly("ppo", tmp_path / "b", init=str(tmp_path / "a"), seed=1).network.embed.weight
    assert 0 < (first - second).abs().max() < 0.05


@both_trainers
def test_no_evaluation_deal_is_trained_on_and_seeds_share_none(trainer, tmp_path, monkeypatch):
    dealt, deal = [], tables.Dealer.deal

    def spy(dealer, count):
        states = deal(dealer, count)
        dealt[-1].update(states.deals.tolist())
        return states

    monkeypatch.setattr(tables.Dealer, "deal", spy)
    for seed in (0, 1):
        dealt.append(set())
        train_briefly(trainer, tmp_path / str(seed), seed=seed, steps=512)
    dealt.append(set(seeds.validation_deals(GAMES["fortress"], 50).tolist()))
    assert min(map(len, dealt)) > 20
    assert min(set.union(*dealt)) > 1_000_000
    assert len(set.union(*dealt)) == sum(map(len, dealt))


@every_game
def test_labels_never_call_a_lost_choice_winning(game):
    states = fortress_env.States.of(seed_deals(range(20)), game, **CHOICES)
    parents, choices, children = states.expand()
    wins = np.isfinite(lessons.make_lessons(states, lessons.LabelConfig()).cost)[parents, choices]
    truth = fortress_env.solve_many(children).winnable
    assert not (wins & ~truth).any()
    assert wins.sum() > 0.6 * truth.sum() > 0


def test_each_slot_of_ppo_plays_its_own_stream_of_the_run(tmp_path, monkeypatch):
    first = []
    before_call(monkeypatch, tables.Table, "go_on", 1, lambda table: first.extend(table.states.deals))
    seed = train_briefly("ppo", tmp_path, winnable_only=False).stream_seed
    assert first == list(seed_deals(range(seed, seed + 8)))


@both_trainers
@pytest.mark.parametrize("budget", [{"steps": 1}, {"minutes": 1e-12}])
def test_the_least_budget_buys_an_update(trainer, budget, tmp_path):
    trained = train_briefly(trainer, tmp_path, **budget).network
    torch.manual_seed(0)
    change = (trained.embed.weight - Network(trained.game, trained.shape).embed.weight).abs().max()
    assert 0 < change < 0.01


def test_the_minutes_are_not_spent_on_starting_or_compiling(tmp_path, monkeypatch):
    class Time(event.Listener):
        now = 0

        def monotonic(self):
            return self.now

        def add(self, seconds):
            self.now += seconds

        def on_start(self, started):
            self.add(1000)

        process_time, on_end = monotonic, on_start

    time, step = Time(), MixedOptimizer.step
    monkeypatch.setattr(clock, "time", time)
    monkeypatch.setattr(MixedOptimizer, "step", lambda optimizer: (time.add(10), step(optimizer)))
    before_call(monkeypatch, run, "validation_deals", 1, lambda _: time.add(1000))
    before_update(monkeypatch, 2, lambda _: njit(lambda: 1)())
    with event.install_listener("numba:compile", time):
        record = train_briefly("ppo", tmp_path, steps=None, minutes=1).record
    assert time.now > 3000
    assert (record["steps"], record["seconds"], record["cpu_seconds"]) == (6 * 64, 60, 60)


@both_trainers
@pytest.mark.parametrize("fails", [False, True])
def test_global_seeds_and_threads_are_left_as_they_were(trainer, fails, tmp_path, monkeypatch):
    def state():
        generators = random.getstate(), str(np.random.get_state()), torch.get_rng_state().tolist()
        return *generators, torch.initial_seed(), torch.get_num_threads()

    before, threads = state(), []
    before_update(monkeypatch, 1, lambda _: threads.append(torch.get_num_threads()))
    settings = {"seed": 77, "threads": before[-1] + 1}
    if fails:
        with pytest.raises(FortressError, match="diverged"):
            train_briefly(trainer, tmp_path, learning_rate=1e9, **settings)
    else:
        train_briefly(trainer, tmp_path, **settings)
    assert state() == before
    assert threads == [before[-1] + 1]


def test_tensorboard_reads_the_curve_and_the_losses(tmp_path):
    curve = train_briefly("imitation", tmp_path, checkpoint_seconds=0, init="policy").record["curve"]
    log = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [point.step for point in log.Scalars("train/losing")] == [32, 64, 96, 128]
    assert [point.value for point in log.Scalars("validation/won")] == pytest.approx(
        [p["won"] for p in curve]
    )


def test_muon_follows_torchs_rule():
    torch.manual_seed(0)
    ours = [torch.randn(shape) for shape in [(6, 20), (6, 20), (12, 5)]]
    start, theirs = [each.clone() for each in ours], [each.clone() for each in ours]
    optimizers = (
        Muon(ours, 0.01, 0.1),
        torch.optim.Muon(theirs, 0.01, 0.1, 0.9, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = other.grad = torch.randn_like(one)
        for optimizer in optimizers:
            optimizer.step()
    for one, other, first in zip(ours, theirs, start, strict=True):
        assert (one - other).norm() < 0.05 * (other - first).norm()


def test_thinning_keeps_a_mean_unbiased():
    random = np.random.default_rng(0)
    sizes = random.exponential(size=300) ** 3
    drawn = [thin(sizes, 0.3, random) for _ in range(400)]
    assert np.mean([len(rows) for rows, _ in drawn]) == pytest.approx(90, rel=0.02)
    for quantity in sizes, np.ones(300):
        means = [(quantity[rows] * weights).mean() for rows, weights in drawn]
        assert np.mean(means) == pytest.approx(quantity.mean(), rel=0.03)
    assert len(thin(sizes, 1.0, random)[0]) == 300


def roll_out_once(tmp_path, monkeypatch, **settings):
    rollouts, roll_out = [], ppo.roll_out
    monkeypatch.setattr(ppo, "roll_out", lambda *given: rollouts.append(roll_out(*given)) or rollouts[-1])
    train_briefly("ppo", tmp_path, game="fortress-6x5", envs=32, rollout=60, steps=1, **settings)
    return rollouts[0]


def test_a_return_without_discount_is_how_its_game_ended(tmp_path, monkeypatch):
    rollout = roll_out_once(tmp_path, monkeypatch, gamma=1, gae_lambda=1, reward="win", skip_settled=0)
    firsts = [rollout.returns[rollout.games == game] for game in set(rollout.games) if game < 32]
    assert {round(float(each), 4) for returns in firsts for each in returns} == {0, 1}
    assert all(np.ptp(returns) < 1e-4 for returns in firsts)


@pytest.mark.parametrize("retried", [0, 1])
def test_only_lost_deals_are_played_again(retried, tmp_path, monkeypatch):
    settings = {"gamma": 1, "gae_lambda": 1, "reward": "win", "skip_settled": 0}
    rollout = roll_out_once(tmp_path, monkeypatch, retried=retried, **settings)
    games, firsts = np.unique(rollout.games, return_index=True)
    rows = dict(zip(games.tolist(), firsts.tolist(), strict=True))
    keys = rollout.states.keys
    seen = {
        (round(float(rollout.returns[row])), keys[rows[game + 32]] == keys[row])
        for game, row in rows.items()
        if game + 32 in rows
    }
    assert seen == {(0, bool(retried)), (1, False)}


def test_hindsight_labels_the_choices_that_lost(tmp_path, monkeypatch):
    rollout = roll_out_once(tmp_path, monkeypatch, hindsight_weight=0.1)
    grades, rows = fortress_env.grade_moves(rollout.states), np.arange(len(rollout.states))
    blunders = grades.winnable.any(axis=1) & grades.unwinnable[rows, rollout.actions]
    found = hindsight.lessons_from(rollout).observations
    assert sorted(found.tolist()) == sorted(rollout.states.observations[blunders].tolist()) != []


def test_ppo_asks_the_solver_only_which_deals_can_be_won(tmp_path, monkeypatch):
    before_call(
        monkeypatch, tables.Dealer, "deal", 1, lambda _: monkeypatch.setattr(workspace, "_run_batch", None)
    )
    assert train_briefly("ppo", tmp_path, winnable_only=False).record["finished"]
