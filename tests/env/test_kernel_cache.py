import errno
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from fortress_env.engine import cache
from fortress_env.engine.cache import cache_folder
from fortress_env.engine.jit import kernel


def add_a_constant(number):
    return number + 7_777_777


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda sources: tmp_path / "cache")
    cache._say_once.cache_clear()
    return tmp_path / "cache"


def came_from_the_cache(number=1):
    """Run the kernel as a new process would."""
    compiled = kernel(add_a_constant)
    assert compiled(number) == add_a_constant(number)
    return bool(compiled.stats.cache_hits)


DAMAGE = {
    "empty": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    # These two still unpickle.
    "another constant": lambda content: content.replace((7_777_777).to_bytes(4, "little"), bytes(4)),
    "another name": lambda content: content.replace(b".1.nbc", b"/1.nbc"),
}


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        *((suffix, damage) for suffix in ("nbi", "nbc") for damage in ("empty", "cut", "zeroed")),
        ("nbc", "another constant"),
        ("nbi", "another name"),
    ],
)
def test_a_damaged_file_mends_itself(folder, suffix, damage):
    assert [came_from_the_cache(), came_from_the_cache()] == [False, True]
    (path,) = folder.glob(f"*.{suffix}")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [came_from_the_cache(), came_from_the_cache()] == [False, True]


def test_the_code_for_another_signature_is_never_run(folder):
    came_from_the_cache(1), came_from_the_cache(0.5)
    for_int, for_float = sorted(folder.glob("*.nbc"))
    for_float.write_bytes(for_int.read_bytes())  # as when two processes save at once
    assert [came_from_the_cache(0.5), came_from_the_cache(0.5), came_from_the_cache(1)] == [False, True, True]


@pytest.mark.parametrize("failure", [errno.ENOSPC, errno.EROFS])
def test_a_disk_that_takes_no_more_is_still_read(folder, failure, monkeypatch, capsys):
    def fail(*arguments):
        raise OSError(failure, os.strerror(failure))

    came_from_the_cache(1)
    before = sorted(folder.iterdir())
    monkeypatch.setattr(os, "fsync" if failure == errno.ENOSPC else "mkdir", fail)
    assert [came_from_the_cache(0.5), came_from_the_cache(0.5), came_from_the_cache(1)] == [
        False,
        False,
        True,
    ]
    assert sorted(folder.iterdir()) == before
    assert capsys.readouterr().err.count("set NUMBA_CACHE_DIR") == 1


def test_it_works_where_no_folder_can_be_made(folder, capsys):
    folder.touch()
    assert [came_from_the_cache(), came_from_the_cache()] == [False, False]
    assert capsys.readouterr().err.count("compiling") == 1


def test_the_folder_changes_with_the_sources_and_the_compiler(tmp_path, monkeypatch):
    def name():
        return cache_folder.__wrapped__(tmp_path)

    names = [name(), name()]
    (tmp_path / "inlined.py").write_text("LIMIT = 2")
    names.append(name())
    monkeypatch.setattr(numba, "__version__", "0.1")
    assert len({*names, name()}) == 3


def test_another_processor_has_another_folder():
    code = "from fortress_env.engine.cache import Path, cache_folder; print(cache_folder(Path('none')))"
    generic = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"NUMBA_CPU_NAME": "generic"}, text=True
    )
    ours, theirs = cache_folder(Path("none")), Path(generic.strip())
    assert (theirs.parent, theirs == ours) == (ours.parent, False)
