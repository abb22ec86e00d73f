"""Finds an episode in a file written by `evaluate` or `solve`."""

from pathlib import Path
from typing import Any

from fortress_env.boards import parse_board
from fortress_env.deals import check_deal, deal
from fortress_env.errors import FortressError
from fortress_env.games import STEP_LIMIT, Game, get_game
from fortress_env.terminal import printable
from fortress_experiments.jobs.results_file import Line, read_lines
from fortress_experiments.watching.recording import Recording


def find_recording(path: Path, number: int | None, wanted: dict[str, Any]) -> Recording:
    """The first episode that has all the `wanted` values, and is line `number` if that is given."""
    count = 0
    for count, line in enumerate(read_lines(path), 1):
        # A line from `solve` has a verdict where one from `evaluate` has an outcome.
        values = {"agent": "solver", "outcome": line.get("verdict")} | line
        if number in (None, count) and all(_fits(values.get(key), value) for key, value in wanted.items()):
            try:
                return _read_recording(values)
            except FortressError as error:
                raise FortressError(f"{path}, line {count}: {error}") from None
    asked = [] if number is None else [f"line {number}"]
    asked += [f"{key} {value.name if isinstance(value, Game) else value}" for key, value in wanted.items()]
    if not count:
        raise FortressError(f"{path} is empty")
    raise FortressError(f"{path} has no episode with {' and '.join(asked)} (its lines are 1 to {count:,})")


def _fits(value: Any, wanted: Any) -> bool:
    """A game has many texts."""
    try:
        return (get_game(value) if isinstance(wanted, Game) else value) == wanted
    except FortressError:
        return False


def _read_recording(line: Line) -> Recording:
    actions = line.get("actions")
    if "game" not in line or not isinstance(actions, list):
        raise FortressError("an episode needs a game and a list of actions")
    if len(actions) > STEP_LIMIT:
        raise FortressError(f"an episode has at most {STEP_LIMIT} actions, not {len(actions):,}")
    game = get_game(line["game"])
    if line.get("deal") is None and "board" not in line:
        raise FortressError("an episode needs a deal or a board")
    number = None if line.get("deal") is None else check_deal(line["deal"])
    start = parse_board(line["board"], game) if number is None else deal(number, game)
    player = f"{line['agent']} on {line['file']}" if "file" in line else str(line["agent"])
    recording = Recording(start, actions, printable(player[:200]), number, str(line["outcome"]))
    if recording.ending != "won" and recording.outcome in ("won", "winnable"):
        raise FortressError(f"this is no win: {recording.first_illegal() or 'cards are left at the end'}")
    return recording
