"""The time that a run has spent on training."""

import time

import numpy as np
from numba.core import event


class TrainingClock(event.Listener):
    """Stands still until `start`. As a listener, it also stops while Numba compiles or loads a kernel."""

    EVENT = "numba:compiler_lock"

    def __init__(self, seconds: float, cpu_seconds: float) -> None:
        self._counted = np.array([seconds, cpu_seconds])
        self._since: np.ndarray | None = None  # None while it stands still
        self._started, self._compilations = False, 0

    def start(self) -> None:
        self._started = True
        self._settle()

    def on_start(self, started: event.Event) -> None:
        self._compilations += 1
        self._settle()

    def on_end(self, ended: event.Event) -> None:
        self._compilations = max(self._compilations - 1, 0)  # another thread's may be older than the clock
        self._settle()

    @property
    def seconds(self) -> float:
        return float(self._settle()[0])

    @property
    def cpu_seconds(self) -> float:
        return float(self._settle()[1])

    def _settle(self) -> np.ndarray:
        now, since = np.array([time.monotonic(), time.process_time()]), self._since
        self._since = now if self._started and not self._compilations else None
        if since is not None:
            self._counted += now - since
        return self._counted
