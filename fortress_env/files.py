"""The one way to write a file: whole or not at all, and never at the cost of an older one."""

import errno
import itertools
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from fortress_env.errors import FortressError
from fortress_env.terminal import printable

_STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
_SCRATCH_PREFIX = ".fortress-"


def check_outputs(*outputs: Path | None, inputs: Iterable[Path] = ()) -> None:
    """Before the work: each output can be written, and is no other output or input under any spelling."""
    named = [path for path in outputs if path is not None]
    for path, other in itertools.permutations(named, 2):
        if _is_same(path, other) or _real(other) in _real(path).parents:
            raise _cannot_write(path, f"another output, {other}, goes in the same place")
    for path, other in itertools.product(named, inputs):
        if _is_same(path, other):
            raise _cannot_write(path, f"the input {other} is in the same place")
    for path in named:
        if not is_stream(path):
            check_writable(path)
        elif not os.access(path, os.W_OK):
            raise _cannot_write(path, os.strerror(errno.EACCES))


def check_writable(path: Path) -> None:
    """What would keep `replacing` from writing a file should fail before the work, not after."""
    with _scratch_beside(path) as (scratch, real):
        scratch.write_bytes(b"\n")
        if real.exists():
            scratch.with_name(_backup_path(real).name).touch()  # this name is longer


def is_stream(path: Path) -> bool:
    """Whether this is a pipe or a device, such as /dev/stdout, which is written to and never replaced."""
    if not os.path.exists(path) or path.is_dir():
        return False
    return path.parent in _STREAM_FOLDERS or not path.is_file()


def write_file(path: Path, content: bytes, keep_older: bool = True) -> None:
    if is_stream(path):
        with writing_to(path), path.open("ab") as stream:
            stream.write(content)
    else:
        with replacing(path, keep_older) as scratch:
            scratch.write_bytes(content)


@contextmanager
def replacing(path: Path, keep_older: bool = True) -> Iterator[Path]:
    """Yields a scratch path, which becomes `path` if the block finishes. An earlier file is kept as .bak."""
    with _scratch_beside(path) as (scratch, real):
        yield scratch
        with scratch.open("rb+") as finished:
            os.fsync(finished.fileno())
        with suppress(OSError):  # no earlier file, or a file system without permissions
            shutil.copymode(real, scratch)
        if keep_older and real.exists() and real.stat().st_size:
            _back_up(path)
        scratch.replace(real)


def set_aside(path: Path) -> None:
    """Rename a file to its next free .bak name."""
    with writing_to(path):
        _back_up(path)
        _real(path).unlink(missing_ok=True)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turns the system's errors into a short one that names `path`."""
    try:
        yield
    except OSError as error:
        # That is how mkdir reports a file in the place of a folder.
        reason = os.strerror(errno.ENOTDIR) if isinstance(error, FileExistsError) else error.strerror
        raise _cannot_write(path, reason or error) from error


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder, removed after the block. If the process is killed, the next one made here does it."""
    remove_abandoned(parent, f"{_SCRATCH_PREFIX}*/{_SCRATCH_PREFIX}*.lock")
    with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=parent, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with (mark := folder / folder.name).open("wb") as held:
            # Named only once it is held, so that a folder in use never looks abandoned.
            if try_lock(held):
                mark.rename(folder / f"{folder.name}.lock")
            yield folder


def remove_abandoned(parent: Path, locks: str) -> None:
    """Remove each folder in `parent` whose lock file, which the pattern `locks` finds, nobody holds."""
    for lock in list(parent.glob(locks)):
        with suppress(OSError), lock.open("rb+") as file:
            if try_lock(file):
                shutil.rmtree(parent / lock.relative_to(parent).parts[0])


def try_lock(file: IO[bytes]) -> bool | None:
    """Hold a file until it is closed. False if another holds it, and None where there are no locks."""
    try:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except ImportError, OSError:  # Windows, and some network file systems
        return None
    return True


@contextmanager
def _scratch_beside(path: Path) -> Iterator[tuple[Path, Path]]:
    """A name on the same file system, and the real one. Unlike a temporary file, it has usual permissions."""
    real = _real(path)
    with writing_to(path):
        if path.exists() and not path.is_file():
            raise _cannot_write(path, f"it is {'a directory, ' if path.is_dir() else ''}not a plain file")
        real.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(real.parent) as folder:
            yield folder / real.name, real


def _back_up(path: Path) -> None:
    """By a second link where possible, so that `path` names a whole file at every moment."""
    real = _real(path)
    try:
        os.link(real, backup := _backup_path(real))
    except OSError:
        real.rename(backup := _backup_path(real))
    print(printable(f"fortress: the earlier {path} is now {backup.name}"), file=sys.stderr)


def _backup_path(real: Path) -> Path:
    names = (real.with_name(f"{real.name}.{count}.bak") for count in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _is_same(path: Path, other: Path) -> bool:
    with suppress(OSError):
        return path.samefile(other)
    return _real(path) == _real(other)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _cannot_write(path: Path, reason: object) -> FortressError:
    return FortressError(printable(f"cannot write {path}: {reason}"))
