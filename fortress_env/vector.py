"""The native batched environment."""

from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from fortress_env.batch import Batch, Report
from fortress_env.checks import check_step_limit, whole_number
from fortress_env.engine.loops import CARDS, DEAL, SUCCESS, TERMINATED, TRUNCATED, WAS_ILLEGAL
from fortress_env.errors import FortressError
from fortress_env.games import STEP_LIMIT, Game, get_game
from fortress_env.locking import Locked
from fortress_env.options import Options
from fortress_env.position import Position
from fortress_env.render.viewer import RENDER_FPS, RENDER_MODES, Viewer
from fortress_env.seeding import draw_seed, slot_seeds
from fortress_env.slot_env import SlotEnv
from fortress_env.starts import read_starts
from fortress_env.states import States

_INFO_KEYS = ("action_mask", "deal", "cards", "illegal", "is_success")


class FortressVectorEnv(Locked, VectorEnv):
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
        deals: Any = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self.game = get_game(game)
        self.options = Options.from_keywords(options)
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = ", ".join(repr(mode.value) for mode in AutoresetMode)
            raise FortressError(f"autoreset_mode is one of {modes}, not {autoreset_mode!r:.60}") from None
        limit = check_step_limit(max_episode_steps)
        self._viewer = Viewer(render_mode)
        self._batch = Batch(self.game, num_envs, self.options, limit, threads, deals)
        self._started = False
        self._started_alone: set[int] = set()  # slots that were reset through `slot_envs`
        self._generators: dict[int, np.random.Generator] = {}  # the slots' own, made when asked for
        self._resets_next_step = self.autoreset_mode is AutoresetMode.NEXT_STEP
        self._resets_same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self.num_envs = self._batch.size
        self.single_observation_space = self.options.observation_space()
        self.single_action_space = self.options.action_space(self.game)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._all_present = np.ones((len(_INFO_KEYS), self.num_envs), np.bool_)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        where = self._read_reset_mask(options)
        seeds = {} if seed is None else self._read_seeds(seed, where)
        starts = read_starts(options, self.game, where)
        with self._lock:
            if (number := whole_number(seed)) is not None and where.all():
                super().reset(seed=number)
            self._seed_streams(seeds)
            if starts:
                self._batch.start(*starts)
            report = self._batch.look() if starts else self._batch.deal_next(where)
            self._started = True
        if self.render_mode == "human":
            self.render()
        return report.observations, self._info(report) if where.all() else self._info_of_some(report, where)

    def set_deals(self, deals: Any, weights: Any = None) -> None:
        """As in `FortressEnv`, for every slot. Episodes in play go on."""
        with self._lock:
            self._batch.choose(deals, weights)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        report, shown = self.step_reports(actions)
        info = self._info(shown)
        if shown is not report:
            info |= self._final_info(report, report.ended)
        _, _, rewards, flags, _ = report
        return shown.observations, rewards, flags[TERMINATED], flags[TRUNCATED], info

    def step_reports(self, actions: Any) -> tuple[Report, Report]:
        """`step` for adapters that build their own infos: the slots before and after any same-step reset."""
        with self._lock:
            shown = report = self.batch.step(actions, self._resets_next_step)
            if self._resets_same_step and (ended := report.ended).any():
                shown = self._batch.deal_next(ended)
        if self.render_mode == "human":
            self.render()
        return report, shown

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
        seeds = slot_seeds(seed, self.num_envs)
        return {row: each for row in np.flatnonzero(where).tolist() if (each := seeds[row]) is not None}

    @cached_property
    def _seeds(self) -> list[Any]:
        """The seed that each slot's stream last started from: -1 if it was drawn from a generator."""
        return slot_seeds(super().np_random_seed, self.num_envs)

    def _seed_streams(self, seeds: dict[int, Any]) -> None:
        """Start these slots' streams, and the first time every other slot's too."""
        for row, seed in seeds.items():
            self._seeds[row] = seed
            self._generators.pop(row, None)
        if not self._batch.seeded:
            seeds = dict(enumerate(self._seeds))
        if seeds:
            self._batch.seed(np.fromiter(seeds, np.int64), list(seeds.values()))

    @property
    def np_random_seed(self) -> Any:
        """The `seed` that starts every stream again: one number if one will do, or else a tuple."""
        first = self._seeds[0]
        spread = [-1] * self.num_envs if first == -1 else slot_seeds(first, self.num_envs)
        return first if self._seeds == spread else tuple(self._seeds)

    @property
    def np_random(self) -> np.random.Generator:
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        """Later deals come from streams that are drawn from the generator."""
        with self._lock:
            self._seed_streams(dict(enumerate(slot_seeds(draw_seed(generator), self.num_envs))))
            self._np_random, self._np_random_seed = generator, -1
            self._seeds = [-1] * self.num_envs

    @cached_property
    def slot_envs(self) -> tuple[SlotEnv, ...]:
        """Each slot as a `FortressEnv` that plays on the batch's own board."""
        return tuple(SlotEnv(self, row) for row in range(self.num_envs))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of `FortressEnv` in each slot, or read an attribute."""
        if name == "action_masks":
            return tuple(self.action_masks(*args, **kwargs))
        if name == "set_deals":
            self.set_deals(*args, **kwargs)
            return (None,) * self.num_envs
        if name == "render":
            return self.render(*args, **kwargs) or (None,) * self.num_envs
        with self._lock:
            found = (getattr(env, name) for env in self.slot_envs)
            return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute in each slot: to one value, or to its entry of a list or tuple."""
        if not isinstance(values, (list, tuple)):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise FortressError(
                f"set_attr takes one value or a list of {self.num_envs}, not of {len(values)}"
            )
        for env, value in zip(self.slot_envs, values, strict=True):
            setattr(env, name, value)

    @property
    def batch(self) -> Batch:
        if not self._started:
            raise ResetNeeded("no episode is in play: call reset()")
        return self._batch

    def action_masks(self) -> np.ndarray:
        with self._lock:
            return self.batch.look().masks.view(np.bool_)

    @property
    def positions(self) -> list[Position]:
        with self._lock:
            return self.batch.positions

    def save(self) -> States:
        """Every slot as it is now, with the assists' memory and its stream of deals."""
        with self._lock:
            return self.batch.save()

    @property
    def states(self) -> States:
        return self.save()

    def restore(self, states: States) -> tuple[np.ndarray, dict[str, Any]]:
        """Put each slot in one of `states`, and return the observations and infos."""
        with self._lock:
            self._seed_streams({})
            self._batch.restore(states)
            self._started = True
            report = self._batch.look()
        return report.observations, self._info(report)

    def render(self) -> Any:
        with self._lock:
            return self._viewer.render(self.batch)

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_viewer"):  # Gymnasium 1.2 also closes a batch whose keywords were refused
            self._viewer.close()
