"""Standard output and error that can take any text. Light, since `fortress --help` loads it."""

import codecs
import io
import re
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


@contextmanager
def safe_streams(arguments: list[str]) -> Iterator[None]:
    """For a command: what the encoding lacks is replaced, and no escape code in `arguments` is echoed."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=PLAIN_LETTERS)
    with ExitStack() as stack:
        if any(map(_CONTROL.search, arguments)):  # libraries quote arguments too, so nothing is let through
            stack.enter_context(redirect_stdout(_TextOnly(sys.stdout)))
            stack.enter_context(redirect_stderr(_TextOnly(sys.stderr)))
        yield
