"""Many episodes as one value, for searching, labelling and planning."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from fortress_env.checks import check_step_limit, whole_number
from fortress_env.deals import NO_NUMBER
from fortress_env.engine import branching, observe
from fortress_env.engine.jit import fixed_types
from fortress_env.engine.loops import start_slots
from fortress_env.engine.records import ALL_CARDS, FOUNDATION, HISTORY, MOVE_LIST, SLOT
from fortress_env.errors import FortressError
from fortress_env.games import STEP_LIMIT, Game
from fortress_env.inputs import Inputs, read_positions
from fortress_env.notation import describe_action
from fortress_env.options import Options, observation_shape
from fortress_env.position import Position
from fortress_env.slots import SLOT_BYTES, Slots

_NO_MOVES = np.empty(0, MOVE_LIST)
_branch, _list_moves = fixed_types(branching.branch), fixed_types(branching.list_moves)
_write_observations, _write_masks = fixed_types(observe.write_observations), fixed_types(observe.write_masks)


class RowError(FortressError, IndexError):
    """An index that names no row."""


class Spelled(NamedTuple):
    """Actions of the default environment: row `i` has `actions[i, :counts[i]]`."""

    actions: np.ndarray
    counts: np.ndarray


class States(Slots):
    """Episodes under one game and one set of options. Only assigning to rows ever changes them.

    Make them with `States.of`, or with `save` of a native batch. Every array returned is new.
    """

    @classmethod
    def of(
        cls,
        starts: Any,
        game: Game | str | None = None,
        max_episode_steps: int | None = STEP_LIMIT,
        **options: Any,
    ) -> States:
        """New episodes from deals, boards, `Position`s or observations, as `reset` would begin them.

        Positions know their game. For the others it is `game`, by default Fortress.
        """
        chosen, limit = Options.from_keywords(options), check_step_limit(max_episode_steps)
        return begin(read_positions(starts, game), chosen, limit)

    @classmethod
    def concatenate(cls, parts: Iterable[States]) -> States:
        listed = [_as_states(part) for part in parts]
        if not listed:
            raise FortressError("there are no states to concatenate")
        for part in listed:
            listed[0]._check_alike(part)
        slots = np.concatenate([part.slots.view(SLOT_BYTES) for part in listed]).view(SLOT)
        width = max(part.histories.shape[1] for part in listed)
        return listed[0]._like(slots, np.concatenate([_widened(part.histories, width) for part in listed]))

    def __len__(self) -> int:
        return len(self.slots)

    def __getitem__(self, rows: Any) -> States:
        indices = self._indices(rows)
        slots = self.slots.view(SLOT_BYTES).take(indices).view(SLOT)
        width = history_width(slots) if self.options.mask_repeats else 0
        return self._like(slots, np.ascontiguousarray(self.histories[indices, :width]))

    def __setitem__(self, rows: Any, others: States) -> None:
        self._check_alike(_as_states(others))
        indices = self._indices(rows)
        if len(others) not in (1, len(indices)):
            raise FortressError(f"{len(indices)} rows take as many states, or one, not {len(others)}")
        width = history_width(others.slots)
        if width > self.histories.shape[1]:  # doubled, so that a large pool is seldom copied
            self.histories = _widened(self.histories, min(2 * width, HISTORY))
        self.histories[indices, :width] = others.histories[:, :width].copy()
        self.slots.view(SLOT_BYTES)[indices] = others.slots.view(SLOT_BYTES).copy()

    def __iter__(self) -> Iterator[States]:
        return map(self.__getitem__, range(len(self)))

    def __copy__(self) -> States:
        return self[:]

    def __reduce__(self) -> tuple[Any, ...]:
        # As bytes, so that the arrays come back writable and unshared under every protocol.
        arrays = self.slots.tobytes(), self.histories.tobytes(), self.histories.shape
        return _from_bytes, (self.game, self.options, self.step_limit, *arrays)

    def __repr__(self) -> str:
        return f"<{len(self):,} States of {self.game.title}>"

    def step(self, actions: Any) -> tuple[States, np.ndarray]:
        """The states after one action each, and the rewards. An ended row stays as it is and earns 0."""
        return self._branch(np.arange(len(self)), self._accept(actions, skip_ended=True))

    def spell(self, actions: Any) -> tuple[States, Spelled]:
        """The states after one action each, and the single-card moves that each action stands for."""
        moves = np.empty(len(self), MOVE_LIST)
        after, _ = self._branch(np.arange(len(self)), self._accept(actions, skip_ended=True), moves)
        return after, Spelled(moves["actions"], moves["count"])

    def safe_moves(self) -> Spelled:
        """The moves that `auto_foundation` would make now: cards that can go up and never be missed."""
        moves = np.empty(len(self), MOVE_LIST)
        branching.list_safe_moves(self.config, self.slots, moves)
        return Spelled(moves["actions"], moves["count"])

    def expand(self) -> tuple[np.ndarray, np.ndarray, States]:
        """`(parents, actions, children)`: a row for each legal action that moves a card, in their order."""
        parents = actions = np.empty(0, np.int64)
        count = _list_moves(self.config, self.slots, parents, actions)
        parents, actions = np.empty(count, np.int64), np.empty(count, np.int64)
        _list_moves(self.config, self.slots, parents, actions)
        return parents, actions, self._branch(parents, actions)[0]

    @property
    def observations(self) -> np.ndarray:
        return self.observe(self.options.observation)

    def observe(self, kind: str) -> np.ndarray:
        """The observations as `"planes"` or `"compact"`, whichever the options name."""
        shape = observation_shape(kind)
        out = np.empty((len(self), math.prod(shape)), np.int8)
        _write_observations(self.slots, kind == "planes", out)
        return out.reshape(len(self), *shape)

    @property
    def masks(self) -> np.ndarray:
        out = np.empty((len(self), self.game.action_count), np.int8)
        _write_masks(self.slots, self.game.piles, out)
        return out.view(np.bool_)

    @property
    def keys(self) -> np.ndarray:
        """Equal for positions that differ only in the order of their columns or cells."""
        out = np.empty(len(self), np.int64)
        branching.write_keys(self.slots, out)
        return out

    @property
    def won(self) -> np.ndarray:
        return self.slots["home"] == ALL_CARDS

    @property
    def terminated(self) -> np.ndarray:
        return self.slots["terminated"].copy()

    @property
    def ended(self) -> np.ndarray:
        """Terminated, or out of steps."""
        return self.slots["terminated"] | self.slots["truncated"]

    @property
    def illegal(self) -> np.ndarray:
        """Whether the last action was not legal."""
        return self.slots["illegal"].copy()

    @property
    def cards(self) -> np.ndarray:
        """How many are on the foundations."""
        return np.bitwise_count(self.slots["home"]).astype(np.int64)

    @property
    def deals(self) -> np.ndarray:
        return self.slots["deal"].copy()

    @property
    def visits(self) -> np.ndarray:
        """How often each episode has been where it is now, this time included. Needs `mask_repeats`."""
        if not self.options.mask_repeats:
            raise FortressError("only states with mask_repeats=True remember their visits")
        recent = self.histories[:, : history_width(self.slots)]
        known = np.arange(recent.shape[1]) < self.slots["remembered"][:, None]
        return np.count_nonzero(known & (recent == self.keys[:, None]), axis=1)

    @property
    def lies_on(self) -> np.ndarray:
        """For each card, the card under it; 52 at the foot of a column, 53 in a cell and 54 once it is up."""
        return self.slots["under"].astype(np.int8)

    def position(self, row: int) -> Position:
        index = whole_number(row)
        if index is None or not -len(self) <= index < len(self):
            raise RowError(f"there is no row {row!r:.60} among {len(self)} states")
        return super().position(index)

    def describe_action(self, row: int, action: int) -> str:
        """One row's action in words, with the length of the run that it carries."""
        return self._describe_actions(row, [action])[0]

    def _describe_actions(self, row: int, actions: list[int]) -> list[str]:
        position, sources = self.position(row), [self.game.split(action)[0] for action in actions]
        if not self.options.carry_runs:
            return [describe_action(position, action) for action in actions]
        copies = States.of([position] * len(actions), carry_runs=True)
        left = np.count_nonzero(sources == copies.step(actions)[0].compacts[:, ::2].T, axis=0).tolist()
        sizes = [*map(len, position.piles), 0]  # the last is for conceding
        return [
            describe_action(position, action, max(sizes[source] - count, 1))
            for action, source, count in zip(actions, sources, left, strict=True)
        ]

    def _branch(
        self, parents: np.ndarray, actions: np.ndarray, moves: np.ndarray = _NO_MOVES
    ) -> tuple[States, np.ndarray]:
        size, width = len(parents), history_width(self.slots, 1) if self.options.mask_repeats else 0
        children, rewards = (
            self._like(np.empty(size, SLOT), np.zeros((size, width), np.int64)),
            np.empty(size),
        )
        records = self.config, self.slots, self.histories
        _branch(*records, parents, actions, children.slots, children.histories, rewards, moves)
        return children, rewards

    def _like(self, slots: np.ndarray, histories: np.ndarray) -> States:
        made = object.__new__(States)  # skips looking the settings up
        made.__dict__.update(self.__dict__, slots=slots, histories=histories)
        return made

    def _indices(self, rows: Any) -> np.ndarray:
        size = len(self)
        try:
            given = np.arange(*rows.indices(size)) if isinstance(rows, slice) else np.asarray(rows)
        except (ValueError, TypeError, RuntimeError) as error:
            raise RowError(f"cannot read the rows {rows!r:.60}: {error!s:.100}") from None
        if given.dtype == np.bool_ and given.shape == (size,):
            return given.nonzero()[0]
        if isinstance(rows, tuple) and len(rows) == 1 and given.ndim == 2:  # as from np.nonzero
            return self._indices(rows[0])
        if isinstance(rows, tuple) or given.ndim > 1 or (given.size and given.dtype.kind not in "iu"):
            raise RowError(f"rows are whole numbers, a slice or {size} booleans, not {rows!r:.60}")
        if given.size and not isinstance(rows, slice):
            least, most = int(given.min()), int(given.max())
            if least < -size or most >= size:
                raise RowError(f"there is no row {most if most >= size else least} among {size} states")
        return given.astype(np.int64, copy=False).reshape(-1)


