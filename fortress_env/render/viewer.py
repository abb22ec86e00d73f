"""What `render()` does for each mode."""

import math
import os
import sys
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from fortress_env.batch import Batch
from fortress_env.errors import FortressError
from fortress_env.position import Position
from fortress_env.render.image import draw_image
from fortress_env.render.scene import Move, Scene, ending_of, move_between, move_into, title_of
from fortress_env.render.text import draw_text
from fortress_env.render.theme import BAR
from fortress_env.render.window import Window

RENDER_MODES = ["human", "rgb_array", "ansi"]
RENDER_FPS = 4
MOST_IN_WINDOW = 9


class _Shown(NamedTuple):
    deal: int
    steps: int
    position: Position
    move: Move | None


class Viewer:
    def __init__(self, mode: str | None) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise FortressError(f"render_mode is one of {', '.join(RENDER_MODES)}, not {mode!r:.60}")
        self.mode = mode
        # A slot knows its last action but not which cards that moved, so each picture is kept for the next.
        self._shown: dict[int, _Shown] = {}
        self._window: Window | None = None
        self._dismissed = False

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_window": None}

    def render(self, batch: Batch) -> tuple[Any, ...] | None:
        if self.mode in ("rgb_array", "ansi"):
            draw = draw_text if self.mode == "ansi" else draw_image
            return tuple(draw(self._scene(batch, row)) for row in range(batch.size))
        if self.mode == "human" and not self._dismissed:
            rows = range(min(batch.size, MOST_IN_WINDOW))
            self._show(_tile([draw_image(self._scene(batch, row)) for row in rows]), batch.game.title)
        return None

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window = None

    def _show(self, frame: np.ndarray, title: str) -> None:
        if self._window is None:
            self._window = Window(title, frame.shape[1], frame.shape[0])
            if not self._window.seen and "SDL_VIDEODRIVER" not in os.environ:
                print("fortress: there is no display; try render_mode 'rgb_array' or 'ansi'", file=sys.stderr)
        window = self._window
        if any(event.type == window.pygame.QUIT for event in window.events()):
            self._dismissed = True  # the program goes on, unwatched and at full speed
            self.close()
            return
        window.show(frame)
        if window.seen:
            window.pace(RENDER_FPS)

    def _scene(self, batch: Batch, row: int) -> Scene:
        slot, position = batch.slots[row], batch.position(row)
        deal, steps = int(slot["deal"]), int(slot["steps"])
        move = _last_move(slot, position, self._shown.get(row))
        self._shown[row] = _Shown(deal, steps, position, move)
        return Scene(
            position,
            title_of(batch.game, deal),
            count=f"step {steps}",
            caption=move.words if move else "",
            move=move,
            ending=_ending(slot, position),
        )


def _last_move(slot: np.void, position: Position, shown: _Shown | None) -> Move | None:
    action = int(slot["last_action"])
    if slot["illegal"]:
        return Move("an illegal action: nothing moved", illegal=True)
    if action < 0:
        return None
    if shown and shown.deal == slot["deal"]:
        if (shown.steps, shown.position) == (slot["steps"], position):
            return shown.move
        if shown.steps + 1 == slot["steps"]:
            move = move_between(shown.position, action, position)
            # After `restore`, or a new board, the last picture may be of another line of play.
            if move.source is not None and move.cards.intersection(shown.position.piles[move.source][-1:]):
                return move
    return move_into(position, action)


def _ending(slot: np.void, position: Position) -> str | None:
    if ending := ending_of(position):
        return ending
    if not slot["legal"][: position.game.piles].any():
        return "stuck"  # the assists mask all that the rules allow
    if slot["terminated"]:
        return "illegal" if slot["illegal"] else "conceded"
    return "timeout" if slot["truncated"] else None


def _tile(frames: list[np.ndarray]) -> np.ndarray:
    if len(frames) == 1:
        return frames[0]
    tiles, gap = [Image.fromarray(frame).reduce(2) for frame in frames], 4
    across = math.ceil(math.sqrt(len(tiles)))
    width, height = (side + gap for side in tiles[0].size)
    sheet = Image.new("RGB", (across * width - gap, math.ceil(len(tiles) / across) * height - gap), BAR)
    for index, tile in enumerate(tiles):
        sheet.paste(tile, (index % across * width, index // across * height))
    return np.array(sheet)
