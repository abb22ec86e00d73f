"""Solves boards for a person: a verdict for each, and for a single one the moves in words."""

import os
import sys
from collections.abc import Iterable
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fortress_env.boards import read_board
from fortress_env.deals import Deal, deal
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.moves import replay
from fortress_env.notation import describe_action
from fortress_env.position import Position
from fortress_env.terminal import printable
from fortress_experiments.jobs.executors import Executor
from fortress_experiments.jobs.results_file import Line, ResultsFile, encode_lines
from fortress_experiments.solving.verdicts import SolvingTally, SolvingTask


class Board(NamedTuple):
    name: str
    position: Position
    label: Line


def dealt_board(number: Deal, game: Game) -> Board:
    return Board(f"deal {number}", deal(number, game), {"deal": number})


def read_boards(paths: Iterable[Path], game: Game) -> tuple[list[Board], bool]:
    """Each file once, and whether all could be read. A bad one is reported and passed over."""
    distinct: dict[str, Path] = {}
    for path in paths:
        distinct.setdefault(os.path.realpath(path), path)
    boards = []
    for path in distinct.values():
        try:
            position = read_board(sys.stdin.buffer if str(path) == "-" else path, game)
        except (FortressError, OSError) as error:
            print(printable(f"fortress: {path}: {getattr(error, 'strerror', error)}"), file=sys.stderr)
        else:
            boards.append(
                Board(str(path), position, {"deal": None, "file": str(path), "board": str(position)})
            )
    return boards, len(boards) == len(distinct)


def solve_boards(
    task: SolvingTask, boards: list[Board], executor: Executor, out: Path | None, with_moves: bool
) -> SolvingTally:
    task = replace(task, writes_lines=task.writes_lines or with_moves)
    total = task.tally([])
    with closing(executor), ResultsFile(out) if out and boards else nullcontext() as file:
        waits = [executor.submit(task.solve_one, board.position, board.label) for board in boards]
        for board, wait in zip(boards, waits, strict=True):
            line = wait()
            if file:
                file.append(encode_lines([line], task.budget))
            total.add(task.tally([[line]]))
            _print_answer(board, line["verdict"], line["actions"] if with_moves else [])
    return total


def _print_answer(board: Board, verdict: str, actions: list[int]) -> None:
    print(f"{printable(board.name)}: {verdict}" + (f" in {len(actions)} moves" if actions else ""))
    for number, (before, action) in enumerate(zip(replay(board.position, actions), actions, strict=False), 1):
        print(f"{number:4}. {describe_action(before, action)}")
