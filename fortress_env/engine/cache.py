"""Numba's disk cache, made to notice stale or damaged files and to do without a disk that fails.

Numba has no public way in. The names used here are why pyproject.toml caps its version.
"""

import functools
import hashlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.registry import cpu_target

from fortress_env.errors import FortressError
from fortress_env.files import write_file

_ENGINE = Path(__file__).parent
_CHECKSUM_SIZE = hashlib.sha256().digest_size


@functools.cache
def cache_folder(sources: Path) -> Path | None:
    """Named after the compiler, the processor and all the code that a kernel in `sources` may inline.

    Numba itself notices edits to a kernel's own file only, and would go on running stale callers.
    """
    processor = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.blake2b(repr((numba.__version__, processor)).encode(), digest_size=8)
    for path in sorted({*_ENGINE.glob("*.py"), *sources.glob("*.py"), _ENGINE.parent / "cards.py"}):
        digest.update(path.read_bytes())
    try:
        root = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    except RuntimeError:  # a user with no home
        return None
    return Path(root).absolute() / "fortress-env" / digest.hexdigest()


class _CheckedFiles(caching.IndexDataCacheFile):
    """Each file ends in a checksum, since garbled machine code would load and then crash or miscount.

    A file that fails the check counts as absent, so the kernel is compiled and saved over it.
    """

    def save(self, key: Any, data: Any) -> None:
        # Two processes that save at once can give one file name to two signatures, so a file names its own.
        super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        saved_key, data = super().load(key) or (None, None)
        return data if saved_key == key else None

    def _load_index(self) -> dict[Any, str]:
        return super()._load_index() if _is_intact(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_intact(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (buffer := io.BytesIO())
        pickled = buffer.getvalue()  # unpickling ignores what follows
        write_file(Path(path), pickled + hashlib.sha256(pickled).digest(), keep_older=False)


def _is_intact(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return hashlib.sha256(content[:-_CHECKSUM_SIZE]).digest() == content[-_CHECKSUM_SIZE:]


class _Locator:
    """Numba's own locators make folders at import, and refuse one that is read-only."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file, self._line = file, function.__code__.co_firstlineno

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> _Locator:
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(cache_folder(Path(self._py_file).parent))

    def ensure_cache_path(self) -> None:
        """`write_file` makes the folder."""

    def get_source_stamp(self) -> None:
        """The folder's name stands for the sources."""

    def get_disambiguator(self) -> str:
        return str(self._line)


class _Results(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class KernelCache(caching.FunctionCache):
    _impl_class = _Results

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, source_stamp=None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that it can compile, with SciPy, and no stored kernel needs that."""
        with self._guard_against_spurious_io_errors():
            if (compiled := self._load_overload(signature, context)) is not None:
                return compiled
        _say_once("compiling kernels (later runs reuse them)")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError, FortressError:
            _say_once(f"cannot keep kernels in {Path(self.cache_path).parent}: set NUMBA_CACHE_DIR")


@functools.cache
def _say_once(message: str) -> None:
    print(f"fortress: {message}", file=sys.stderr, flush=True)
