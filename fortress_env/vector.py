"""The native batched environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from fortress_env.batch import Batch, Report
from fortress_env.checks import check_count, check_seed, whole_number
from fortress_env.engine.step import CARDS, DEAL, SUCCESS, TERMINATED, TRUNCATED, WAS_ILLEGAL
from fortress_env.errors import FortressError
from fortress_env.games import STEP_LIMIT, Game, get_game
from fortress_env.options import Options
from fortress_env.position import Position
from fortress_env.render.viewer import RENDER_FPS, RENDER_MODES, Viewer
from fortress_env.starts import is_one_per_slot, read_starts

_INFO_KEYS = ("action_mask", "deal", "cards", "illegal", "is_success")


class FortressVectorEnv(VectorEnv):
    """`num_envs` games in one compiled call: step for step, a `SyncVectorEnv` of `FortressEnv`."""

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        game: Game | str = "fortress",
        max_episode_steps: int | None = STEP_LIMIT,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        threads: int = 1,
        **options: Any,
    ) -> None:
        self.game = get_game(game)
        self.options = Options.from_keywords(options)
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = ", ".join(repr(mode.value) for mode in AutoresetMode)
            raise FortressError(f"autoreset_mode is one of {modes}, not {autoreset_mode!r:.60}") from None
        unlimited = max_episode_steps is None or whole_number(max_episode_steps) == -1
        limit = None if unlimited else check_count("max_episode_steps", max_episode_steps, 2**63)
        self._viewer = Viewer(render_mode)
        self._batch = Batch(self.game, num_envs, self.options, limit, threads)
        self._started = False
        self._resets_next_step = self.autoreset_mode is AutoresetMode.NEXT_STEP
        self._resets_same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self.num_envs = self._batch.size
        self.single_observation_space = self.options.observation_space()
        self.single_action_space = spaces.Discrete(self.game.action_count)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._all_present = np.ones((len(_INFO_KEYS), self.num_envs), np.bool_)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        where = self._read_reset_mask(options)
        seeds = self._read_seeds(seed, where)
        starts = read_starts(options, self.game, where)
        if (number := whole_number(seed)) is not None:
            super().reset(seed=number)
        self._batch.seed(np.fromiter(seeds, np.int64), list(seeds.values()))
        if starts:
            self._batch.start(*starts)
        report = self._batch.look() if starts else self._batch.deal_next(where)
        self._started = True
        if self.render_mode == "human":
            self.render()
        return report.observations, self._info(report) if where.all() else self._info_of_some(report, where)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        shown = report = self.batch.step(actions, self._resets_next_step)
        if self._resets_same_step and (ended := report.ended).any():
            shown = self._batch.deal_next(ended)
            info = self._info(shown) | self._final_info(report, ended)
        else:
            info = self._info(report)
        if self.render_mode == "human":
            self.render()
        return shown.observations, report.rewards, report.flags[TERMINATED], report.flags[TRUNCATED], info

    def _info(self, report: Report) -> dict[str, Any]:
        _, masks, _, flags, numbers = report
        present = self._all_present.copy()
        return {
            "action_mask": masks,
            "_action_mask": present[0],
            "deal": numbers[DEAL],
            "_deal": present[1],
            "cards": numbers[CARDS],
            "_cards": present[2],
            "illegal": flags[WAS_ILLEGAL],
            "_illegal": present[3],
            "is_success": flags[SUCCESS],
            "_is_success": present[4],
        }

    def _info_of_some(self, report: Report, where: np.ndarray) -> dict[str, Any]:
        info, others = self._info(report), np.flatnonzero(~where)
        for values in info.values():
            values[others] = 0
        return info

    def _final_info(self, report: Report, ended: np.ndarray) -> dict[str, Any]:
        observations = np.full(self.num_envs, None, object)
        observations[ended] = np.fromiter(report.observations[ended], object)
        return {
            "final_obs": observations,
            "_final_obs": ended,
            "final_info": self._info_of_some(report, ended),
            "_final_info": ended.copy(),
        }

    def _read_reset_mask(self, options: Any) -> np.ndarray:
        if not isinstance(options, dict) or "reset_mask" not in options:
            return np.ones(self.num_envs, np.bool_)
        where = np.asarray(options["reset_mask"])
        if where.dtype != np.bool_ or where.shape != (self.num_envs,) or not where.any():
            raise FortressError(f"reset_mask is {self.num_envs} booleans, at least one of them true")
        if not self._started and not where.all():
            raise ResetNeeded("reset every env once before resetting some")
        return where

    def _read_seeds(self, seed: Any, where: np.ndarray) -> dict[int, int]:
        if seed is None:
            return {}
        rows = np.flatnonzero(where).tolist()
        if not is_one_per_slot(seed):
            first = check_seed(seed)
            return {row: first + row for row in rows}
        if len(seed) != self.num_envs:
            raise FortressError(f"seed is one number or a list of {self.num_envs}, not a list of {len(seed)}")
        return {row: check_seed(seed[row]) for row in rows if seed[row] is not None}

    @property
    def batch(self) -> Batch:
        """The core underneath, for adapters to other libraries."""
        if not self._started:
            raise ResetNeeded("no episode is in play: call reset()")
        return self._batch

    def action_masks(self) -> np.ndarray:
        return self.batch.look().masks.view(np.bool_)

    @property
    def positions(self) -> list[Position]:
        return [self.batch.position(row) for row in range(self.num_envs)]

    def render(self) -> Any:
        return self._viewer.render(self.batch)

    def close_extras(self, **kwargs: Any) -> None:
        self._viewer.close()
