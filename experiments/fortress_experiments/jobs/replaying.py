"""Plays stored lines' actions, many at once, to see whether the rest of each line is true."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fortress_agents.episodes import Episode, play
from fortress_agents.protocol import GIVE_UP
from fortress_env.errors import FortressError
from fortress_env.games import STEP_LIMIT, Game
from fortress_env.states import States
from fortress_experiments.jobs.results_file import Line


class _ScriptedAgent:
    """Gives up at the end of each script, and at once if it is not a list of actions."""

    observation = "compact"

    def __init__(self, scripts: list[list[Any]], game: Game) -> None:
        actions = frozenset(range(game.action_count))
        self._table = np.full((len(scripts), STEP_LIMIT), GIVE_UP, np.int16)
        for row, script in enumerate(scripts):
            if len(script) <= STEP_LIMIT and set(map(type, script)) == {int} and actions.issuperset(script):
                self._table[row, : len(script)] = script
        self._columns = iter(self._table.T)

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        return next(self._columns)[episodes]


def replay_lines(lines: list[Line], game: Game) -> Iterator[Episode]:
    """The episode that each line's actions make. An error comes in the turn of the line that causes it."""
    scripts = [line["actions"] for line in lines]
    starts = [line["board"] if line["deal"] is None else line["deal"] for line in lines]
    episodes = play(_ScriptedAgent(scripts, game), game, States.of(starts, game).compacts)
    for script, episode in zip(scripts, episodes, strict=True):
        if episode.actions != script:
            raise FortressError("its actions are not those of an episode")
        yield episode
