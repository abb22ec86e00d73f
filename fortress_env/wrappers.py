"""Wrappers: the mask in the observation, for libraries that do not read it from `info`, and `as_text`."""

from typing import Any, NamedTuple, SupportsFloat, overload

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from fortress_env.errors import FortressError
from fortress_env.text.wrapper import as_text

__all__ = ["MaskInObservation", "VectorMaskInObservation", "as_text", "mask_in_observation"]

Observation = dict[str, np.ndarray]


class _Layout(NamedTuple):
    board_key: str
    mask_key: str
    mask_type: type[Any]
    flat_floats: bool = False

    def space(self, board: Any, actions: Any) -> spaces.Dict:
        # Always a Box: neither RLlib's nor TorchRL's networks take a MultiBinary of two dimensions.
        low, high = (
            (board.low, board.high)
            if isinstance(board, spaces.Box)
            else (np.zeros(board.shape, board.dtype), np.ones(board.shape, board.dtype))
        )
        low, high = self._board(low, ()), self._board(high, ())
        mask = spaces.Box(0, 1, (int(actions.n),), self.mask_type)
        return spaces.Dict({self.board_key: spaces.Box(low, high, dtype=low.dtype.type), self.mask_key: mask})

    def join(self, board: np.ndarray, mask: np.ndarray) -> Observation:
        return {
            self.board_key: self._board(board, mask.shape[:-1]),
            self.mask_key: mask.astype(self.mask_type),
        }

    def _board(self, board: np.ndarray, batch_shape: tuple[int, ...]) -> np.ndarray:
        return board.reshape(*batch_shape, -1).astype(np.float32) if self.flat_floats else board


_LAYOUTS = {
    "rllib": _Layout("observations", "action_mask", np.float32, flat_floats=True),
    "tianshou": _Layout("obs", "mask", np.bool_),
    "torchrl": _Layout("observation", "action_mask", np.bool_),
}


def _layout(library: str) -> _Layout:
    if not isinstance(library, str) or library not in _LAYOUTS:
        raise FortressError(f"library is one of {', '.join(map(repr, _LAYOUTS))}, not {library!r:.60}")
    return _LAYOUTS[library]


@overload
def mask_in_observation(env: VectorEnv, library: str) -> VectorMaskInObservation: ...
@overload
def mask_in_observation(env: gymnasium.Env, library: str) -> MaskInObservation: ...
def mask_in_observation(env: Any, library: str) -> Any:
    """Wrap one environment or a batch, so that it gives a dict of the board and the mask.

    The keys and dtypes are those that `library` expects: `"rllib"`, `"tianshou"` or `"torchrl"`.
    """
    return (VectorMaskInObservation if isinstance(env, VectorEnv) else MaskInObservation)(env, library)


class MaskInObservation(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    def __init__(self, env: gymnasium.Env, library: str) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, library=library)
        gymnasium.Wrapper.__init__(self, env)
        self._layout = _layout(library)
        self.observation_space = self._layout.space(env.observation_space, env.action_space)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        board, info = self.env.reset(seed=seed, options=options)
        return self._layout.join(board, info["action_mask"]), info

    def step(self, action: Any) -> tuple[Observation, SupportsFloat, bool, bool, dict[str, Any]]:
        board, reward, terminated, truncated, info = self.env.step(action)
        return self._layout.join(board, info["action_mask"]), reward, terminated, truncated, info


class VectorMaskInObservation(VectorWrapper):
    def __init__(self, env: VectorEnv, library: str) -> None:
        super().__init__(env)
        self._layout = _layout(library)
        self.single_observation_space = self._layout.space(
            env.single_observation_space, env.single_action_space
        )
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.autoreset_mode = env.metadata["autoreset_mode"]  # TorchRL looks for it on the outermost wrapper

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        boards, info = self.env.reset(seed=seed, options=options)
        masks = info["action_mask"]
        # After a partial reset, `info` holds zeros for the slots that play on. They are asked, since
        # `restore` may have moved them since the last step.
        if not info["_action_mask"].all():
            inner: Any = self.env.unwrapped
            is_native = hasattr(inner, "action_masks")
            masks = inner.action_masks() if is_native else np.array(inner.call("action_masks"))
        return self._layout.join(boards, masks), info

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        boards, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info:
            finals, masks = info["final_obs"], info["final_info"]["action_mask"]
            for row in np.flatnonzero(info["_final_obs"]):
                finals[row] = self._layout.join(finals[row], masks[row])
        return self._layout.join(boards, info["action_mask"]), rewards, terminated, truncated, info
