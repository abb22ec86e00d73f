"""How a command ends on a signal."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

SIGNALLED = 128  # plus the signal's number, is the exit status that shells give


class _Signalled(BaseException):
    """Like KeyboardInterrupt, it passes every `except Exception`."""


@contextmanager
def unwinding_on(number: signal.Signals) -> Iterator[None]:
    """Lets the block clean up after itself, where the signal would have ended the process on the spot."""

    def stop(*_: object) -> NoReturn:
        raise _Signalled

    usual = signal.signal(number, stop)
    try:
        yield
    except _Signalled:
        leave_at_once(f"stopped by {number.name}", number)
    finally:
        signal.signal(number, usual)


def leave_at_once(reason: str, number: signal.Signals) -> NoReturn:
    """Files are closed by now; a normal exit would wait for threads that are deep in other people's code."""
    with suppress(OSError):
        print(f"fortress: {reason}", file=sys.stderr, flush=True)
        sys.stdout.flush()
    os._exit(SIGNALLED + number)
