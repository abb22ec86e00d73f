"""Freecell Solver, through the library that its own programs call.

Its range solver deals only FreeCell's layout, and starting `fc-solve` takes longer than most deals do.
"""

import ctypes
import ctypes.util
import functools
import time
from collections.abc import Generator, Iterable
from ctypes import byref, c_char_p, c_int, c_ssize_t, c_void_p

from fortress_env.errors import FortressError
from fortress_env.solver import Verdict

_SOLVED, _NOT_SOLVEABLE, _SUSPENDED = 0, 1, 5  # from its fcs_enums.h
_VERDICTS = {_SOLVED: Verdict.WINNABLE, _NOT_SOLVEABLE: Verdict.UNWINNABLE, _SUSPENDED: Verdict.UNKNOWN}
_POSITIONS_A_SLICE = 20_000  # between two looks at the clock


@functools.cache
def library() -> ctypes.CDLL | None:
    """None unless it is installed."""
    name = ctypes.util.find_library("freecell-solver")
    return ctypes.CDLL(name) if name else None


def decide(options: str, boards: Iterable[str], seconds: float) -> Generator[Verdict]:
    """What `fc-solve OPTIONS` says of each board, given that long for each."""
    if (calls := library()) is None:
        raise FortressError("Freecell Solver is not installed")
    calls.freecell_solver_user_alloc.restype = c_void_p
    solver = c_void_p(calls.freecell_solver_user_alloc())
    try:
        _configure(calls, solver, options)
        yield from (_decide_one(calls, solver, board, seconds) for board in boards)
    finally:
        calls.freecell_solver_user_free(solver)


def _configure(calls: ctypes.CDLL, solver: c_void_p, options: str) -> None:
    words = options.encode().split()
    arguments, no_extras = (c_char_p * len(words))(*words), (c_char_p * 1)(None)
    if calls.freecell_solver_user_cmd_line_parse_args(
        solver, len(words), arguments, 0, no_extras, None, None, byref(c_char_p()), byref(c_int())
    ):
        raise FortressError(f"this Freecell Solver does not take {options}")


def _decide_one(calls: ctypes.CDLL, solver: c_void_p, board: str, seconds: float) -> Verdict:
    deadline, limit = time.perf_counter() + seconds, _POSITIONS_A_SLICE
    calls.freecell_solver_user_limit_iterations_long(solver, c_ssize_t(limit))
    status = calls.freecell_solver_user_solve_board(solver, f"{board}\n".encode())
    while status == _SUSPENDED and time.perf_counter() < deadline:
        limit += _POSITIONS_A_SLICE
        calls.freecell_solver_user_limit_iterations_long(solver, c_ssize_t(limit))
        status = calls.freecell_solver_user_resume_solution(solver)
    calls.freecell_solver_user_recycle(solver)
    if status not in _VERDICTS:
        raise FortressError(f"Freecell Solver cannot read a board (status {status})")
    return _VERDICTS[status]
