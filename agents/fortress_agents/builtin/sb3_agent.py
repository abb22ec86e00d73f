"""A user's own MaskablePPO model. Its file holds pickles, so it is loaded only when asked for by `sb3:`."""

from pathlib import Path

import numpy as np
from gymnasium import spaces
from sb3_contrib import MaskablePPO

from fortress_agents.builtin.choosing import ChoosingAgent
from fortress_agents.protocol import Agent
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.options import Options
from fortress_env.states import States


class Sb3Agent:
    """For a model trained in the default environment: its most likely legal action."""

    def __init__(self, model: MaskablePPO, observation: str) -> None:
        self.model, self.observation = model, observation

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        return self.model.predict(observations, action_masks=masks, deterministic=True)[0]


class AssistedSb3Agent(ChoosingAgent):
    """For a model trained with all the assists: its choices are spelled out in the default environment."""

    def __init__(self, chooser: Sb3Agent) -> None:
        self._chooser = chooser

    def choose(self, states: States, episodes: np.ndarray) -> np.ndarray:
        return self._chooser.act(states.observe(self._chooser.observation), states.masks, episodes)


def load_sb3_agent(path: Path, game: Game, assisted: bool) -> Agent:
    try:
        model = MaskablePPO.load(path, device="cpu")
    except Exception as error:  # unpickling can raise anything
        raise FortressError(f"cannot load {path} as a MaskablePPO model: {error!s:.200}") from error
    kinds = [
        k
        for k in ("planes", "compact")
        if Options(observation=k).observation_space() == model.observation_space
    ]
    if not kinds or model.action_space != spaces.Discrete(game.action_count):
        raise FortressError(
            f"{path} was not trained on the observations and actions of {game.title}: see --game"
        )
    agent = Sb3Agent(model, kinds[0])
    return AssistedSb3Agent(agent) if assisted else agent
