"""Training, checkpoints and the SB3 policy on games that are made from a text."""

import pytest
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO

from fortress_agents import load_network
from fortress_agents.network import Shape, checkpoints
from fortress_agents.network.model import Network
from fortress_agents.sb3_env import FortressVecEnv
from fortress_agents.sb3_policy import FortressPolicy
from fortress_agents.training.launch import default_config, train
from fortress_agents.training.spread import UNSEEN, read_games
from fortress_agents.training.tables import Table
from fortress_env import FortressError, get_game
from fortress_experiments import shipping
from tests.agents.runs import (
    both_trainers,
    edit_record,
    interrupted_before_update,
    train_briefly,
    weights_of,
)
from tests.helpers import ROOT, make

RELEASED = ROOT / "tests" / "released" / "runs" / "ppo"
TINY = {"policy_kwargs": {"shape": Shape(8, 8, 1)}, "n_steps": 8, "batch_size": 8, "n_epochs": 1}


@both_trainers
@pytest.mark.parametrize(
    "text",
    [
        "Bastion:ranks=6,columns=4",
        "bakers-game:ranks=5,columns=3,empty=kings",
        "citadel:ranks=3,columns=3",  # some deals are won as they are dealt
    ],
)
def test_a_run_learns_and_stores_its_games_name(trainer, text, tmp_path):
    record = train_briefly(trainer, tmp_path, game=text).record
    assert record["finished"]
    assert record["config"]["game"] == checkpoints.read_record(tmp_path)["game"] == get_game(text).name
    assert load_network(tmp_path).game == get_game(text)


@both_trainers
def test_a_run_from_before_its_game_had_a_name_resumes_and_loads(trainer, tmp_path, monkeypatch):
    with interrupted_before_update(monkeypatch, 2):
        train_briefly(trainer, tmp_path, game="fortress-4x4")
    older = {"game": "fortress:columns=4,ranks=4"}
    edit_record(tmp_path, **older, config=checkpoints.read_record(tmp_path)["config"] | older)
    assert load_network(tmp_path, "fortress-4x4").game == get_game("fortress-4x4")
    with pytest.raises(FortressError, match="started with game='fortress-4x4'"):
        train(trainer, tmp_path, resume=True, game="fortress:columns=4,ranks=5")
    assert train(trainer, tmp_path, resume=True, game="fortress:ranks=4,columns=4").record["finished"]


def test_transfer_goes_between_any_games_but_the_first_design_only_between_like_ones(tmp_path):
    small = train_briefly("ppo", tmp_path / "small", game="fortress-4x4").folder
    larger = {"game": "bakers-game:ranks=5,columns=4", "init": small}
    with pytest.raises(FortressError, match="was trained on fortress-4x4"):
        train_briefly("ppo", tmp_path / "larger", **larger)
    run = train_briefly("ppo", tmp_path / "larger", transfer=True, **larger)
    assert run.record["started_from"]["files"]["weights"] == weights_of(small)
    assert load_network(run.folder).game == get_game(larger["game"])
    with pytest.raises(FortressError, match="builds by suit"):
        train_briefly("ppo", tmp_path / "other", game="freecell:ranks=5", init=RELEASED, transfer=True)
    assert train_briefly("ppo", tmp_path / "other", game="freecell:ranks=5", init=small, transfer=True).steps


@both_trainers
def test_a_run_on_several_games_plays_any_until_it_is_tuned_for_one(trainer, tmp_path, monkeypatch):
    played, go_on = set(), Table.go_on
    monkeypatch.setattr(Table, "go_on", lambda table, *rest: (played.add(table.game), go_on(table, *rest)))
    games = "fortress-6x5+freecell:ranks=5,columns=4,cells=1"
    train_briefly(trainer, tmp_path / "all", game="fortress-4x4", games=games, steps=256)
    assert played == set(map(get_game, games.split("+")))
    assert load_network(tmp_path / "all", "citadel").game == get_game("citadel")
    train_briefly(trainer, tmp_path / "one", game="fortress-8x7", init=tmp_path / "all")
    with pytest.raises(FortressError, match="was trained on fortress-8x7"):
        load_network(tmp_path / "one", "citadel")
    with pytest.raises(FortressError, match="first design"):
        train_briefly(trainer, tmp_path / "old", games=games, init=RELEASED)


def test_the_unseen_rule_sets_play_unlike_any_that_the_general_network_was_taught():
    def in_play(game):
        return game.columns, game.cells, game.building, game.empty

    assert not set(map(in_play, read_games("general"))) & {in_play(get_game(text)) for text in UNSEEN}


