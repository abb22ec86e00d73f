"""Where the chunks of a job run."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Protocol

from fortress_env.cancellation import cancelled_by
from fortress_env.checks import check_count
from fortress_env.errors import FortressError, import_extra

MOST_JOBS = 512


class Executor(Protocol):
    workers: int  # how many calls can run at once; on a cluster it changes as machines come and go

    def submit[Result](self, function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        """Start the call. The callable that comes back waits for its result."""
        ...

    def close(self) -> None:
        """Abandon whatever is unfinished, without waiting for it."""
        ...


class Inline:
    """The calling thread, where a debugger and Ctrl-C work as usual."""

    workers = 1

    def submit[Result](self, function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        return partial(function, *arguments)

    def close(self) -> None:
        pass


class Threads:
    """Kernels release the GIL, so threads scale without the cost of processes."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._pool = ThreadPoolExecutor(workers)
        self._closed = threading.Event()

    def submit[Result](self, function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        def call() -> Result:
            with cancelled_by(self._closed):
                return function(*arguments)

        return self._pool.submit(call).result

    def close(self) -> None:
        self._closed.set()
        self._pool.shutdown(wait=False, cancel_futures=True)


def make_executor(jobs: int = 1, scheduler: str | None = None) -> Executor:
    """Threads on this machine, or the workers of the Dask scheduler at that address. Close it after use."""
    jobs = check_count("jobs", jobs, MOST_JOBS)
    if scheduler is None:
        return Inline() if jobs == 1 else Threads(jobs)
    if jobs > 1:
        raise FortressError(
            "give --jobs or --scheduler, not both: a cluster's workers have their own threads"
        )
    return import_extra("fortress_experiments.jobs.cluster", "cluster").Cluster(scheduler)
