"""An episode that has been played, and playing one to get it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fortress_agents.builtin.assisted_agent import in_default_game
from fortress_agents.protocol import Agent, Candidate
from fortress_agents.registry import make_agent
from fortress_env.checks import whole_number
from fortress_env.deals import Deal
from fortress_env.moves import replay
from fortress_env.notation import describe_action, why_illegal
from fortress_env.position import Position
from fortress_env.render.scene import ending_of
from fortress_env.terminal import printable
from fortress_experiments.jobs.agent_pool import AgentPool, name_agents


@dataclass(frozen=True)
class Recording:
    start: Position
    actions: list[int]
    player: str
    deal: Deal | None = None
    outcome: str | None = None  # needed only where the last position does not show it
    odds: dict[int, list[Candidate]] = field(default_factory=dict)  # by the number of actions taken before
    plays_out_choices: bool = False  # whether actions without odds belong to the last choice that had them

    @cached_property
    def positions(self) -> list[Position]:
        return replay(self.start, self.actions)

    @property
    def ending(self) -> str | None:
        return ending_of(self.positions[-1], self.outcome)

    @cached_property
    def illegal(self) -> dict[int, str]:
        """The reason against each illegal action, by its index."""
        steps = enumerate(zip(self.actions, self.positions, self.positions[1:], strict=False))
        idle = (
            (index, why_illegal(before, action))
            for index, (action, before, after) in steps
            if before == after
        )
        return {index: reason for index, reason in idle if reason}

    def first_illegal(self) -> str | None:
        """In words."""
        for index, reason in self.illegal.items():
            why = "the game is already won" if ending_of(self.positions[index]) == "won" else reason
            return f"action {self.actions[index]} at index {index} (move {index + 1}) is illegal: {why}"
        return None


class _Listener:
    """Stands in for an agent, and notes what it says about each of its choices."""

    def __init__(self, agent: Agent) -> None:
        self._agent: Any = agent
        self._steps = 0
        self.said: dict[int, list[Any]] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        actions = self._agent.act(observations, masks, episodes)
        if hasattr(self._agent, "explain") and (odds := self._agent.explain(0)):
            self.said[self._steps] = [_checked(each) for each in odds]
        self._steps += 1
        return actions


def _checked(said: Any) -> tuple[Any, float]:
    move, share = said
    share = float(np.clip(np.nan_to_num(float(share)), 0, 1))
    if isinstance(said, Candidate):
        return Candidate(str(move), share, bool(said.taken), float(np.nan_to_num(float(said.penalty))))
    return move, share


def _candidates(said: list[Any], played: Recording, step: int) -> list[Candidate]:
    """A plain pair names its move in words or by its action, and was taken if that is the move played."""
    position = played.positions[step]
    taken = [describe_action(position, action) for action in played.actions[step : step + 1]]

    def of_pair(move: Any, share: float) -> Candidate:
        is_action = whole_number(move) in range(position.game.action_count)
        words = describe_action(position, move) if is_action else str(move)
        return Candidate(words, share, words in taken)

    return [each if isinstance(each, Candidate) else of_pair(*each) for each in said]


def record(agent: Any, start: Position, deal: Deal | None) -> Recording:
    """The same episode that `evaluate` would play."""
    ((name, source),) = name_agents([agent]).items()
    listener = _Listener(
        in_default_game(make_agent(source, start.game) if isinstance(source, str) else source)
    )
    (episode,) = AgentPool({name: listener}, start.game, shared=False).play(name, start.observation[None])
    played = Recording(start, episode.actions, printable(name), deal, episode.outcome)
    return replace(
        played,
        odds={step: _candidates(said, played, step) for step, said in listener.said.items()},
        plays_out_choices=any(
            getattr(each, "taken", False) for said in listener.said.values() for each in said
        ),
    )