def begin(read: Inputs, options: Options, step_limit: int | None) -> States:
    size = len(read.compacts)
    states = States(read.game, options, step_limit, np.zeros(size, SLOT), np.zeros((size, 1), np.int64))
    start_slots(states.config, states.slots, states.histories, np.arange(size), read.compacts)
    states.slots["deal"] = read.deals
    if states.won.any():  # no environment starts from a won board, so such a row has ended
        states.slots["terminated"] = (read.compacts[:, ::2] == FOUNDATION).all(axis=1) & (
            read.deals == NO_NUMBER
        )
    return states


def history_width(slots: np.ndarray, more: int = 0) -> int:
    """The columns that these slots' histories need, once each has remembered `more` positions."""
    return min(int(slots["remembered"].max(initial=0)) + more, HISTORY)


def _widened(histories: np.ndarray, width: int) -> np.ndarray:
    wider = np.zeros((len(histories), width), np.int64)
    wider[:, : histories.shape[1]] = histories
    return wider


def _as_states(value: Any) -> States:
    if not isinstance(value, States):
        raise FortressError(f"expected States, not {value!r:.60}")
    return value


def _from_bytes(
    game: Game, options: Options, limit: int | None, slots: bytes, histories: bytes, shape: tuple[int, int]
) -> States:
    arrays = (
        np.frombuffer(bytearray(slots), SLOT),
        np.frombuffer(bytearray(histories), np.int64).reshape(shape),
    )
    return States(game, options, limit, *arrays)
