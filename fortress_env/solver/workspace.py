"""Runs the compiled search in short pieces, within a budget of positions, memory and time."""

import math
import threading
import time
from dataclasses import dataclass
from numbers import Real

import numpy as np

from fortress_env.cancellation import raise_if_cancelled
from fortress_env.cards import CARD_COUNT
from fortress_env.checks import check_count
from fortress_env.engine.jit import fixed_types
from fortress_env.engine.rulebook import rulebook
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.solver.lines import read_line
from fortress_env.solver.search import FINISHED, LINE_READY, run_batch
from fortress_env.solver.structures import ENTRY, JOB, NODE, RESULT, SEARCH, UNKNOWN

NO_LINES = CARD_COUNT + 1
_LEAST_MEGABYTES = 16
_TABLE_SHARE = 0.75  # of the memory cap; the rest is left for the interpreter and the results
_ENTRIES_PER_NODE = 3
_MOVES_A_SLICE = 20_000  # moves between two looks at the clock: a few milliseconds
_LONGEST_LINE = 1 << 16
_run_batch = fixed_types(run_batch)


@dataclass(frozen=True)
class Budget:
    """When to answer "unknown". Without `seconds`, verdicts are the same on every machine."""

    positions: int = 10_000_000
    megabytes: int = 1024
    seconds: float | None = None

    def __post_init__(self) -> None:
        check_count("the number of positions", self.positions, 2**62)
        if check_count("the memory cap in megabytes", self.megabytes, 128 * 1024) < _LEAST_MEGABYTES:
            raise FortressError(f"the memory cap is at least {_LEAST_MEGABYTES} megabytes")
        if self.seconds is not None and not (isinstance(self.seconds, Real) and self.seconds > 0):
            raise FortressError(f"seconds is a number above 0, not {self.seconds!r:.60}")


class _Workspace:
    """One thread's tables. The system lends their pages only as searches reach them."""

    def __init__(self, megabytes: int) -> None:
        room = int(megabytes * 2**20 * _TABLE_SHARE)
        seen_size = 2 ** int(math.log2(room / 64))
        capacity = (room - 8 * seen_size) // (NODE.itemsize + _ENTRIES_PER_NODE * ENTRY.itemsize)
        capacity = min(capacity, seen_size * 3 // 4)
        self.megabytes = megabytes
        self.seen = np.empty(seen_size, np.int64)
        self.entries = np.empty(capacity * _ENTRIES_PER_NODE, ENTRY)
        raw = np.empty((capacity + 1) * NODE.itemsize, np.uint8)
        self.nodes = raw[-raw.ctypes.data % NODE.itemsize :][: capacity * NODE.itemsize].view(NODE)
        self.search = np.zeros(1, SEARCH)
        self.line = np.empty(_LONGEST_LINE, np.uint8)
        self.game: Game | None = None


_local = threading.local()


def _workspace(game: Game, megabytes: int) -> _Workspace:
    space = getattr(_local, "space", None)
    if space is None or space.megabytes != megabytes:
        try:
            space = _local.space = _Workspace(megabytes)
        except MemoryError:
            raise FortressError(
                f"cannot reserve {megabytes} MB for the solver: lower its memory cap"
            ) from None
    if space.game is not game:
        space.search["rules"], space.game = rulebook(game), game
    return space


def search_all(
    compacts: np.ndarray, game: Game, stages: np.ndarray, budget: Budget, lines_from_cards: int = NO_LINES
) -> tuple[np.ndarray, dict[int, list[int]]]:
    """Search checked positions. Returns a `RESULT` each, and the lines that put up enough cards."""
    space, compacts = _workspace(game, budget.megabytes), np.ascontiguousarray(compacts, np.int8)
    results = np.zeros(len(compacts), RESULT)
    results["verdict"], results["cards"] = UNKNOWN, -1
    job = np.zeros(1, JOB)
    job["budget"], job["lines_from_cards"] = budget.positions, lines_from_cards
    lines: dict[int, list[int]] = {}
    tables = (space.search, stages, space.nodes, space.entries, space.seen)
    timed_row, row_began = -1, 0.0
    while True:
        piece_began = time.perf_counter()
        reason, row = _run_batch(job, *tables, compacts, results, _MOVES_A_SLICE)
        if reason == FINISHED:
            return results, lines
        raise_if_cancelled()
        if reason == LINE_READY:
            length = read_line(space.search, space.nodes, compacts[row], space.line)
            if length >= 0:
                lines[row] = space.line[:length].tolist()
        elif budget.seconds is not None:
            if row != timed_row:
                timed_row, row_began = row, piece_began
            job["out_of_time"] = time.perf_counter() - row_began >= budget.seconds
