"""Runs calls on a Dask cluster. Dask itself repeats those of a worker that dies."""

import asyncio
import logging
import pickle
import sys
import threading
import time
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from typing import Any

from distributed import Client, KilledWorker

from fortress_env.errors import FortressError
from fortress_experiments.jobs.serialization import Packer

CONNECT_SECONDS = 5.0
PATIENCE_SECONDS = 60.0  # with a cluster that has no worker, or a scheduler that has stopped answering
_SECONDS_BETWEEN_COUNTS = 1.0
_CLOSE_SECONDS = 0.4


def _is_news(record: logging.LogRecord) -> bool:
    """Closing a client that has lost its scheduler makes Dask log the cancelled retry, with a traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


logging.getLogger("distributed.client").addFilter(_is_news)
# A send that the scheduler's death cuts short is logged with a traceback, and we report that loss ourselves.
logging.getLogger("distributed.batched").addFilter(lambda record: "Comm Closed" not in str(record.msg))


def _connect(address: str) -> Client:
    """On a thread that can be left behind: Dask waits for ever on a port that accepts and never answers."""
    connecting: futures.Future[Client] = futures.Future()

    def connect() -> None:
        try:
            connecting.set_result(Client(address, timeout=CONNECT_SECONDS, set_as_default=False))
        except Exception as error:
            connecting.set_exception(error)

    threading.Thread(target=connect, daemon=True).start()
    return connecting.result(CONNECT_SECONDS)


class Cluster:
    def __init__(self, address: str) -> None:
        # Dask would take a missing address as the order to start a cluster of its own.
        if not isinstance(address, str) or not address.strip():
            raise FortressError(f"a scheduler is an address such as tcp://HOST:8786, not {address!r:.60}")
        self._address = address
        self._packer = Packer()
        self._unfinished: set[futures.Future[Any]] = set()
        self._idle_since: float | None = None
        self._counted_at = float("-inf")
        self.workers = 2  # never fewer, so that the next chunk is on its way while one runs
        try:
            self._client = _connect(address)
        except OSError as error:
            raise FortressError(
                f"no Dask scheduler answered at {address} within {CONNECT_SECONDS:g} s"
            ) from error
        except Exception as error:
            raise FortressError(
                f"cannot use the scheduler {address!r:.80} (an address is like tcp://HOST:8786): {error}"
            ) from error

    def submit[Result](self, function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        self._count_workers()
        packed = self._packer.pack(function, *arguments)

        # Fetching in the background leaves this thread free to watch the cluster, and to see Ctrl-C.
        # `get_executor` does that too, but logs a traceback if the scheduler dies during a fetch.
        async def fetch() -> Result:
            return await self._client.submit(pickle.loads, packed, pure=False)

        tornado_loop: Any = self._client.loop
        fetching = asyncio.run_coroutine_threadsafe(fetch(), tornado_loop.asyncio_loop)
        self._unfinished.add(fetching)
        return lambda: self._wait_for(fetching)

    def close(self) -> None:
        for fetching in self._unfinished:
            fetching.cancel()
        with suppress(OSError):  # the scheduler drops the calls of a client that vanishes, too
            self._client.close(timeout=_CLOSE_SECONDS)

    def _wait_for[Result](self, fetching: futures.Future[Result]) -> Result:
        while not futures.wait([fetching], _SECONDS_BETWEEN_COUNTS).done:
            self._count_workers()
        self._unfinished.remove(fetching)
        try:
            return fetching.result()
        except FortressError:
            raise
        except KilledWorker as error:
            raise FortressError(
                "the same deals killed several workers: see their logs, and their --memory-limit"
            ) from error
        except ImportError as error:
            raise FortressError(f"a worker lacks code that the job needs: {error}") from error
        except Exception as error:
            if isinstance(error, futures.CancelledError):
                raise self._lost() from error
            self._running_threads()  # a fetch can fail before the client knows that its scheduler is gone
            raise FortressError(f"a worker failed: {type(error).__name__}: {error}") from error

    def _count_workers(self) -> None:
        """Follow the cluster's size, and neither wait for an empty one in silence nor for ever."""
        if (now := time.monotonic()) - self._counted_at < _SECONDS_BETWEEN_COUNTS:
            return
        threads = self._running_threads()
        self._counted_at, self.workers = time.monotonic(), max(threads, 2)
        if threads:
            self._idle_since = None
        elif self._idle_since is None:
            self._idle_since = now
            print(
                f"fortress: waiting up to {PATIENCE_SECONDS:g} s for a worker to join {self._address}",
                file=sys.stderr,
            )
        elif now - self._idle_since > PATIENCE_SECONDS:
            raise FortressError(
                f"the cluster has no running worker: start one with dask worker {self._address}"
            )

    def _running_threads(self) -> int:
        client, scheduler = self._client, self._client.scheduler
        if client.status != "running" or scheduler is None:
            raise self._lost()
        try:
            # `scheduler_info` has no time limit, and hides a lost connection behind its last answer.
            # Its docstring names this call as the way to ask afresh.
            cluster = client.sync(scheduler.identity, n_workers=-1, callback_timeout=PATIENCE_SECONDS)
        except OSError as error:
            raise self._lost() from error
        # A worker that is short of memory pauses, and takes no work.
        return sum(each["nthreads"] for each in cluster["workers"].values() if each["status"] == "running")

    def _lost(self) -> FortressError:
        return FortressError(f"lost the Dask scheduler at {self._address}")