@both_trainers
def test_a_game_that_is_never_won_is_refused_before_its_folder_is_made(trainer, tmp_path):
    with pytest.raises(FortressError, match="too seldom winnable"):
        train(trainer, tmp_path / "run", game="fortress:columns=3")
    assert not any(tmp_path.iterdir())


def test_imitation_does_not_spend_its_budget_on_a_game_without_choices(tmp_path):
    with pytest.raises(FortressError, match="offered a choice"):
        train("imitation", tmp_path, game="fortress:columns=12,ranks=3", steps=10**6)


def test_imitations_defaults_follow_from_the_rules():
    def defaults(game):
        return default_config("imitation", {"game": game}) | {"game": None}

    assert defaults("bastion") == defaults("bakers-game") == defaults("stronghold") == defaults("freecell")
    assert defaults("freecell:cells=0") == defaults("streets-and-alleys")
    assert defaults("bakers-game:cells=0") == defaults("fortress-4x4") == defaults("fortress")
    assert defaults("fortress") != defaults("freecell") != defaults("streets-and-alleys")


def test_a_game_with_no_name_can_ship(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "_weights_home", lambda: tmp_path / "weights")
    shipping.ship([train_briefly("ppo", tmp_path / "run", game="fortress:ranks=5,columns=4").folder])
    (folder,) = (tmp_path / "weights").iterdir()
    assert ":" not in folder.name
    assert "--game fortress:columns=4,ranks=5 " in checkpoints.read_record(folder)["commands"][0]
    assert load_network("policy", "fortress-4x4:ranks=5").game.ranks == 5
    shipping.ship([train_briefly("ppo", tmp_path / "all", games="fortress-4x4+fortress-6x5").folder])
    assert [load_network("policy", game).general for game in ("fortress-4x4:ranks=5", "citadel")] == [
        False,
        True,
    ]


@pytest.mark.parametrize("text", ["forecell", "fortress:columns=3,cells=2,ranks=5"])
@pytest.mark.parametrize("build", [make, lambda text: FortressVecEnv(2, text)], ids=["single", "adapter"])
def test_the_policy_takes_its_game_from_the_environment_and_keeps_it(build, text, tmp_path):
    model = MaskablePPO(FortressPolicy, build(text), seed=0, **TINY).learn(16)
    model.save(tmp_path / "model.zip")
    model.policy.save(tmp_path / "policy")
    loaded = MaskablePPO.load(tmp_path / "model.zip", build(text))
    assert model.policy.game == loaded.policy.game == get_game(text)
    assert FortressPolicy.load(tmp_path / "policy").game == get_game(text)
    seen, info = make(text).reset(options={"deal": 2})
    mine, again = (each.predict(seen, None, None, True, info["action_mask"])[0] for each in (model, loaded))
    assert mine == again
    assert info["action_mask"][mine]


def test_a_model_saved_with_the_first_design_loads_and_learns_on(tmp_path):
    model = MaskablePPO(FortressPolicy, FortressVecEnv(2), n_steps=8, batch_size=8, n_epochs=1)
    model.policy._adopt(first := Network(get_game("fortress"), Shape(12, 8, 2), design=1))
    model.learn(16).save(tmp_path / "model.zip")
    loaded = MaskablePPO.load(tmp_path / "model.zip", FortressVecEnv(2))
    torch.testing.assert_close(loaded.policy.network.state_dict(), first.state_dict())
    assert not torch.equal(loaded.learn(16).policy.network.embed.weight, first.embed.weight)


def test_the_policy_refuses_a_game_that_the_environment_does_not_play():
    with pytest.raises(FortressError, match="the environment plays bakers-game"):
        MaskablePPO(FortressPolicy, FortressVecEnv(2, "bakers-game"), policy_kwargs={"game": "freecell"})
    env = make("fortress-4x4")
    env.action_space = spaces.Discrete(env.action_space.n)
    with pytest.raises(FortressError, match="policy_kwargs"):
        MaskablePPO(FortressPolicy, env)
    model = MaskablePPO(FortressPolicy, env, policy_kwargs={"game": "fortress-4x4"})
    assert model.policy.game == get_game("fortress-4x4")


def test_a_list_of_games_can_repeat_some():
    general, citadel = read_games("general"), get_game("citadel")
    assert len(general) == 90
    assert read_games("general+3*citadel") == (*general, citadel, citadel, citadel)
    assert read_games("2 * general") == general * 2
    for text, message in {"0*citadel": "unknown game", "9999*general": "more than 50,000 tables"}.items():
        with pytest.raises(FortressError, match=message):
            read_games(text)
