import json

import cloudpickle
import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize

from fortress_agents import make_agent
from fortress_agents.episodes import play
from fortress_agents.network import Shape
from fortress_agents.network.model import Network
from fortress_agents.sb3_agent import AssistedSb3Agent, Sb3Agent
from fortress_agents.sb3_env import FortressVecEnv
from fortress_agents.sb3_policy import FortressPolicy
from fortress_env import ALL_ASSISTS, FortressError, States
from fortress_env.deals import deal_compacts
from fortress_env.games import get_game
from fortress_experiments import evaluate
from fortress_experiments.cli.flags import AGENT_HELP

GAME = get_game("fortress:ranks=5,columns=4,cells=1")


class OwnPolicy(MaskableActorCriticPolicy):
    def get_distribution(self, obs, action_masks=None):
        return super().get_distribution(-obs, action_masks)


def model_of(policy="MlpPolicy", envs=None, **options):
    """It has just learned, so its policy holds part of a graph."""
    keywords = {"shape": Shape(8, 8, 1)} if policy is FortressPolicy else {}
    envs = envs or FortressVecEnv(4, GAME, **options)
    model = MaskablePPO(policy, envs, 0.02, 8, 16, n_epochs=2, policy_kwargs=keywords, seed=0, device="cpu")
    return model.learn(32)


def first_actions(agent, states):
    episodes = np.arange(len(states))
    agent.reset(GAME, episodes)
    return agent.act(states.observations, states.masks, episodes)


def actions_in_batches(agent, size, deals=24):
    compacts = deal_compacts(range(1, deals + 1), GAME)
    batches = (play(agent, GAME, compacts[first : first + size]) for first in range(0, deals, size))
    return [episode.actions for batch in batches for episode in batch]


@pytest.mark.parametrize("policy", ["MlpPolicy", OwnPolicy, FortressPolicy])
def test_samples_follow_the_models_probabilities(policy):
    model, state = model_of(policy), States.of([3], GAME)
    with torch.no_grad():
        found = model.policy.get_distribution(torch.as_tensor(state.observations), state.masks)
    chances = found.distribution.probs[0].numpy()
    assert np.ptp(chances[state.masks[0]]) > 0.1  # or uniform play would pass
    actions = first_actions(Sb3Agent(model, sampled=True), state[np.zeros(4000, np.int64)])
    assert state.masks[0, actions].all()
    assert np.bincount(actions, minlength=len(chances)) / 4000 == pytest.approx(chances, abs=0.025)


@pytest.mark.parametrize("normalised", [False, True])
def test_the_likeliest_action_is_the_models_own_as_it_goes_on_learning(normalised):
    envs = VecNormalize(FortressVecEnv(4, GAME, observation="compact"), norm_obs=normalised)
    model, states = model_of(envs=envs), States.of(range(1, 301), GAME, observation="compact")
    agent, seen = Sb3Agent(model), []
    for _ in range(2):
        shown = envs.normalize_obs(states.observations)
        seen.append(model.predict(shown, action_masks=states.masks, deterministic=True)[0].tolist())
        assert first_actions(agent, states).tolist() == seen[-1]
        model.learn(32)
    assert seen[0] != seen[1]


@pytest.mark.parametrize("sampled", [False, True])
def test_logits_that_vary_with_the_batch_change_no_action(sampled):
    model, states = model_of(), States.of(np.full(3000, 3), GAME)
    if not sampled:  # all actions tie
        torch.nn.init.zeros_(model.policy.action_net.weight)
        torch.nn.init.zeros_(model.policy.action_net.bias)
    agent = Sb3Agent(model, sampled=sampled)
    expected = first_actions(agent, states)
    errors = 4e-4 * (-1) ** torch.arange(GAME.action_count)
    for sign in (1, -1):
        with model.policy.action_net.register_forward_hook(
            lambda layer, inputs, logits, sign=sign: logits + sign * errors * (len(logits) > 1)
        ):
            assert (first_actions(agent, states) == expected).all()


