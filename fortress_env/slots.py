"""Episodes as the kernels hold them, and the checks that stand between users and those kernels."""

import functools
from typing import Any, NoReturn

import numpy as np
from gymnasium.error import ResetNeeded

from fortress_env.engine.jit import fixed_types
from fortress_env.engine.loops import accept_actions
from fortress_env.engine.records import COMPACT_SIZE, SLOT
from fortress_env.engine.step import EPISODE_OVER
from fortress_env.errors import FortressError, IllegalActionError
from fortress_env.games import Game
from fortress_env.notation import why_illegal
from fortress_env.options import Options
from fortress_env.position import Position

SLOT_BYTES = np.dtype(f"V{SLOT.itemsize}")  # to copy by: NumPy copies structured arrays field by field
_accept_actions = fixed_types(accept_actions)


class Slots:
    """The base of `Batch`, which steps its slots in place, and of `States`, which steps copies."""

    def __init__(
        self, game: Game, options: Options, step_limit: int | None, slots: np.ndarray, histories: np.ndarray
    ) -> None:
        self.game, self.options, self.step_limit = game, options, step_limit
        self.config = _config(game, options, step_limit)
        self.slots = slots
        self.histories = histories  # a row of keys for each slot, at least as long as it has `remembered`

    def position(self, row: int) -> Position:
        return Position._unchecked(self.game, self.slots["place"][row].tobytes())

    @property
    def positions(self) -> list[Position]:
        return [Position._unchecked(self.game, compact.tobytes()) for compact in self.compacts]

    @property
    def compacts(self) -> np.ndarray:
        """The compact observations, whichever kind the options name."""
        return self.slots["place"].astype(np.int8, order="C").reshape(len(self.slots), COMPACT_SIZE)

    def _accept(self, actions: Any, skip_ended: bool, marks: bool = True) -> np.ndarray:
        """Check an action for each slot. `accept_actions` says what becomes of those of ended episodes."""
        size = len(self.slots)
        try:
            given = np.asarray(actions)
        except (ValueError, TypeError, RuntimeError) as error:
            raise FortressError(f"actions are {size} whole numbers: {error!s:.100}") from None
        if given.shape != (size,) or (size and given.dtype.kind not in "iu"):
            raise FortressError(
                f"actions are {size} whole numbers, not an array of {given.dtype} of shape {given.shape}"
            )
        accepted = given.astype(np.int64)
        row, refusal = _accept_actions(self.config, self.slots, accepted, skip_ended, marks)
        if refusal:
            self.refuse(row, int(given[row]), refusal)
        return accepted

    def refuse(self, row: int, action: int, refusal: int) -> NoReturn:
        where = f"env {row}: " if len(self.slots) > 1 else ""
        if refusal == EPISODE_OVER:
            raise ResetNeeded(f"{where}no episode is in play: call reset()")
        try:
            reason = why_illegal(self.position(row), self.game.check_action(action)) or "the assists mask it"
        except FortressError as error:
            raise FortressError(f"{where}{error}") from None
        raise IllegalActionError(f"{where}action {action} is illegal: {reason}")

    def _check_alike(self, other: Slots) -> None:
        if self.config is other.config:
            return
        if other.game != self.game:
            raise FortressError(f"these are states of {other.game.title}, not of {self.game.title}")
        ours, theirs = (
            {**vars(each.options), "max_episode_steps": each.step_limit} for each in (self, other)
        )
        for name, value in theirs.items():
            if value != ours[name]:
                raise FortressError(f"these states have {name}={value!r}, not {ours[name]!r}")


@functools.lru_cache(maxsize=256)
def _config(game: Game, options: Options, step_limit: int | None) -> np.ndarray:
    return options.config(game, step_limit)
