"""Standard output and error that can take any text. Light, since `fortress --help` loads it."""

import codecs
import io
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any

PLAIN_LETTERS = "fortress.plain-letters"  # an `errors` argument for encoding
_STAND_INS = {"♣": "C", "♦": "D", "♥": "H", "♠": "S", "·": "-", "±": "+/-"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # all but tabs and line ends


def _plain_letters(error: Any) -> tuple[str, int]:
    return "".join(_STAND_INS.get(letter, "?") for letter in error.object[error.start : error.end]), error.end


codecs.register_error(PLAIN_LETTERS, _plain_letters)


def without_controls(text: str) -> str:
    return _CONTROL.sub("?", text)


class _TextOnly(io.TextIOBase):
    """Passes on no escape code. It is not a terminal, so our own colours and redrawing stay off."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._stream.encoding

    def write(self, text: str) -> int:
        return self._stream.write(without_controls(text))

    def flush(self) -> None:
        self._stream.flush()


class _Pipe(io.FileIO):
    """A reader that leaves early, as `head` does, must not cost a command its unwritten files."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def _outlasting_its_reader(stream: io.TextIOWrapper) -> io.TextIOWrapper | None:
    """None unless it is a pipe."""
    try:
        if not stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode):
            return None
    except OSError:  # it is no file at all
        return None
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, PLAIN_LETTERS, line_buffering=True)


@contextmanager
def safe_streams(arguments: list[str]) -> Iterator[None]:
    """For a command: what the encoding lacks is replaced, and no escape code in `arguments` is echoed."""
    with ExitStack() as stack:
        for stream, redirect in ((sys.stdout, redirect_stdout), (sys.stderr, redirect_stderr)):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors=PLAIN_LETTERS)
                if pipe := _outlasting_its_reader(stream):
                    stack.callback(pipe.flush)
                    stack.enter_context(redirect(pipe))
        if any(map(_CONTROL.search, arguments)):  # libraries quote arguments too, so nothing is let through
            stack.enter_context(redirect_stdout(_TextOnly(sys.stdout)))
            stack.enter_context(redirect_stderr(_TextOnly(sys.stderr)))
        yield
