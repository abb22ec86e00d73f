"""Ctrl-C and SIGTERM as exceptions that never land inside an update of the weights or a save."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, Self


class Interrupts:
    """The program's own handlers still decide what is raised. A signal that it ignores stays ignored."""

    def __init__(self) -> None:
        self.received: BaseException | None = None
        self._handlers: dict[int, Any] = {}
        self._holding = False

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # no other thread gets signals
            for number in (signal.SIGINT, signal.SIGTERM):
                if (handler := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                    self._handlers[number] = handler
                    signal.signal(number, self._receive)
        return self

    def __exit__(self, *details: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _receive(self, number: int, frame: FrameType | None) -> None:
        try:
            if self._handlers[number] == signal.SIG_DFL:
                raise SystemExit(128 + number)
            self._handlers[number](number, frame)
        except BaseException as stop:
            self.received = stop
            if not self._holding:
                raise

    def raise_if_received(self) -> None:
        """Also revives an interrupt that was swallowed, as one is inside `__del__` or a callback from C."""
        if self.received is not None:
            raise self.received

    @contextmanager
    def held(self) -> Iterator[None]:
        self._holding = True
        try:
            yield
        finally:
            self._holding = False
        self.raise_if_received()
