"""The agents of a job, in a form that can be handed to any worker."""

import copy
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike, fspath
from typing import Any

import numpy as np

from fortress_agents.episodes import Episode, play
from fortress_agents.protocol import Agent
from fortress_agents.registry import AGENT_NAMES, check_agent, make_agent
from fortress_env.cancellation import raise_if_cancelled
from fortress_env.errors import FortressError
from fortress_env.games import Game

_this_thread = threading.local()


class AgentPool:
    """From one agent, a list or a dict by name; each a name as on the command line, or an object.

    Agents keep state, so where a job is `shared` between workers each thread plays with its own copies.
    """

    def __init__(self, agents: Any, game: Game, shared: bool) -> None:
        self.game = game
        self._shared = shared
        self._token = uuid.uuid4().hex
        self.methods = name_methods(agents)
        self._sources: dict[str, str | Agent] = {}
        for name, source in name_agents(agents).items():
            with _blaming(name, SystemExit):
                agent = self._make(source)  # a wrong name should fail before the job starts
            # Every worker has the built-in agents. The others' files may be missing there, or out of date.
            self._sources[name] = source if shared and source in AGENT_NAMES else agent

    @property
    def names(self) -> list[str]:
        return list(self._sources)

    @property
    def action_choices(self) -> list[tuple[str, Any]]:
        return [(name, getattr(source, "action_choice", None)) for name, source in self._sources.items()]

    def play(self, name: str, compacts: np.ndarray) -> list[Episode]:
        with _blaming(name, Exception, SystemExit):
            return play(self._own_agents()[name], self.game, compacts)

    def _make(self, source: str | Agent) -> Agent:
        return make_agent(source, self.game) if isinstance(source, str) else source

    def _own_agents(self) -> dict[str, Agent]:
        if getattr(_this_thread, "token", None) != self._token:
            sources = copy.deepcopy(self._sources) if self._shared else self._sources
            _this_thread.agents = {name: self._make(source) for name, source in sources.items()}
            _this_thread.token = self._token
        return _this_thread.agents


@contextmanager
def _blaming(name: str, *kinds: type[BaseException]) -> Iterator[None]:
    """An agent's `sys.exit(0)` would otherwise end the command as a success, or take a worker down."""
    try:
        yield
    except kinds as error:
        raise_if_cancelled()
        cause = error if isinstance(error, FortressError) else f"{type(error).__name__}: {error}"
        raise FortressError(f"agent {name} failed: {cause}") from error


def _is_list(given: Any) -> bool:
    return isinstance(given, (list, tuple))


def name_methods(agents: Any) -> dict[str, list[str]]:
    """For each list in a dict, what its agents are called: `mine/1`, `mine/2` and so on."""
    lists = {str(k): v for k, v in agents.items() if _is_list(v)} if isinstance(agents, Mapping) else {}
    for name, given in lists.items():
        if not given:
            raise FortressError(f"the method {name!r:.60} lists no agent")
    return {name: [f"{name}/{number + 1}" for number in range(len(given))] for name, given in lists.items()}


def name_agents(agents: Any) -> dict[str, str | Agent]:
    if isinstance(agents, Mapping):
        methods = name_methods(agents)
        pairs = [
            pair
            for name, given in agents.items()
            for pair in (
                zip(methods[str(name)], given, strict=False) if _is_list(given) else [(str(name), given)]
            )
        ]
    else:
        listed = agents if _is_list(agents) else [agents]
        pairs = [(fspath(a) if isinstance(a, (str, PathLike)) else type(a).__name__, a) for a in listed]
    named = {name: fspath(a) if isinstance(a, (str, PathLike)) else check_agent(a, name) for name, a in pairs}
    if not named or len(named) < len(pairs) or named.keys() & name_methods(agents).keys():
        raise FortressError("list at least one agent, and each only once (a dict gives them names)")
    return named