def test_our_network_is_not_scored_in_bfloat16(monkeypatch):
    agent, states = Sb3Agent(model_of(FortressPolicy), sampled=True), States.of(range(1, 2001), GAME)
    found = []
    for fast in (False, True):
        monkeypatch.setattr(Network, "fast_arithmetic", lambda _, on=fast: torch.autocast("cpu", enabled=on))
        found.append(first_actions(agent, states).tolist())
    assert found[0] == found[1]


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize(("kind", "options"), [(Sb3Agent, {}), (AssistedSb3Agent, ALL_ASSISTS)])
def test_play_depends_on_no_batch_copy_or_global_generator(kind, options, sampled):
    agent = kind(model_of(**options), sampled=sampled)
    expected, before = actions_in_batches(agent, 24), torch.get_rng_state()
    assert actions_in_batches(agent, 7) == expected
    assert torch.equal(torch.get_rng_state(), before)
    assert actions_in_batches(cloudpickle.loads(cloudpickle.dumps(agent)), 24) == expected


def test_a_live_model_is_scored_the_same_on_threads_and_resumed(tmp_path):
    agent, whole, resumed = Sb3Agent(model_of(), sampled=True), tmp_path / "whole", tmp_path / "resumed"
    evaluate(agent, "1-20", game=GAME, out=resumed, jobs=2, batch_size=6)
    evaluate(agent, "1-30", game=GAME, out=resumed, resume=True)
    evaluate(agent, "1-30", game=GAME, out=whole)
    assert resumed.read_text() == whole.read_text()
    assert not any(json.loads(line)["illegal"] for line in whole.read_text().splitlines())


def test_each_name_plays_in_its_own_way(tmp_path):
    (model := model_of()).save(path := tmp_path / "model.zip")
    live = {
        "sb3": Sb3Agent(model),
        "sb3-sampled": Sb3Agent(model, sampled=True),
        "sb3-assisted": AssistedSb3Agent(model),
        "sb3-assisted-sampled": AssistedSb3Agent(model, sampled=True),
    }
    played = {name: actions_in_batches(make_agent(f"{name}:{path}", GAME), 24) for name in live}
    assert played == {name: actions_in_batches(agent, 24) for name, agent in live.items()}
    assert len(set(map(str, played.values()))) == 4
    for name in live:
        with pytest.raises(FortressError, match=r"model.zip: .* actions of FreeCell: it has Discrete\(26\)"):
            make_agent(f"{name}:{path}", "freecell")
        for wrong in ("nobody", f"sb3-sample:{path}"):
            with pytest.raises(FortressError, match=f"unknown agent .* {name}:FILE"):
                make_agent(wrong)


def test_the_report_and_the_summary_say_how_actions_were_chosen(tmp_path):
    (model := model_of()).save(path := tmp_path / "model.zip")
    names = ("sb3", "sb3-sampled", "sb3-assisted", "sb3-assisted-sampled")
    assert all(f" {name}:FILE" in AGENT_HELP for name in names)
    agents = {name: f"{name}:{path}" for name in names} | {"live": Sb3Agent(model, sampled=True)}
    result = evaluate(agents | {"random": "random"}, "1-2", game=GAME, jobs=2)
    assert "likeliest action: sb3, sb3-assisted.\n" in str(result)
    assert "a seed for each deal: sb3-sampled, sb3-assisted-sampled, live.\n" in str(result)
    stored = [each.get("action_choice") for each in result.figures()["agents"].values()]
    assert stored == ["likeliest", "sampled", "likeliest", "sampled", "sampled", None]


def test_a_model_that_does_not_fit_is_refused():
    model = model_of()
    for kind in (Sb3Agent, AssistedSb3Agent):
        with pytest.raises(FortressError, match="not trained on the actions of Fortress 4x4"):
            evaluate(kind(model), "1", game="fortress-4x4")
    with pytest.raises(FortressError, match="not trained on planes or compact observations"):
        Sb3Agent(MaskablePPO("MlpPolicy", gymnasium.make("CartPole-v1")))
    with pytest.raises(FortressError, match="is a MaskablePPO"):
        Sb3Agent("model.zip")
    with pytest.raises(FortressError, match=r"Wrap a model in fortress_agents\.sb3_agent\.Sb3Agent"):
        evaluate(model, "1", game=GAME)


def test_a_diverged_model_is_refused():
    model = model_of(FortressPolicy)
    torch.nn.init.constant_(model.policy.network.move_head.bias, float("nan"))
    with pytest.raises(FortressError, match="not numbers"):
        evaluate(Sb3Agent(model), "1-5", game=GAME)
