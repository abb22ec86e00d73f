"""Puts tuned weights in their JSON file."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from fortress_env.errors import FortressError
from fortress_env.files import check_writable, write_file


def retune(path: Path, keys: Sequence[str], tune: Callable[[], Mapping[str, float]]) -> None:
    """Replaces the entry under `keys` with what `tune` returns. The file is checked before that work."""
    _entry(json.loads(path.read_bytes()), keys)
    check_writable(path)
    weights = tune()
    stored = json.loads(path.read_bytes())  # again, as another entry may have been tuned meanwhile
    entry = _entry(stored, keys)
    entry.clear()
    entry.update(weights)
    write_file(path, (json.dumps(stored, indent=1) + "\n").encode())


def _entry(stored: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    for key in keys:
        if key not in stored:
            raise FortressError(f"there are no weights for {key!r:.40}, only for {', '.join(stored)}")
        stored = stored[key]
    return stored
