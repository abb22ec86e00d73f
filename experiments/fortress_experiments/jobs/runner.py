"""Runs per-deal work over a list, in order, in pieces of a few seconds at most."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from fortress_env.checks import check_count
from fortress_env.errors import FortressError
from fortress_experiments.jobs.deal_list import Chunk, DealList
from fortress_experiments.jobs.executors import Executor
from fortress_experiments.jobs.progress import progress_bar
from fortress_experiments.jobs.results_file import Fields, Line, ResultsFile

Result = TypeVar("Result")
Tally = Counter[Any]

_FIRST_CHUNK = 4
# Chunks grow while they take less than the first, and shrink past the last, so that Ctrl-C loses little.
# Small ones grow up to the second: a network takes nearly as long for a few episodes as for a full batch.
_CHUNK_SECONDS = (0.4, 4.0, 10.0)
_FULL_BATCH = 512
_LABELS_AT_ONCE = 1024
_CHUNKS_AHEAD = 6  # for each worker, so that one hard deal does not leave the others idle


class Piece(NamedTuple):
    tally: Tally
    text: bytes  # the lines for the results file


class Task(Protocol):
    """Picklable work whose results do not depend on how the deals are split up."""

    @property
    def largest_chunk(self) -> int: ...

    @property
    def fields(self) -> Fields:
        """What a line holds after its label."""
        ...

    def __call__(self, chunk: Chunk) -> Piece: ...

    def labels(self, deal: Line) -> list[Line]:
        """The opening keys of each line that a deal gets, given the keys that name the deal."""
        ...

    def tally(self, lines: list[Line]) -> Tally:
        """The totals of one deal's lines."""
        ...


def in_order(
    work: Callable[[Chunk], Result],
    deals: DealList,
    executor: Executor,
    largest_chunk: int,
    first: int = 0,
    batch_size: int | None = None,
) -> Iterator[tuple[Chunk, Result]]:
    """Each chunk from deal `first` on, with its result. Only a few are in memory at a time."""
    size = batch_size or _FIRST_CHUNK
    waiting: deque[tuple[Chunk, Callable[[], tuple[Result, float]]]] = deque()
    while waiting or first < len(deals):
        while first < len(deals) and len(waiting) <= _CHUNKS_AHEAD * (executor.workers - 1):
            # Chunks shrink towards the end, so that the workers finish together.
            share = len(deals) if executor.workers == 1 else (len(deals) - first) // (2 * executor.workers)
            chunk = deals.chunk(first, first + (batch_size or min(size, max(share, _FIRST_CHUNK))))
            waiting.append((chunk, executor.submit(_timed, work, chunk)))
            first += len(chunk)
        chunk, wait = waiting.popleft()
        result, seconds = wait()
        if seconds < _CHUNK_SECONDS[0]:
            size = min(max(size, len(chunk) * (8 if seconds < _CHUNK_SECONDS[0] / 8 else 2)), largest_chunk)
        elif seconds < _CHUNK_SECONDS[1] and len(chunk) < _FULL_BATCH:
            size = min(max(size, 2 * len(chunk)), largest_chunk)
        elif seconds > _CHUNK_SECONDS[2]:
            size = max(size // 2, _FIRST_CHUNK)
        yield chunk, result


def _timed(work: Callable[[Chunk], Result], chunk: Chunk) -> tuple[Result, float]:
    began = time.perf_counter()
    return work(chunk), time.perf_counter() - began


def _finished_deals(file: ResultsFile, task: Task, deals: DealList) -> Iterator[list[Line]]:
    chunks = (deals.chunk(first, first + _LABELS_AT_ONCE) for first in range(0, len(deals), _LABELS_AT_ONCE))
    named = (chunk.label(row) for chunk in chunks for row in range(len(chunk)))
    labels = (label for deal in named for label in task.labels(deal))
    return file.finished_deals(labels, len(task.labels({})), task.fields)


def run_job(
    task: Task,
    deals: DealList,
    executor: Executor,
    *,
    out: Path | None = None,
    resume: bool = False,
    batch_size: int | None = None,
    progress: str | None = None,
) -> Tally:
    """Do the task for every deal, write its lines to `out` as they come, and return the totals."""
    total: Tally = Counter()
    with closing(executor):
        if resume and out is None:
            raise FortressError("--resume needs the --out file to go on with")
        if batch_size is not None:
            check_count("batch_size", batch_size, 2**20)
        with ResultsFile(out, resume) if out else nullcontext() as file:
            done = 0
            for lines in _finished_deals(file, task, deals) if file and resume else ():
                total.update(task.tally(lines))
                done += 1
            with progress_bar(progress, len(deals), done) as advance:
                for chunk, piece in in_order(task, deals, executor, task.largest_chunk, done, batch_size):
                    if file:
                        file.append(piece.text)
                    total.update(piece.tally)
                    advance(len(chunk))
    return total
