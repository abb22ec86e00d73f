"""The one way to write a file: whole or not at all, and never at the cost of an older one."""

import errno
import itertools
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fortress_env.errors import FortressError


def check_writable(path: Path) -> None:
    """What would keep a file from being written should fail before the work, not after."""
    if path.exists() and not path.is_file():
        raise FortressError(f"cannot write {path}: it is not a plain file")
    with _scratch_beside(path):
        pass


@contextmanager
def replacing(path: Path, keep_older: bool = True) -> Iterator[Path]:
    """Yields a scratch path, which becomes `path` if the block finishes. An earlier file is kept as .bak."""
    with _scratch_beside(path) as scratch:
        yield scratch
        with scratch.open("rb+") as finished:
            os.fsync(finished.fileno())
        real = scratch.parent.parent / scratch.name
        if keep_older and real.exists() and real.stat().st_size:
            set_aside(path)
        scratch.replace(real)


def write_file(path: Path, content: bytes, keep_older: bool = True) -> None:
    with replacing(path, keep_older) as scratch:
        scratch.write_bytes(content)


def set_aside(path: Path) -> None:
    real = path.resolve()
    names = (real.with_name(f"{real.name}.{count}.bak") for count in itertools.count(1))
    backup = real.rename(next(name for name in names if not name.exists()))
    print(f"fortress: the earlier {path} is now {backup.name}", file=sys.stderr)


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    """A name on the same file system. A folder, unlike a temporary file, leaves the usual permissions."""
    real = Path(os.path.realpath(path))
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fortress-", dir=real.parent) as folder:
            yield Path(folder) / real.name
    except OSError as error:
        reason = os.strerror(errno.ENOTDIR) if isinstance(error, FileExistsError) else error.strerror
        raise FortressError(f"cannot write {path}: {reason or error}") from error
