"""How a command ends on a signal."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

SIGNALLED = 128  # plus the signal's number, is the exit status that shells give
_FINALIZER_SECONDS = 0.05


class _Signalled(BaseException):
    """Like KeyboardInterrupt, it passes every `except Exception`."""


@contextmanager
def unwinding_on(number: signal.Signals) -> Iterator[None]:
    """Lets the block clean up after itself, where the signal would have ended the process on the spot."""

    def stop(*_: object) -> NoReturn:
        raise _Signalled

    def send_again(lost: Any) -> None:
        """Python drops an exception that is raised in a finalizer, and h5py runs many of those."""
        if isinstance(lost.exc_value, _Signalled):
            threading.Timer(_FINALIZER_SECONDS, os.kill, (os.getpid(), number)).start()
        else:
            usual_hook(lost)

    usual, usual_hook = signal.signal(number, stop), sys.unraisablehook
    sys.unraisablehook = send_again
    try:
        yield
    except _Signalled:
        leave_at_once(f"stopped by {number.name}", number)
    finally:
        signal.signal(number, usual)
        sys.unraisablehook = usual_hook


def leave_at_once(reason: str, number: signal.Signals) -> NoReturn:
    """Files are closed by now; a normal exit would wait for threads that are deep in other people's code."""
    with suppress(OSError):
        print(f"fortress: {reason}", file=sys.stderr, flush=True)
        sys.stdout.flush()
    os._exit(SIGNALLED + number)
