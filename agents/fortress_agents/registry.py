"""Finds an agent by its name on the command line."""

import importlib
import inspect
import os
import sys
from pathlib import Path
from typing import Any

from fortress_agents.builtin.assisted_agent import read_assists
from fortress_agents.protocol import Agent
from fortress_env.errors import FortressError, import_extra
from fortress_env.games import Game, get_game

AGENT_NAMES = ("random", "heuristic", "solver", "policy", "search")
_SB3_PREFIXES = ("sb3", "sb3-sampled", "sb3-assisted", "sb3-assisted-sampled")


def make_agent(name: str, game: Game | str = "fortress") -> Agent:
    """A built-in name, `[search:]FOLDER` of a run, `sb3[-assisted][-sampled]:FILE` or `module:object`."""
    game = get_game(game)
    prefix, _, rest = name.partition(":")
    if name in ("random", "heuristic", "solver"):
        return _built_in(name)()
    if name in ("policy", "search"):
        return _network_agent(name, None, game)
    if Path(name).is_dir():
        return _network_agent("policy", Path(name), game)
    if name == "general":
        return _network_agent("policy", name, game)
    if prefix in ("policy", "search") and rest:
        return _network_agent(prefix, rest if rest == "general" else Path(rest), game)
    if prefix in _SB3_PREFIXES and rest:
        load = import_extra("fortress_agents.sb3_agent", "agents").load_sb3_agent
        return load(Path(rest), game, assisted="assisted" in prefix, sampled="sampled" in prefix)
    if rest and all(part.isidentifier() for part in [*prefix.split("."), rest]):
        return check_agent(import_object(name), name)
    if name.endswith(".zip") and not (rest and prefix.startswith("sb3")):
        raise FortressError(
            f"{name} would be unpickled, which can run code; if you trust it, say sb3:{name} "
            f"for its likeliest actions or sb3-sampled:{name}"
        )
    raise FortressError(
        f"unknown agent {name!r}: give one of {', '.join(AGENT_NAMES)}, "
        f"a run's folder, search:FOLDER, {':FILE, '.join(_SB3_PREFIXES)}:FILE or module:object"
    )


def _network_agent(kind: str, folder: Path | str | None, game: Game) -> Agent:
    checkpoints = import_extra("fortress_agents.network.checkpoints", "agents")
    return _built_in(kind)(checkpoints.load(folder or "policy", game).network)


def _built_in(name: str) -> Any:
    return getattr(importlib.import_module(f"fortress_agents.builtin.{name}_agent"), f"{name.title()}Agent")


def import_object(text: str) -> Any:
    """What `module:object` names, or what it returns if that is a class or a function."""
    module_name, _, attribute = text.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # an installed command does not look in the working folder
    try:
        found: Any = getattr(importlib.import_module(module_name), attribute)
        return found() if inspect.isclass(found) or inspect.isfunction(found) else found
    except (Exception, SystemExit) as error:
        raise FortressError(f"cannot load {text:.200}: {type(error).__name__}: {error}") from error


def check_agent(agent: Any, name: str) -> Agent:
    if not callable(getattr(agent, "act", None)) or inspect.isclass(agent):
        hint = ". Wrap a model in fortress_agents.sb3_agent.Sb3Agent" if hasattr(agent, "predict") else ""
        hint = ". Wrap a network in fortress_agents.PolicyAgent" if hasattr(agent, "forward") else hint
        raise FortressError(
            f"{name} is not an agent: an object with act(observations, masks, episodes){hint}"
        )
    read_assists(agent)
    return agent
