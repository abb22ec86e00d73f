"""Threads that play, label and encode ahead of the learner. The kernels and torch both release the GIL."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, Self

import torch

from fortress_env.cancellation import cancelled_by


class Workers:
    """With a count of 0, the learner's own thread does each job when its result is wanted."""

    def __init__(self, count: int, device: torch.device) -> None:
        self.count, self._stop = count, threading.Event()
        # Room for `in_turn` and `each` at once. No thread starts before its first job.
        self._pool = ThreadPoolExecutor(max(2 * count, 1), initializer=_take_own_stream, initargs=(device,))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._stop.set()
        self._pool.shutdown(cancel_futures=True)

    def in_turn[Result](self, sources: Iterable[Iterator[Result]]) -> Iterator[Result]:
        """The items of endless sources. None goes on until the caller has finished with its last item."""
        if not self.count:
            yield from map(next, itertools.cycle(sources))
        idle, busy = deque(sources), dict[Future[Result], Iterator[Result]]()

        def fill() -> None:
            while idle and len(busy) < self.count:
                source = idle.popleft()
                busy[self._start(next, source)] = source

        while True:
            fill()
            done = wait(busy, return_when=FIRST_COMPLETED).done
            oldest = next(job for job in busy if job in done)
            source = busy.pop(oldest)
            fill()
            yield oldest.result()
            idle.append(source)

    def each[Item, Result](self, job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """As `map`."""
        started = deque[Future[Result]]()
        for item in items:
            if not self.count:
                yield job(item)
                continue
            started.append(self._start(job, item))
            if len(started) > self.count:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()

    def _start[Result](self, job: Callable[[Any], Result], item: Any) -> Future[Result]:
        def run() -> Result:
            with cancelled_by(self._stop):
                return job(item)

        return self._pool.submit(run)


def _take_own_stream(device: torch.device) -> None:
    """Or each copy to and from the GPU would wait for all the other threads' work there."""
    if device.type == "cuda":
        torch.cuda.set_stream(torch.cuda.Stream(device))
