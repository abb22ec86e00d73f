"""A replay in a window."""

from typing import Any

import numpy as np

from fortress_env.render import theme
from fortress_env.render.layout import HEIGHT, WIDTH
from fortress_env.render.lettering import Style, write
from fortress_env.render.scene import Scene, title_of
from fortress_env.render.sprites import panel, stamp_centred
from fortress_experiments.screens.button_window import INSET, Button, ButtonWindow
from fortress_experiments.watching.controls import controls
from fortress_experiments.watching.playback import Playback

TRACK_LEFT, TRACK_RIGHT, TRACK_Y = INSET + 8, WIDTH - 180, HEIGHT + 8


class ReplayWindow(ButtonWindow):
    strip_height = 26

    def __init__(self, playback: Playback) -> None:
        recording = playback.played.recording
        super().__init__(title_of(recording.start.game, recording.deal))  # the table says whose line it is
        self.playback = playback
        self._scrubbing = False

    def scene(self) -> Scene:
        return self.playback.scene()

    def buttons(self) -> list[Button]:
        return controls(self.playback)

    def advance(self, seconds: float) -> None:
        self.playback.advance(seconds)

    def mouse(self, event: Any) -> None:
        x, y = self.pointer
        if event.type == self.pygame.MOUSEBUTTONDOWN and event.button == self.pygame.BUTTON_LEFT:
            self._scrubbing = abs(y - TRACK_Y) <= self.strip_height // 2 and x <= TRACK_RIGHT + INSET
        elif event.type == self.pygame.MOUSEBUTTONUP:
            self._scrubbing = False
        step = round((x - TRACK_LEFT) / (TRACK_RIGHT - TRACK_LEFT) * self.playback.story.last)
        if self._scrubbing and (step != self.playback.step or self.playback.playing):
            self.playback.go_to(step)

    def draw_strip(self, frame: np.ndarray) -> None:
        """The timeline, coloured by whether the game could still be won."""
        story, length = self.playback.story, TRACK_RIGHT - TRACK_LEFT
        colours = np.array([theme.TONE_COLOURS[scene.status_tone] for scene in story.scenes])
        steps = np.linspace(0, story.last, length).round().astype(int)
        frame[TRACK_Y - 2 : TRACK_Y + 3, TRACK_LEFT:TRACK_RIGHT] = colours[steps]
        knob = TRACK_LEFT + length * self.playback.step // max(1, story.last)
        stamp_centred(frame, panel(17, 17, 8, theme.TEXT), knob, TRACK_Y)
        speed = f"{self.playback.speed:g} moves/s · Q quits"
        write(frame, speed, WIDTH - INSET, TRACK_Y, Style(15, theme.FAINT_TEXT), "right")
