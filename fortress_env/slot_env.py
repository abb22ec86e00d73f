"""One slot of the native batch as a `FortressEnv`: what `call`, `get_attr` and `set_attr` reach."""

import copy
import dataclasses
from functools import cached_property
from typing import Any, SupportsFloat

import gymnasium
import numpy as np

from fortress_env.batch import Batch
from fortress_env.env import FortressEnv
from fortress_env.errors import FortressError
from fortress_env.render.viewer import Viewer

_BATCH_KEYWORDS = ("num_envs", "vectorization_mode", "autoreset_mode", "max_episode_steps", "threads")


class SlotEnv(FortressEnv):
    """Its board, stream and lock are the batch's own, so a change on either side shows on the other."""

    def __init__(self, envs: Any, row: int) -> None:
        self._envs, self._row = envs, row
        self.game, self.options, self.render_mode = envs.game, envs.options, envs.render_mode
        self.observation_space = envs.single_observation_space
        self._viewer = Viewer(envs.render_mode)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def step(self, action: Any) -> tuple[np.ndarray, SupportsFloat, bool, bool, dict[str, Any]]:
        with self._lock:
            observation, reward, terminated, _, info = super().step(action)
            # A lone environment leaves the step limit to `TimeLimit`; a slot counts for itself.
            return observation, reward, terminated, bool(self._batch.look().truncated[0]), info

    def set_deals(self, deals: Any, weights: Any = None) -> None:
        if self._envs.num_envs > 1:
            raise FortressError("the slots of a batch share their deals: call set_deals on the batch")
        self._envs.set_deals(deals, weights)

    def render(self) -> Any:
        if self.render_mode != "human":
            return super().render()
        return self._envs.render() if self._row == 0 else None  # one window shows the whole batch

    @cached_property
    def action_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        return copy.deepcopy(self._envs.single_action_space)  # with a generator of its own

    @cached_property
    def spec(self) -> Any:  # type: ignore[override]
        if (spec := self._envs.spec) is None:
            return None
        kept = {name: value for name, value in spec.kwargs.items() if name not in _BATCH_KEYWORDS}
        limit = spec.kwargs.get("max_episode_steps", spec.max_episode_steps)
        return dataclasses.replace(spec, kwargs=kept, max_episode_steps=None if limit == -1 else limit)

    @property
    def _lock(self) -> Any:  # type: ignore[override]
        return self._envs._lock

    @property
    def _batch(self) -> Batch:  # type: ignore[override]
        self._envs._seed_streams({})
        view, rows = copy.copy(self._envs._batch), slice(self._row, self._row + 1)
        view.size, view.threads, view.slots, view.histories = 1, 1, view.slots[rows], view.histories[rows]
        return view

    @property
    def _started(self) -> bool:
        return self._envs._started or self._row in self._envs._started_alone

    @_started.setter
    def _started(self, _: bool) -> None:
        self._envs._started_alone.add(self._row)
        self._envs._started |= len(self._envs._started_alone) == self._envs.num_envs

    # Gymnasium's `reset`, `np_random` and `np_random_seed` keep their state in these two.
    @property
    def _np_random_seed(self) -> int | None:
        return self._envs._seeds[self._row]

    @_np_random_seed.setter
    def _np_random_seed(self, seed: int | None) -> None:
        self._envs._seeds[self._row] = seed

    @property
    def _np_random(self) -> np.random.Generator | None:
        if self._row not in self._envs._generators:
            seed = self._np_random_seed
            self._np_random = self._envs.np_random if seed == -1 else np.random.default_rng(seed)
        return self._envs._generators[self._row]

    @_np_random.setter
    def _np_random(self, generator: np.random.Generator | None) -> None:
        self._envs._generators[self._row] = generator
