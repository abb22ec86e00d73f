"""An episode that has been played, and playing one to get it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fortress_agents.protocol import Agent
from fortress_agents.registry import make_agent
from fortress_env.deals import Deal
from fortress_env.moves import replay
from fortress_env.position import Position
from fortress_env.render.scene import ending_of, printable
from fortress_experiments.jobs.agent_pool import AgentPool, name_agents

Odds = list[tuple[str, float]]  # moves in words with their probabilities, best first


@dataclass(frozen=True)
class Recording:
    start: Position
    actions: list[int]
    player: str
    deal: Deal | None = None
    outcome: str | None = None  # needed only where the last position does not show it
    odds: dict[int, Odds] = field(default_factory=dict)  # by the number of actions taken before

    @cached_property
    def positions(self) -> list[Position]:
        return replay(self.start, self.actions)

    @property
    def ending(self) -> str | None:
        stopped_short = self.outcome in ("gave_up", "loop", "timeout")
        return ending_of(self.positions[-1]) or (self.outcome if stopped_short else None)


class _Listener:
    """Stands in for an agent, and notes what it says about each of its choices."""

    def __init__(self, agent: Agent) -> None:
        self._agent: Any = agent
        self._steps = 0
        self.odds: dict[int, Odds] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        actions = self._agent.act(observations, masks, episodes)
        if hasattr(self._agent, "explain") and (odds := self._agent.explain(0)):
            self.odds[self._steps] = [
                (str(words), float(np.nan_to_num(share).clip(0, 1))) for words, share in odds
            ]
        self._steps += 1
        return actions


def record(agent: Any, start: Position, deal: Deal | None) -> Recording:
    """The same episode that `evaluate` would play."""
    ((name, source),) = name_agents([agent]).items()
    listener = _Listener(make_agent(source, start.game) if isinstance(source, str) else source)
    (episode,) = AgentPool({name: listener}, start.game, shared=False).play(name, start.observation[None])
    return Recording(start, episode.actions, printable(name), deal, episode.outcome, listener.odds)
