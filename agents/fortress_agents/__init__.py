"""Agents, trainers and labels for the Fortress environments. Torch is loaded only when it is needed."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fortress_agents.protocol import GIVE_UP, Agent
from fortress_agents.registry import AGENT_NAMES, make_agent
from fortress_env.errors import import_extra
from fortress_env.games import Game

if TYPE_CHECKING:
    from fortress_agents.builtin.policy_agent import PolicyAgent
    from fortress_agents.builtin.search_agent import SearchAgent
    from fortress_agents.training.labels import labelled_batches
    from fortress_agents.training.launch import train

_WITH_TORCH = {
    "PolicyAgent": "builtin.policy_agent",
    "SearchAgent": "builtin.search_agent",
    "train": "training.launch",
}

__all__ = [
    "AGENT_NAMES", "GIVE_UP", "Agent", "PolicyAgent", "SearchAgent", "labelled_batches", "load_network",
    "make_agent", "train",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in _WITH_TORCH:
        return getattr(import_extra(f"{__name__}.{_WITH_TORCH[name]}", "agents"), name)
    if name == "labelled_batches":
        return importlib.import_module(f"{__name__}.training.labels").labelled_batches
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def load_network(
    source: Path | str = "policy", game: Game | str | None = None, *, network: Any = None
) -> Any:
    """The network that ships for a game ("policy"), the "general" one, or the one in a run's folder.

    A run that was trained on another game than `game` is refused. A run of your own module holds only its
    weights: give an instance as `network`, and they are loaded into it.
    """
    return (
        import_extra("fortress_agents.network.checkpoints", "agents").load(source, game, into=network).network
    )
