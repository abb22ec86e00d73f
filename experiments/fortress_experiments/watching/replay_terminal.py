"""A replay in a terminal."""

import os
import re
import select
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fortress_experiments.screens import console
from fortress_experiments.watching.controls import controls
from fortress_experiments.watching.playback import Playback

_POLL_SECONDS = 0.02
_KEY = re.compile(r"\x1b[\[O]([0-9;]*[A-Z~])|(.)", re.DOTALL)
_ESCAPED_KEYS = {
    "A": "up",
    "B": "down",
    "C": "right",
    "D": "left",
    "H": "home",
    "F": "end",
    "1~": "home",
    "4~": "end",
}


def show_in_terminal(playback: Playback) -> None:
    """Ends by itself if no key was pressed. Into a pipe, it prints every position at once."""
    if not console.can_redraw():
        for scene in playback.played.scenes:
            console.show(scene)
        return
    console.make_room()
    with _keyboard() as read_keys:
        shown, steered, clock = None, False, time.monotonic()
        while True:
            view = (playback.story.scenes[playback.step], _key_help(playback) if read_keys else "")
            if view != shown:
                console.show(*view)
                shown = view
            if not (playback.playing or steered):
                return
            time.sleep(_POLL_SECONDS)
            for key in read_keys() if read_keys else ():
                if key == "q":
                    return
                for button in controls(playback):
                    if key in button.keys and button.enabled:
                        button.press()
                        steered = True
            earlier, clock = clock, time.monotonic()
            playback.advance(clock - earlier)


def _key_help(playback: Playback) -> str:
    keys = [f"{button.keys[0]}: {button.label.lower()}" for button in controls(playback)]
    return f"{'  '.join(keys[:5])}\n{'  '.join(keys[5:])}  q: quit\n{playback.speed:g} moves a second\n"


@contextmanager
def _keyboard() -> Iterator[Callable[[], list[str]] | None]:
    """A function that returns the keys pressed since its last call, where the terminal can give them."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield None
        return
    import termios
    import tty

    file = sys.stdin.fileno()

    def read_keys() -> list[str]:
        if not select.select([file], [], [], 0)[0]:
            return []
        typed = os.read(file, 1024).decode(errors="ignore") or "q"  # nothing to read: the terminal has gone
        return [
            _ESCAPED_KEYS.get(code, letter.lower().replace(" ", "space"))
            for code, letter in _KEY.findall(typed)
        ]

    settings = termios.tcgetattr(file)
    try:
        tty.setcbreak(file)
        yield read_keys
    finally:
        termios.tcsetattr(file, termios.TCSADRAIN, settings)
