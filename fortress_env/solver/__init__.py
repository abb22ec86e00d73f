"""The exact solver."""

from fortress_env.solver.api import (
    MostCards,
    Solution,
    Solutions,
    Verdict,
    Verdicts,
    best_lines,
    check_often_winnable,
    grade_moves,
    most_cards,
    proven_winnable,
    solve,
    solve_many,
)
from fortress_env.solver.blunders import find_blunders
from fortress_env.solver.probing import Probes, probe
from fortress_env.solver.stages import tuned_weights
from fortress_env.solver.workspace import Budget

__all__ = [
    "Budget",
    "MostCards",
    "Probes",
    "Solution",
    "Solutions",
    "Verdict",
    "Verdicts",
    "best_lines",
    "check_often_winnable",
    "find_blunders",
    "grade_moves",
    "most_cards",
    "probe",
    "proven_winnable",
    "solve",
    "solve_many",
    "tuned_weights",
]
