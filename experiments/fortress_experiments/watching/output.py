"""The kinds of file that a replay can be saved as."""

from pathlib import Path

from fortress_env.errors import FortressError
from fortress_env.files import check_writable
from fortress_experiments.watching.mp4 import find_ffmpeg

SUFFIXES = (".gif", ".mp4", ".html")


def check_output(path: Path) -> str:
    """The file's kind. What would keep it from being written should fail before the work, not after."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise FortressError(f"cannot write {path}: the name must end in .gif, .mp4 or .html")
    if suffix == ".mp4":
        find_ffmpeg()
    check_writable(path)
    return suffix
