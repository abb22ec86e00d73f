"""Fortress solitaire and its relatives as Gymnasium environments, with an exact solver."""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium

from fortress_env.errors import BoardError, FortressError, IllegalActionError
from fortress_env.games import GAMES, STEP_LIMIT, Game, get_game

if TYPE_CHECKING:
    from fortress_env.boards import parse_board
    from fortress_env.deals import deal, seed_deals
    from fortress_env.env import FortressEnv
    from fortress_env.moves import legal_actions, replay
    from fortress_env.notation import describe_action, parse_action
    from fortress_env.options import ALL_ASSISTS
    from fortress_env.position import Position, format_board
    from fortress_env.solver import Budget, Solution, Verdict, grade_moves, most_cards, solve, solve_many
    from fortress_env.states import States
    from fortress_env.text.prompts import solution_prompt
    from fortress_env.text.scoring import score_answer
    from fortress_env.vector import FortressVectorEnv

# These load Numba, so each is imported when it is first used.
_LAZY = {
    "boards": ("parse_board",),
    "deals": ("deal", "seed_deals"),
    "env": ("FortressEnv",),
    "moves": ("legal_actions", "replay"),
    "notation": ("describe_action", "parse_action"),
    "options": ("ALL_ASSISTS",),
    "position": ("Position", "format_board"),
    "solver": ("Budget", "Solution", "Verdict", "grade_moves", "most_cards", "solve", "solve_many"),
    "states": ("States",),
    "text.prompts": ("solution_prompt",),
    "text.scoring": ("score_answer",),
    "vector": ("FortressVectorEnv",),
}

__all__ = [
    "ALL_ASSISTS", "GAMES", "STEP_LIMIT", "BoardError", "Budget", "FortressEnv", "FortressError",
    "FortressVectorEnv", "Game", "IllegalActionError", "Position", "Solution", "States", "Verdict", "deal",
    "describe_action", "format_board", "get_game", "grade_moves", "legal_actions", "most_cards",
    "parse_action", "parse_board", "replay", "score_answer", "seed_deals", "solution_prompt", "solve",
    "solve_many",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name == "wrappers":
        return importlib.import_module(f"{__name__}.wrappers")
    for module, names in _LAZY.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


for _game in GAMES.values():
    gymnasium.register(
        _game.env_id,
        entry_point="fortress_env.env:FortressEnv",
        vector_entry_point="fortress_env.vector:FortressVectorEnv",
        kwargs={"game": _game.name},
        max_episode_steps=STEP_LIMIT,
        # The environment enforces the order itself and passes the checkers, so it can skip two wrappers.
        order_enforce=False,
        disable_env_checker=True,
    )
