"""The Python side of `fortress watch`."""

import html
from collections.abc import Iterable
from functools import cached_property
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from fortress_env import deals
from fortress_env.boards import parse_board
from fortress_env.checks import check_seed
from fortress_env.deals import Deal, check_deal, seed_deals
from fortress_env.errors import FortressError, IllegalActionError
from fortress_env.files import replacing
from fortress_env.games import Game, get_game
from fortress_env.position import Position
from fortress_env.terminal import printable
from fortress_experiments.screens.console import use_terminal
from fortress_experiments.screens.picking import winnable_deal
from fortress_experiments.watching.gif import write_gif
from fortress_experiments.watching.mp4 import write_mp4
from fortress_experiments.watching.output import check_output
from fortress_experiments.watching.page import make_page
from fortress_experiments.watching.playback import SPEEDS, Playback
from fortress_experiments.watching.recording import Recording, record
from fortress_experiments.watching.replay_terminal import show_in_terminal
from fortress_experiments.watching.replay_window import ReplayWindow
from fortress_experiments.watching.review import rescue, review, summary
from fortress_experiments.watching.saved import find_recording
from fortress_experiments.watching.storyboard import Storyboard, storyboard

SPEED = 3


class Replay:
    """An episode with the solver's review of it. As the last value of a notebook cell, it shows itself."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.review = review(recording)
        self._played = storyboard(recording, self.review)

    @cached_property
    def _rescue(self) -> Storyboard | None:
        fork = self.review.last_winnable
        if fork is None or self.recording.ending == "won":
            return None
        line = rescue(self.recording, fork)
        return storyboard(line, review(line), fork) if line else None

    def playback(self, speed: float = SPEED) -> Playback:
        return Playback(self._played, self._rescue, check_speed(speed))

    def show(self, speed: float = SPEED, terminal: bool = False) -> None:
        """Play it in a window, or in the terminal where there can be none."""
        playback = self.playback(speed)
        if use_terminal(terminal):
            show_in_terminal(playback)
        else:
            ReplayWindow(playback).run()

    def html(self, speed: float = SPEED) -> str:
        """A whole page that loads nothing."""
        return make_page(self.playback(speed))

    def save(self, path: str | PathLike[str], speed: float = SPEED) -> None:
        """Write a .gif, .mp4 or .html file. `speed` is in moves a second."""
        speed, suffix = check_speed(speed), check_output(Path(path))
        with replacing(Path(path)) as scratch:
            if suffix == ".html":
                scratch.write_text(self.html(speed), "utf-8")
            else:
                (write_gif if suffix == ".gif" else write_mp4)(self._played, scratch, speed)

    def _repr_html_(self) -> str:
        # The frame keeps the page's keys and styles apart from the notebook's, and from other replays'.
        return (
            f'<iframe title="Fortress replay" sandbox="allow-scripts" srcdoc="{html.escape(self.html())}" '
            'style="width: 100%; max-width: 1200px; height: 700px; border: 0; border-radius: 8px"></iframe>'
        )

    def __str__(self) -> str:
        return f"{self._played.scenes[0].title}: {summary(self.recording, self.review)}"

    def __repr__(self) -> str:
        return f"<Replay of {self}>"


def check_speed(speed: Any) -> float:
    if not isinstance(speed, Real) or not SPEEDS[0] <= float(speed) <= SPEEDS[-1]:
        raise FortressError(
            f"the speed is from {SPEEDS[0]} to {SPEEDS[-1]} moves a second, not {speed!r:.60}"
        )
    return float(speed)


def watch(
    agent: Any,
    deal: Deal | None = None,
    *,
    seed: int | None = None,
    board: str | Position | None = None,
    game: Game | str = "fortress",
) -> Replay:
    """Let an agent, named as on the command line or given as an object, play one episode.

    It starts from `deal`, the deal of `reset(seed=seed)` or `board`; with none, from a random winnable deal.
    """
    if deal is None and seed is None and board is None:
        deal = winnable_deal(get_game(game))
    return Replay(record(agent, *_start(deal, seed, board, game)))


def replay_actions(
    actions: Iterable[int],
    deal: Deal | None = None,
    *,
    seed: int | None = None,
    board: str | Position | None = None,
    game: Game | str = "fortress",
    name: str = "actions",
    on_illegal: str = "raise",
) -> Replay:
    """Review actions that were taken in the default environment.

    An illegal one is an error, since the rest were then meant for another board. With
    `on_illegal="ignore"` it moves nothing, as in the environment, and is shown as illegal.
    """
    if on_illegal not in ("raise", "ignore"):
        raise FortressError(f"on_illegal is 'raise' or 'ignore', not {on_illegal!r:.60}")
    start, number = _start(deal, seed, board, game)
    recording = Recording(start, list(actions), printable(str(name)), number)
    if on_illegal == "raise" and (fault := recording.first_illegal()):
        raise IllegalActionError(
            f"{fault}. Give this deal's single-card actions, taken with no assists; "
            "or pass on_illegal='ignore' if the environment ignored this one too"
        )
    return Replay(recording)


def load_replay(
    path: str | PathLike[str],
    line: int | None = None,
    *,
    deal: Deal | None = None,
    seed: int | None = None,
    agent: str | None = None,
    outcome: str | None = None,
    game: Game | str | None = None,
) -> Replay:
    """The first episode that fits, from a file that `evaluate` or `solve` wrote. Lines count from 1."""
    wanted = {
        "game": None if game is None else get_game(game),
        "deal": None if deal is None else check_deal(deal),
        "seed": None if seed is None else check_seed(seed),
        "agent": agent,
        "outcome": outcome,
    }
    return Replay(
        find_recording(Path(path), line, {key: value for key, value in wanted.items() if value is not None})
    )


def _start(deal: Any, seed: Any, board: Any, game: Game | str) -> tuple[Position, Deal | None]:
    if sum(each is not None for each in (deal, seed, board)) != 1:
        raise FortressError("give one of a deal, a seed or a board")
    if board is not None:
        return board if isinstance(board, Position) else parse_board(board, game), None
    number = check_deal(deal) if seed is None else seed_deals([seed])[0]
    return deals.deal(number, game), number
