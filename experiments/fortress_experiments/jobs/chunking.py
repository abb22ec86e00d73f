"""Calls a function over a list of deals, in order, in chunks of a few seconds at most."""

import time
from collections import deque
from collections.abc import Callable, Iterator

from fortress_env.deal_list import Chunk, DealList
from fortress_experiments.jobs.executors import Executor

_FIRST_CHUNK = 4
# Chunks grow while they take less than the first, and shrink past the last, so that Ctrl-C loses little.
# Small ones grow up to the second: a network takes nearly as long for a few episodes as for a full batch.
_CHUNK_SECONDS = (0.4, 4.0, 10.0)
_FULL_BATCH = 1024
_CHUNKS_AHEAD = 6  # for each worker, so that one hard deal does not leave the others idle


def in_order[Result](
    function: Callable[[Chunk], Result],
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
            waiting.append((chunk, executor.submit(_timed, function, chunk)))
            first += len(chunk)
        chunk, wait = waiting.popleft()
        result, seconds = wait()
        if seconds < _CHUNK_SECONDS[0]:
            size = min(max(size, len(chunk) * (8 if seconds < _CHUNK_SECONDS[0] / 8 else 2)), largest_chunk)
        elif seconds < _CHUNK_SECONDS[1] and len(chunk) < _FULL_BATCH:
            size = min(max(size, len(chunk) * (4 if seconds < _CHUNK_SECONDS[1] / 2 else 2)), largest_chunk)
        elif seconds > _CHUNK_SECONDS[2]:
            size = max(size // 2, _FIRST_CHUNK)
        yield chunk, result


def _timed[Result](function: Callable[[Chunk], Result], chunk: Chunk) -> tuple[Result, float]:
    began = time.perf_counter()
    return function(chunk), time.perf_counter() - began
