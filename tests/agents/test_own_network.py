import copy
import runpy

import numpy as np
import pytest
import torch
from torch import nn

from fortress_agents import PolicyAgent, SearchAgent, load_network, train
from fortress_agents.episodes import play
from fortress_agents.network import checkpoints
from fortress_env import FortressError, deal, get_game, replay, solve
from fortress_env.deals import deal_compacts
from fortress_experiments import evaluate
from tests.agents.runs import SIZES, before_update, both_trainers, interrupted_before_update, weights_of
from tests.helpers import ROOT, fortress

GAME = "fortress-4x4"


class Mlp(nn.Module):
    """With the parts that trainers trip over: dropout, a batch norm, tied and frozen weights."""

    def __init__(self, width=32, actions=17):
        super().__init__()
        self.body = nn.Sequential(nn.Flatten(), nn.Linear(52 * 32, width), nn.BatchNorm1d(width), nn.ReLU())
        self.dropout, self.logits, self.value = (
            nn.Dropout(0.05),
            nn.Linear(width, actions),
            nn.Linear(width, 1),
        )
        self.tied, self.frozen = self.value, nn.Parameter(torch.ones(3), requires_grad=False)

    def forward(self, observations, masks):
        hidden = self.dropout(self.body(observations.float()))
        return self.logits(hidden), self.value(hidden)


class Returns(nn.Module):
    observation = "compact"

    def __init__(self, answer):
        super().__init__()
        self.answer, self.weight = answer, nn.Parameter(torch.zeros(()))

    def forward(self, observations, masks):
        assert (observations.shape[1:], masks.dtype) == ((104,), torch.bool)
        return self.answer(masks + self.weight)


def made(seed=0, **sizes):
    torch.manual_seed(seed)
    return Mlp(**sizes)


def train_mine(trainer, folder, module, **settings):
    settings = SIZES[trainer] | {"game": GAME, "steps": 256, "validation_deals": 5} | settings
    return train(trainer, folder, network=module, **settings)


@both_trainers
def test_a_module_is_trained_in_place_and_its_checkpoint_holds_only_its_weights(trainer, tmp_path):
    module, twin = made().eval(), made()
    before = copy.deepcopy(module.state_dict())
    train_mine(trainer, tmp_path / "a", module), train_mine(trainer, tmp_path / "b", twin)
    assert not torch.equal(module.logits.weight, before["logits.weight"])
    assert torch.equal(module.frozen, before["frozen"])
    assert (module.training, twin.training) == (False, True)
    assert weights_of(tmp_path / "a") == weights_of(tmp_path / "b")
    assert {path.suffix for path in (tmp_path / "a").glob("?*.*")} <= {".json", ".safetensors"}
    loaded = load_network(tmp_path / "a", network=made(1))
    torch.testing.assert_close(loaded.state_dict(), module.state_dict(), rtol=0, atol=0)
    assert loaded.values_are_chances == (trainer == "imitation")


def test_imitation_teaches_a_plain_module(tmp_path):
    torch.manual_seed(0)
    example = runpy.run_path(ROOT / "examples" / "own_method.py")
    module, game = example["Mlp"](), example["GAME"]

    def share_won():
        wins = evaluate(PolicyAgent(module), "1-1000", game=game).scores["PolicyAgent"].winnable_wins
        return wins.count / wins.total

    before = share_won()
    train_mine(
        "imitation", tmp_path, module, game=game, steps=20_000, games_per_update=128, learning_rate=0.01
    )
    assert share_won() > max(0.3, 2 * before)


@both_trainers
def test_a_stopped_run_resumes_into_a_new_instance(trainer, tmp_path, monkeypatch):
    with interrupted_before_update(monkeypatch, 3):
        train_mine(trainer, tmp_path, first := made())
    with pytest.raises(FortressError, match="your own Mlp"):
        train(trainer, tmp_path, resume=True)
    untouched = copy.deepcopy((other := made(width=8)).state_dict())
    with pytest.raises(FortressError, match=r"do not fit this Mlp: body.1.bias has shape \(32,\)"):
        train(trainer, tmp_path, resume=True, network=other)
    torch.testing.assert_close(other.state_dict(), untouched)
    second = made(1)
    before_update(
        monkeypatch, 1, lambda _: torch.testing.assert_close(second.logits.weight, first.logits.weight)
    )
    assert train(trainer, tmp_path, resume=True, network=second).record["finished"]


@both_trainers
@pytest.mark.parametrize(
    ("module", "message"),
    [
        (Mlp(actions=101), r"logits of shape \(3, 17\).*not \(3, 101\)"),
        (Returns(lambda table: table), "two tensors"),
        (Returns(lambda table: (table, None)), r"not \(Tensor, NoneType\)"),
        (Returns(lambda table: (table, table)), r"values of shape \(3,\)"),
        (Returns(lambda table: (table.detach(), table[:, 0])), "no weight that can be trained"),
        (Mlp, "instance of torch.nn.Module"),
    ],
)
def test_a_wrong_module_is_refused_before_anything_is_written(trainer, module, message, tmp_path):
    with pytest.raises(FortressError, match=message):
        train_mine(trainer, tmp_path / "run", module)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("kind", [PolicyAgent, SearchAgent])
