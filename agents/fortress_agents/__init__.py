"""Agents for the Fortress environments. Only the learned ones load torch, and only when asked for."""

from pathlib import Path
from typing import TYPE_CHECKING

from fortress_agents.protocol import GIVE_UP, Agent
from fortress_agents.registry import AGENT_NAMES, make_agent
from fortress_env.errors import import_extra
from fortress_env.games import Game

if TYPE_CHECKING:
    from fortress_agents.network.model import Network

__all__ = ["AGENT_NAMES", "GIVE_UP", "Agent", "load_network", "make_agent"]


def load_network(source: Path | str = "policy", game: Game | str | None = None) -> "Network":
    """The shipped network ("policy") of a game, Fortress by default, or the one in a run's folder.

    A run that was trained on another game than `game` is refused.
    """
    return import_extra("fortress_agents.network.checkpoints", "agents").load(source, game).network
