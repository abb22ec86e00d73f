"""Shows scenes in a terminal, or plainly in a pipe."""

import os
import shutil
import sys

from fortress_env.render.scene import Scene
from fortress_env.render.text import draw_text
from fortress_env.render.window import why_no_window
from fortress_experiments.screens.streams import PLAIN_LETTERS, without_controls

_HOME, _CLEAR_LINE_END, _CLEAR_BELOW = "\x1b[H", "\x1b[K", "\x1b[J"


def use_terminal(asked: bool) -> bool:
    """Whether to use the terminal and not a window. Says why, unless that is what was asked for."""
    reason = None if asked else why_no_window()
    if reason:
        print(f"fortress: no window ({reason}), so using the terminal", file=sys.stderr)
    return asked or reason is not None


def can_redraw() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def say(text: str) -> None:
    _write(without_controls(text))


def _write(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, PLAIN_LETTERS).decode(encoding), end="", flush=True)


def show(scene: Scene, below: str = "") -> None:
    """Draw over the last picture where the terminal can, and otherwise after it."""
    redraws = can_redraw()
    # Besides `below`, a blank line and the cursor's own have to fit.
    room = shutil.get_terminal_size().lines - below.count("\n") - 2 if redraws else None
    text = f"{draw_text(scene, redraws and not os.environ.get('NO_COLOR'), room)}\n{without_controls(below)}"
    _write(_HOME + text.replace("\n", _CLEAR_LINE_END + "\n") + _CLEAR_BELOW if redraws else text)


def make_room() -> None:
    """Scroll what is on the screen into the terminal's history, since `show` would draw over it."""
    if can_redraw():
        say("\n" * os.get_terminal_size().lines)
