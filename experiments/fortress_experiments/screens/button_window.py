"""A window with the table above a row of buttons, each of which also has keys."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fortress_env.render import theme
from fortress_env.render.image import draw_image
from fortress_env.render.layout import HEIGHT, WIDTH
from fortress_env.render.lettering import Style, write
from fortress_env.render.scene import Scene
from fortress_env.render.sprites import panel, stamp
from fortress_env.render.window import Window

INSET = 14
_ROW_HEIGHT, _BUTTON_HEIGHT, _GAP = 48, 40, 8
_FRAMES_A_SECOND = 60
_KEY_REPEAT_MILLISECONDS = (350, 70)
_HOVERED, _DISABLED_TEXT = (44, 102, 83), (88, 126, 110)


class Button(NamedTuple):
    label: str
    keys: tuple[str, ...]  # as pygame names them; the first is shown
    press: Callable[[], None]
    enabled: bool = True
    repeats: bool = False  # while its key is held


class ButtonWindow(ABC):
    """Subclasses say what to show, and what the buttons and the mouse do."""

    strip_height = 0  # room between the table and the buttons, for `draw_strip`

    def __init__(self, title: str) -> None:
        self._buttons_y = HEIGHT + self.strip_height
        self.window = Window(title, WIDTH, self._buttons_y + _ROW_HEIGHT)
        self.pygame = self.window.pygame
        self.pygame.key.set_repeat(*_KEY_REPEAT_MILLISECONDS)
        self.is_open = True
        self.pointer = (-1, -1)
        self._held_keys: set[int] = set()
        self._drawn: object = None

    @abstractmethod
    def scene(self) -> Scene: ...

    @abstractmethod
    def buttons(self) -> list[Button]: ...

    @abstractmethod
    def advance(self, seconds: float) -> None: ...

    @abstractmethod
    def mouse(self, event: Any) -> None:
        """A press, motion or release at `self.pointer` that was not on a button."""

    def draw_strip(self, frame: np.ndarray) -> None:
        return None

    def run(self) -> None:
        try:
            while self.is_open:
                self.tick(self.window.pace(_FRAMES_A_SECOND))
        finally:
            self.window.close()

    def tick(self, seconds: float) -> None:
        events = self.window.events()
        for event in events:
            self._handle(event)
        self.advance(seconds)
        scene, buttons = self.scene(), self.buttons()
        looks = (scene, [(button.label, button.enabled) for button in buttons])
        if events or looks != self._drawn:  # an idle window draws nothing
            self._drawn = looks
            self.window.show(self._draw(scene, buttons))

    def button_boxes(self) -> list[Any]:
        count = len(self.buttons())
        pitch = (WIDTH - 2 * INSET + _GAP) // count
        return [
            self.pygame.Rect(INSET + at * pitch, self._buttons_y, pitch - _GAP, _BUTTON_HEIGHT)
            for at in range(count)
        ]

    def _handle(self, event: Any) -> None:
        pygame = self.pygame
        if event.type == pygame.QUIT:
            self.is_open = False
        elif event.type == pygame.KEYDOWN:
            self._press_key(pygame.key.name(event.key), event.key in self._held_keys)
            self._held_keys.add(event.key)
        elif event.type == pygame.KEYUP:
            self._held_keys.discard(event.key)
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION, pygame.MOUSEBUTTONUP):
            self.pointer = self.window.in_frame(event.pos)
            clicked = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
            pairs = zip(self.buttons(), self.button_boxes(), strict=True)
            button = next((button for button, box in pairs if box.collidepoint(self.pointer)), None)
            if not (clicked and button):
                self.mouse(event)
            elif button.enabled:
                button.press()

    def _press_key(self, key: str, held: bool) -> None:
        if key == "q":
            self.is_open = False
        for button in self.buttons():
            if key in button.keys and button.enabled and (button.repeats or not held):
                button.press()

    def _draw(self, scene: Scene, buttons: list[Button]) -> np.ndarray:
        below = np.full((self.strip_height + _ROW_HEIGHT, WIDTH, 3), theme.BAR, np.uint8)
        frame = np.vstack([draw_image(scene), below])
        self.draw_strip(frame)
        for button, box in zip(buttons, self.button_boxes(), strict=True):
            lit = button.enabled and box.collidepoint(self.pointer)
            face = panel(*box.size, 7, _HOVERED if lit else theme.BUTTON, 255 if button.enabled else 110)
            stamp(frame, face, box.x, box.y)
            label, key = (theme.TEXT, theme.FAINT_TEXT) if button.enabled else (_DISABLED_TEXT,) * 2
            write(
                frame,
                button.label,
                box.centerx,
                box.y + 13,
                Style(15 if box.width > 100 else 13, label),
                "centre",
            )
            write(frame, button.keys[0].title(), box.centerx, box.y + 30, Style(11, key), "centre")
        return frame
