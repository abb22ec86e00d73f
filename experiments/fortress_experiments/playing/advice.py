"""What the solver tells a player."""

from typing import NamedTuple

from fortress_env.moves import replay
from fortress_env.position import Position
from fortress_env.render.scene import ENDINGS
from fortress_env.render.theme import Tone
from fortress_env.solver import Budget, Verdict, solve
from fortress_env.states import States
from fortress_experiments.watching.recording import Recording
from fortress_experiments.watching.review import moves_in_words, review

_PATIENCE = Budget(seconds=10)


class Advice(NamedTuple):
    words: str
    tone: Tone
    action: int | None = None  # the first move of a win


def safe_action(position: Position) -> int | None:
    """A move to a foundation that cannot cost the win: one that `auto_foundation` would make."""
    actions, counts = States.of([position]).safe_moves()
    return int(actions[0, 0]) if counts[0] else None


class Adviser:
    def __init__(self) -> None:
        # Hints keep to one win: fresh solutions from each position could lead round in a circle.
        self._win: dict[Position, list[int]] = {}

    def advise(self, start: Position, actions: list[int]) -> Advice:
        game = Recording(start, actions, "you")
        position = game.positions[-1]
        if game.ending == "won":
            return Advice(ENDINGS["won"], Tone.GOOD)
        if position not in self._win:
            solution = solve(position, budget=_PATIENCE)
            if solution.verdict is Verdict.UNKNOWN:
                return Advice("The solver cannot tell whether this can be won", Tone.PLAIN)
            if not solution.winnable:
                return Advice(_how_it_was_lost(game), Tone.BAD)
            line = solution.actions
            self._win = {each: line[at:] for at, each in enumerate(replay(position, line[:-1]))}
        line = self._win[position]
        return Advice(
            f"This can still be won: the solver takes {moves_in_words(len(line))}", Tone.GOOD, line[0]
        )


def _how_it_was_lost(game: Recording) -> str:
    reviewed = review(game, _PATIENCE)
    if reviewed.verdicts[0] is Verdict.UNWINNABLE:
        return "This deal cannot be won, however it is played"
    if reviewed.last_winnable is None:
        return "This cannot be won"
    too_many = len(game.actions) - reviewed.last_winnable
    return f"This can no longer be won. Undo {moves_in_words(too_many)} and it can"
