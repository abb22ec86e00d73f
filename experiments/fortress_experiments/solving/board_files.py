"""Solves boards for a person: a verdict for each, and for a single one the moves in words."""

import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

from fortress_env.boards import read_board
from fortress_env.deals import deal
from fortress_env.errors import FortressError
from fortress_env.moves import replay
from fortress_env.notation import describe_action
from fortress_env.position import Position
from fortress_experiments.jobs.deal_list import Chunk
from fortress_experiments.jobs.executors import Executor
from fortress_experiments.jobs.results_file import Line, ResultsFile, encode_lines
from fortress_experiments.jobs.runner import Tally
from fortress_experiments.solving.verdicts import SolvingTask


def solve_files(
    task: SolvingTask, paths: list[Path], executor: Executor, out: Path | None
) -> tuple[Tally, bool]:
    """Returns the totals, and whether every file could be read. A bad one is reported and passed over."""
    task = replace(task, writes_lines=task.writes_lines or len(paths) == 1)
    waiting = []
    with closing(executor):
        if out and any(path.resolve() == out.resolve() for path in paths):
            raise FortressError(f"--out {out} is one of the boards")
        for path in paths:
            try:
                position = read_board(sys.stdin.buffer if str(path) == "-" else path, task.game)
            except (FortressError, OSError) as error:
                print(f"fortress: {path}: {getattr(error, 'strerror', error)}", file=sys.stderr)
                continue
            label = {"deal": None, "file": str(path), "board": str(position)}
            waiting.append(
                (str(path), position, executor.submit(task.solve, position.observation[None], [label]))
            )
        solved = ((name, position, wait()[0]) for name, position, wait in waiting)
        return _report(task, solved, out, len(paths) == 1), len(waiting) == len(paths)


def solve_one_deal(task: SolvingTask, chunk: Chunk, executor: Executor, out: Path | None) -> Tally:
    position = deal(chunk.deals[0], task.game)
    solve = replace(task, writes_lines=True).solve
    with closing(executor):
        (line,) = executor.submit(solve, position.observation[None], [chunk.label(0)])()
    return _report(task, [(f"deal {chunk.deals[0]}", position, line)], out, True)


def _report(
    task: SolvingTask, solved: Iterable[tuple[str, Position, Line]], out: Path | None, with_moves: bool
) -> Tally:
    tally: Tally = Counter()
    with ResultsFile(out) if out else nullcontext() as file:
        for name, position, line in solved:
            if file:
                file.append(encode_lines([line]))
            tally.update(task.tally([line]))
            actions = line["actions"] if with_moves else []
            print(f"{name}: {line['verdict']}" + (f" in {len(actions)} moves" if actions else ""))
            for number, (before, action) in enumerate(
                zip(replay(position, actions), actions, strict=False), 1
            ):
                print(f"{number:4}. {describe_action(before, action)}")
    return tally
