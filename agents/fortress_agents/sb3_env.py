"""The native batch as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from fortress_env import FortressEnv, FortressError, FortressVectorEnv, Game
from fortress_env.cards import CARD_COUNT
from fortress_env.seeding import slot_seeds


class CompactSpace(spaces.Box):
    """Compact observations as float32. Saved models pickle this name.

    SB3 stores observations in their space's dtype even after `VecNormalize` has made fractions of them.
    This space equals the int8 one too, so a model moves freely between the adapter and single environments.
    """

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, spaces.Box)
            and np.array_equal(self.low, other.low)
            and np.array_equal(self.high, other.high)
        )


class FortressVecEnv(VecEnv):
    """Takes the keywords of `FortressVectorEnv`, and seeds its slots in the same way."""

    def __init__(
        self, num_envs: int, game: Game | str = "fortress", seed: Any = None, **options: Any
    ) -> None:
        self.envs = FortressVectorEnv(num_envs, game, autoreset_mode=AutoresetMode.SAME_STEP, **options)
        space = self.envs.single_observation_space
        if isinstance(space, spaces.Box):
            space = CompactSpace(space.low, space.high, dtype=np.float32)
        super().__init__(self.envs.num_envs, space, self.envs.single_action_space)
        self.metadata = dict(FortressEnv.metadata)
        self._masks: np.ndarray | None = None  # kept from the last step, to save a pass over the batch
        # What the slots' latest automatic resets gave.
        self._first_masks = np.zeros((self.num_envs, self.envs.game.action_count), np.int8)
        self._first_deals, self._first_cards = np.zeros((2, self.num_envs), np.int64)
        if seed is not None:
            self.seed(seed)

    def seed(self, seed: Any = None) -> Sequence[int | None]:
        """One seed or a list, for the next reset."""
        self._seeds = slot_seeds(super().seed()[0] if seed is None else seed, self.num_envs)
        return self._seeds

    def set_deals(self, deals: Any, weights: Any = None) -> None:
        self.envs.set_deals(deals, weights)

    def reset(self) -> np.ndarray:
        if (count := len(self._options)) != self.num_envs:
            raise FortressError(f"options are one dict or a list of {self.num_envs}, not a list of {count}")
        rows_by_keys: dict[tuple[str, ...], list[int]] = {}
        for row, options in enumerate(self._options):
            rows_by_keys.setdefault(tuple(options or ()), []).append(row)
        if len(rows_by_keys) > 1:
            self.envs.reset(options={"deal": 0})  # in play, with no stream moved on
        for keys, rows in rows_by_keys.items():
            named = {key: [(options or {}).get(key) for options in self._options] for key in keys}
            where = np.isin(range(self.num_envs), rows)
            observations, info = self.envs.reset(seed=self._seeds, options=named | {"reset_mask": where})
            self._note_resets(rows, {key: values[rows] for key, values in info.items()})
        self._reset_seeds()
        self._reset_options()
        self._masks = None
        return self._in_space(observations)

    @property
    def reset_infos(self) -> list[dict[str, Any]]:
        """The info of each slot's latest reset, automatic ones too."""
        self._catch_up()
        return self._reset_infos

    @reset_infos.setter
    def reset_infos(self, infos: list[dict[str, Any]]) -> None:
        self._reset_infos, self._unnoted = infos, np.zeros(self.num_envs, np.bool_)

    def _catch_up(self) -> None:
        """Few programs read `reset_infos`, so a step only keeps the arrays that they are made from."""
        if rows := np.flatnonzero(self._unnoted).tolist():
            cards = self._first_cards[rows]
            info: dict[str, Any] = {
                "action_mask": self._first_masks[rows],
                "deal": self._first_deals[rows],
                "cards": cards,
            }
            self._note_resets(
                rows, info | {"illegal": np.zeros(len(rows), np.bool_), "is_success": cards == CARD_COUNT}
            )

    def _note_resets(self, rows: list[int], info: dict[str, np.ndarray]) -> None:
        columns = {
            key: list(each) if each.ndim > 1 else each.tolist() for key, each in info.items() if key[0] != "_"
        }
        for index, row in enumerate(rows):
            self._reset_infos[row] = {key: values[index] for key, values in columns.items()}
        self._unnoted[rows] = False

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        report, shown = self.envs.step_reports(self._actions)
        ended, infos = report.ended, _infos(report)
        self._masks = shown.masks
        if shown is not report:
            rows = ended.nonzero()[0]
            endings = self._in_space(report.observations[rows]), (~report.terminated[rows]).tolist()
            for row, last, cut in zip(rows.tolist(), *endings, strict=True):
                infos[row]["terminal_observation"], infos[row]["TimeLimit.truncated"] = last, cut
            self._unnoted |= ended
            self._first_masks[rows] = shown.masks[rows]
            self._first_deals[rows], self._first_cards[rows] = shown.deals[rows], shown.cards[rows]
        return self._in_space(shown.observations), report.rewards.astype(np.float32), ended, infos

    def _in_space(self, observations: np.ndarray) -> np.ndarray:
        return observations.astype(self.observation_space.dtype, copy=False)

    def action_masks(self) -> np.ndarray:
        return self.envs.action_masks() if self._masks is None else self._masks.astype(np.bool_)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.envs.slot_envs[row], attr_name) for row in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for row in self._get_indices(indices):
            setattr(self.envs.slot_envs[row], attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        if method_name == "action_masks" and indices is None:
            return self.action_masks()
        if method_name == "set_deals" and set(self._get_indices(indices)) == set(range(self.num_envs)):
            return list(self.envs.call(method_name, *args, **kwargs))
        self._masks = None  # the method may move cards
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.envs.render() if self.render_mode == "rgb_array" else [None] * self.num_envs

    def close(self) -> None:
        self.envs.close()


def _infos(report: Any) -> list[dict[str, Any]]:
    columns = (report.deals.tolist(), report.cards.tolist(), report.illegal.tolist(), report.won.tolist())
    return [
        {
            "action_mask": mask,
            "deal": deal,
            "cards": cards,
            "illegal": illegal,
            "is_success": won,
            "TimeLimit.truncated": False,
        }
        for mask, deal, cards, illegal, won in zip(report.masks, *columns, strict=True)
    ]
