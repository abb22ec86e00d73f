"""The `--out` files: one JSON object a line, only ever whole lines, and never at the cost of older ones."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self

from fortress_env.errors import FortressError
from fortress_env.files import set_aside

FORMAT = 1
Line = dict[str, Any]
Fields = Mapping[str, Any]  # a result's keys in order, each with its type or a tuple of its values

_LONGEST_LINE = 1 << 20
_STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
_encode = json.JSONEncoder(check_circular=False).encode


def encode_lines(lines: Iterable[Line]) -> bytes:
    return "".join(_encode(line | {"format": FORMAT}) + "\n" for line in lines).encode()


def read_lines(path: Path) -> Iterator[Line]:
    """Each object of a results file, skipping blank lines."""
    with path.open("rb") as file:
        for place, raw in _raw_lines(path, file):
            yield _decode(place, raw)


def _raw_lines(path: Path, file: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    """Each line that is not blank, after its place as an error message would give it."""
    for number, raw in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
        if raw.strip():
            yield f"{path}, line {number}", raw


def _decode(place: str, raw: bytes) -> Line:
    try:
        line = json.loads(raw)
    except (ValueError, RecursionError):
        line = None
    if not isinstance(line, dict):
        raise FortressError(f"{place}: not a line of results from fortress")
    if line.get("format", FORMAT) != FORMAT:
        raise FortressError(f"{place} is in format {line['format']!r:.20}; this release reads {FORMAT}")
    return line


def _is_cut_off(raw: bytes, label: Line, fields: Fields) -> bool:
    """Whether this is the unfinished start of the very line that comes next, and so safe to drop."""
    if raw.endswith(b"\n") or len(raw) == _LONGEST_LINE:
        return False
    opening = _encode(label | {next(iter(fields)): None}).removesuffix("null}").encode()
    return opening.startswith(raw.rstrip(b"\0")[: len(opening)])  # a power cut can leave zeros


def _difference(line: Line, label: Line, fields: Fields) -> str | None:
    """Why this job cannot have written the line, if it cannot."""
    for key in (*label, *fields):
        if key not in line:
            return f"it has no {key!r}"
        if key in label and line[key] != label[key]:
            return f"its {key} is {line[key]!r:.40}, not {label[key]!r}"
    for key, kind in fields.items():
        if not (line[key] in kind if isinstance(kind, tuple) else isinstance(line[key], kind)):
            return f"its {key} is {line[key]!r:.40}"
    return next((f"it also has {key!r:.40}" for key in line if key not in {*label, *fields, "format"}), None)


class ResultsFile:
    """Opened at once, so that a bad path fails before the work. Nothing changes until there is a result."""

    def __init__(self, path: Path, resume: bool = False) -> None:
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        self._is_stream = path.parent in _STREAM_FOLDERS or (path.exists() and not path.is_file())
        if resume and self._is_stream:
            raise FortressError(f"--resume needs an ordinary file, which {path} is not")
        self._file = self._open()
        self._holds_older_results = not resume and not self._is_stream and self._size() > 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def finished_deals(self, labels: Iterator[Line], per_deal: int, fields: Fields) -> Iterator[list[Line]]:
        """The lines of each deal already in the file. What follows the last whole deal is then cut off.

        `labels` has the opening keys of every line of the job, in order.
        """
        whole, lines = 0, []
        with self.path.open("rb") as file:
            for place, raw in _raw_lines(self.path, file):
                label = next(labels, None)
                if label and _is_cut_off(raw, label, fields):
                    break
                line = _decode(place, raw)
                if reason := _difference(line, label, fields) if label else "the job ends before it":
                    raise FortressError(
                        f"{place} is not from this job: {reason}. Resume with the command that began the file"
                    )
                lines.append(line)
                if len(lines) == per_deal:
                    yield lines
                    whole, lines = file.tell(), []
        self._file.truncate(whole)

    def append(self, text: bytes) -> None:
        if self._holds_older_results:
            self._set_older_results_aside()
        size, written = self._size(), 0
        try:
            while written < len(text):
                written += self._file.write(text[written:])
        except OSError as error:
            problem = f"cannot write {self.path}: {error.strerror}"
            if self._is_stream:
                raise FortressError(problem) from error
            with suppress(OSError):  # if even this fails, --resume drops the half line
                self._file.truncate(size + text.rfind(b"\n", 0, written) + 1)
            raise FortressError(
                f"{problem}. Its lines so far are kept; --resume goes on from them"
            ) from error

    def _size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def _open(self) -> IO[bytes]:
        file = self.path.open("ab", buffering=0)
        if not self._is_stream and not _lock(file):
            file.close()
            raise FortressError(f"another job is still writing {self.path}")
        return file

    def _set_older_results_aside(self) -> None:
        self._file.close()
        set_aside(self.path)
        self._file, self._holds_older_results = self._open(), False


def _lock(file: IO[bytes]) -> bool:
    """False if another job holds the file: two writers would each add the same deals."""
    try:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except (ImportError, OSError):
        pass  # Windows and some network file systems have no such locks
    return True
