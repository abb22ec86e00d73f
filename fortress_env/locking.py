"""Kernels run without the GIL, so threads that share an environment must take turns."""

import copy
import threading
from typing import Any


class Locked:
    """For an environment that holds `_lock` whenever it reads or changes its `_batch`."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        with state.pop("_lock"):
            state["_batch"] = copy.deepcopy(state["_batch"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._lock = threading.RLock()