def test_a_module_plays_alike_in_any_batch_and_on_any_thread(kind):
    agent, starts, game = kind(made()), deal_compacts(range(1, 41), GAME), get_game(GAME)
    together = play(agent, game, starts)
    assert together == [play(agent, game, start[None])[0] for start in starts]
    score = evaluate({"mine": agent}, "1-40", game=GAME, jobs=2, batch_size=7).scores["mine"]
    assert (score.wins.count, score.illegal) == (sum(each.outcome == "won" for each in together), 0)
    assert (score.winnable_wins.share == 1) or kind is PolicyAgent


def test_the_policy_takes_a_modules_best_action_however_narrowly():
    class Faint(nn.Module):
        def forward(self, observations, masks):
            chosen.append(masks.shape[1] - 1 - masks.flip(1).int().argmax(1))
            return 1e-6 * torch.arange(masks.shape[1]).expand(masks.shape), torch.zeros(len(masks))

    chosen, agent = [], PolicyAgent(Faint())
    (episode,) = play(agent, get_game("freecell"), deal_compacts([1], "freecell"))
    assert episode.actions[0] == chosen[0]


def test_one_of_ours_is_trained_in_place_too(tmp_path):
    network = load_network("policy", GAME)
    before = network.embed.weight.clone()
    train("ppo", tmp_path, network=network, steps=64, validation_deals=3, **SIZES["ppo"])
    assert not torch.equal(network.embed.weight, before)
    assert torch.equal(load_network(tmp_path, GAME).embed.weight, network.embed.weight)


def test_the_command_trains_a_named_module(tmp_path):
    settings = ["--game", GAME, "--steps", 64, "--set", "validation_deals=3", "--out", tmp_path]
    done = fortress("train", "imitation", "--network", f"{__name__}:Mlp", *settings, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert checkpoints.read_record(tmp_path)["module"] == "Mlp"


@both_trainers
def test_a_curriculum_turns_training_deals_into_the_starts(trainer, tmp_path):
    def near_the_end(deals, progress):
        offered.extend(deals), times.append(progress)
        return [replay(deal(number, GAME), solve(number, GAME).actions)[-15] for number in deals[:4]]

    offered, times = [], []
    train_mine(trainer, tmp_path, made(), curriculum=near_the_end, steps=512)
    assert min(offered) > 1_000_000
    assert times[0] == 0 < 0.5 < times[-1] <= 1
    assert np.all(np.diff(times) >= 0)


@pytest.mark.parametrize(
    ("curriculum", "message"),
    [
        (lambda deals, progress: [*deals, 7], "deal 7, which is kept for evaluation"),
        (lambda deals, progress: [], "nothing to play"),
        ("easy", "a function"),
    ],
)
def test_a_curriculum_cannot_bring_in_evaluation_deals(curriculum, message, tmp_path):
    with pytest.raises(FortressError, match=message):
        train_mine("ppo", tmp_path, made(), curriculum=curriculum)


class Idioms(nn.Module):
    def __init__(self, values):
        super().__init__()
        self.values, self.layers = (
            values,
            nn.Sequential(nn.Flatten(), nn.Linear(52 * 32, 18), nn.BatchNorm1d(18)),
        )
        self.register_buffer("causal", torch.full((4, 4), -torch.inf).triu(1))

    def forward(self, observations, masks):
        outputs = self.layers(observations)
        return outputs[:, :-1].masked_fill(~masks, -torch.inf), self.values(outputs[:, -1:])


@both_trainers
@pytest.mark.parametrize("values", [torch.squeeze, torch.zeros_like])
def test_common_idioms_train_even_on_lone_rows(trainer, values, tmp_path):
    lone = {"games_per_update": 1, "judged": 1} if trainer == "imitation" else {"envs": 1, "rollout": 1}
    train_mine(trainer, tmp_path, Idioms(values), steps=40, **lone)
    loaded = load_network(tmp_path, network=Idioms(values))
    assert loaded.values_are_chances == (trainer == "imitation" and values is torch.squeeze)


def test_a_named_module_is_made_under_the_runs_seed(tmp_path):
    def first_weights(name, seed):
        run = train_mine("ppo", tmp_path / name, f"{__name__}:Mlp", steps=1, texts=[f"seed={seed}"])
        return run.network.logits.weight

    assert torch.equal(first_weights("a", 1), first_weights("b", 1))
    assert (first_weights("c", 1) - first_weights("d", 2)).abs().max() > 0.1


def test_a_curriculum_may_begin_with_games_that_win_themselves_or_give_a_long_list(tmp_path):
    def curriculum(deals, progress):
        times.append(progress)
        return (
            [replay(deal(deals[0], GAME), solve(deals[0], GAME).actions)[-2]] * 999
            if progress < 0.3
            else deals
        )

    times = []
    assert train_mine("ppo", tmp_path, made(), curriculum=curriculum, steps=512).record["finished"]
    assert max(times) > 0.5
