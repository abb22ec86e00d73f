"""The `--out` files: one JSON object a line, only ever whole lines, and never at the cost of older ones."""

import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self

from fortress_env.errors import FortressError
from fortress_env.files import check_outputs, is_stream, set_aside, try_lock, writing_to
from fortress_env.solver import Budget

FORMAT = 1
Line = dict[str, Any]
Fields = Mapping[str, tuple[Any, ...]]  # a result's keys in order, each with its values or their types

_LONGEST_LINE = 1 << 20
_encode = json.JSONEncoder(check_circular=False).encode


def budget_record(budget: Budget) -> Line | None:
    """A budget as lines state it. They leave out the default one."""
    seconds = None if budget.seconds in (None, math.inf) else float(budget.seconds or 0)
    record = {"positions": int(budget.positions), "megabytes": int(budget.megabytes), "seconds": seconds}
    return None if record == vars(Budget()) else record


def encode_lines(lines: Iterable[Line], budget: Budget) -> bytes:
    ending = ({"budget": record} if (record := budget_record(budget)) else {}) | {"format": FORMAT}
    return "".join(_encode(line | ending) + "\n" for line in lines).encode()


def read_lines(path: Path) -> Iterator[Line]:
    """Each object of a results file, skipping blank lines."""
    for place, raw, _ in raw_lines(path):
        yield decode_line(place, raw)


def raw_lines(path: Path) -> Iterator[tuple[str, bytes, int]]:
    """Each line that is not blank: its place as an error would give it, its bytes, and where they end."""
    name, end = str(path), 0
    with path.open("rb") as file:
        for number, raw in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
            end += len(raw)
            if raw.strip():
                yield f"{name}, line {number}", raw, end


def decode_line(place: str, raw: bytes) -> Line:
    try:
        line = json.loads(raw)
    except ValueError, RecursionError:
        line = None
    if not isinstance(line, dict):
        raise FortressError(f"{place}: not a line of results from fortress")
    if line.get("format", FORMAT) != FORMAT:
        raise FortressError(f"{place} is in format {line['format']!r:.20}; this release reads {FORMAT}")
    return line


def is_cut_off(raw: bytes, label: Line, fields: Fields) -> bool:
    """Whether this is the unfinished start of the very line that comes next, and so safe to drop."""
    if raw.endswith(b"\n") or len(raw) == _LONGEST_LINE:
        return False
    opening = _encode(label | {next(iter(fields)): None}).removesuffix("null}").encode()
    return opening.startswith(raw.rstrip(b"\0")[: len(opening)])  # a power cut can leave zeros


class ResultsFile:
    """Opened at once, so that a bad path fails before the work. Nothing changes until there is a result."""

    def __init__(self, path: Path, resume: bool = False) -> None:
        check_outputs(path)
        self.path, self._is_stream = path, is_stream(path)
        if resume and self._is_stream:
            raise FortressError(f"--resume needs an ordinary file, which {path} is not")
        self._file = self._open()
        self._holds_older_results = not resume and not self._is_stream and self._size() > 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def cut_at(self, size: int) -> None:
        self._file.truncate(size)

    def append(self, text: bytes) -> None:
        if self._holds_older_results:
            self._file.close()
            set_aside(self.path)
            self._file, self._holds_older_results = self._open(), False
        size, written = self._size(), 0
        try:
            while written < len(text):
                written += self._file.write(text[written:])
        except OSError as error:
            problem = f"cannot write {self.path}: {error.strerror}"
            if self._is_stream:
                raise FortressError(problem) from error
            with suppress(OSError):  # if even this fails, --resume drops the half line
                self.cut_at(size + text.rfind(b"\n", 0, written) + 1)
            raise FortressError(
                f"{problem}. Its lines so far are kept; --resume goes on from them"
            ) from error

    def _size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def _open(self) -> IO[bytes]:
        with writing_to(self.path):
            file = self.path.open("ab", buffering=0)
        if not self._is_stream and try_lock(file) is False:  # two writers would each add the same deals
            file.close()
            raise FortressError(f"another job is still writing {self.path}")
        return file
