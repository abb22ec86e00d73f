"""The Gymnasium environment."""

from dataclasses import dataclass, field
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from fortress_env.batch import Batch
from fortress_env.cards import CARD_COUNT
from fortress_env.checks import check_seed, whole_number
from fortress_env.engine.jit import fixed_types
from fortress_env.engine.loops import DEAL_NEXT, KEEP, step_one
from fortress_env.errors import FortressError
from fortress_env.games import Game, get_game
from fortress_env.locking import Locked
from fortress_env.notation import describe_action, parse_action
from fortress_env.options import Options
from fortress_env.position import Position
from fortress_env.render.viewer import RENDER_FPS, RENDER_MODES, Viewer
from fortress_env.seeding import draw_seed
from fortress_env.starts import read_starts
from fortress_env.states import States
from fortress_env.torchrl_specs import teach_torchrl_planes

_ONLY_ROW = np.array([0])
_ONLY_SLOT = np.array([True])
_INT8 = np.dtype(np.int8)  # made once, not on every step

_STEP_ONE = {kind: fixed_types(step_one) for kind in ("planes", "compact")}


@dataclass(frozen=True)
class Snapshot:
    """A moment of an episode, made by `FortressEnv.save`. Opaque, and only for the running program."""

    game: Game
    options: Options
    _slot: bytes = field(repr=False)
    _history: bytes = field(repr=False)


class FortressEnv(Locked, gymnasium.Env[np.ndarray, Any]):
    """One game of Fortress or a relative: move all 52 face-up cards to the foundations.

    Actions: with P piles, `source * P + target` moves a top card to another pile, `source * P + source`
    moves it to its foundation and `P * P` concedes. `info["action_mask"]` marks the legal ones.
    Observation: `"planes"`, a binary row for each card, or `"compact"`, its pile and depth.
    Reward: 1/52 for each card that goes up, or with `reward="win"` 1 for the win.
    The episode terminates when the game is won, conceded, or has no card that can move.

    The keywords are `deals` and the fields of `Options`; docs/environment.md describes each.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self, game: Game | str = "fortress", render_mode: str | None = None, deals: Any = None, **options: Any
    ) -> None:
        super().__init__()
        self.game = get_game(game)
        self.options = Options.from_keywords(options)
        self.observation_space = self.options.observation_space()
        self.action_space = self.options.action_space(self.game)
        self.render_mode = render_mode
        self._viewer = Viewer(render_mode)
        self._batch = Batch(self.game, 1, self.options, deals=deals)
        self._started = False
        teach_torchrl_planes()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        starts = None if options is None else read_starts(options, self.game, _ONLY_SLOT)
        with self._lock:
            batch = self._batch
            if seed is not None:
                super().reset(seed=check_seed(seed))
            if seed is not None or not batch.seeded:
                batch.seed(_ONLY_ROW, [self.np_random_seed])
            command = KEEP if starts else DEAL_NEXT
            if starts:
                batch.start(*starts)
            elif self.options.winnable_only or batch.chosen is not None:
                batch.prepare_deals(commands := np.array([command], np.int64))
                command = int(commands[0])
            self._started = True
            observation, _, _, _, info = self._run(command, True)
        if self.render_mode == "human":
            self.render()
        return observation, info

    def set_deals(self, deals: Any, weights: Any = None) -> None:
        """From the next reset on, draw these deals or positions, by `weights` or evenly. None ends that."""
        with self._lock:
            self._batch.choose(deals, weights)

    @property
    def np_random(self) -> np.random.Generator:
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        """Later deals come from a stream that is drawn from the generator."""
        with self._lock:
            self._batch.seed(_ONLY_ROW, [draw_seed(generator)])
            self._np_random, self._np_random_seed = generator, -1

    def step(self, action: Any) -> tuple[np.ndarray, SupportsFloat, bool, bool, dict[str, Any]]:
        index = action if type(action) is int else whole_number(action)
        if index is None or not 0 <= index < self._batch.action_count:  # spares a call in the usual case
            index = self.game.check_action(action)
        self._lock.acquire()  # `with` would add a twentieth to the time of a step
        try:
            result = self._run(index, False)
        finally:
            self._lock.release()
        if self.render_mode == "human":
            self.render()
        return result

    def _run(self, action: int, command: bool) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        observation, mask = np.empty(batch.observation_shape, _INT8), np.empty(batch.action_count, _INT8)
        refusal, reward, terminated, illegal, deal, cards = _STEP_ONE[self.options.observation](
            batch.config, batch.slots, batch.histories, action, command, observation, mask
        )
        if refusal:
            batch.refuse(0, action, refusal)
        info = {
            "action_mask": mask,
            "deal": deal,
            "cards": cards,
            "illegal": illegal,
            "is_success": cards == CARD_COUNT,
        }
        return observation, reward, terminated, False, info

    def _in_play(self) -> Batch:
        if not self._started:
            raise ResetNeeded("no episode is in play: call reset()")
        return self._batch

    def action_masks(self) -> np.ndarray:
        with self._lock:
            self._in_play()
            return self._run(KEEP, True)[4]["action_mask"].view(np.bool_)

    @property
    def position(self) -> Position:
        with self._lock:
            return self._in_play().position(0)

    @property
    def states(self) -> States:
        """A copy of the episode, as one row."""
        with self._lock:
            return self._in_play().save()

    def describe_action(self, action: int) -> str:
        """The action in words, such as "7♥ from column 3 onto 8♥"."""
        return describe_action(self.position, action)

    def parse_action(self, words: str) -> int:
        return parse_action(self.position, words)

    def save(self) -> Snapshot:
        with self._lock:
            batch = self._in_play()
            return Snapshot(self.game, self.options, batch.slots.tobytes(), batch.histories.tobytes())

    def restore(self, snapshot: Snapshot) -> tuple[np.ndarray, dict[str, Any]]:
        """Go back to a saved moment, and return its observation and info.

        The stream of deals goes back with it. Wrappers, `TimeLimit` among them, keep their own counts.
        """
        if not isinstance(snapshot, Snapshot) or (snapshot.game, snapshot.options) != (
            self.game,
            self.options,
        ):
            raise FortressError("restore takes what save returned, in the same game with the same options")
        with self._lock:
            batch = self._batch
            batch.slots.view(np.uint8).data[:] = snapshot._slot
            batch.histories[0] = np.frombuffer(snapshot._history, np.int64)
            self._started = batch.seeded = True
            observation, _, _, _, info = self._run(KEEP, True)
        return observation, info

    def render(self) -> Any:
        with self._lock:
            frames = self._viewer.render(self._in_play())
        return frames[0] if frames else None

    def close(self) -> None:
        self._viewer.close()
