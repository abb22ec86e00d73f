"""What the solver makes of an episode: where it could still be won, and how."""

from dataclasses import dataclass

from fortress_env.cards import CARD_COUNT
from fortress_env.solver import Budget, Verdict, find_blunders, solve, solve_many
from fortress_experiments.watching.recording import Recording

_SKIM = Budget(positions=20_000)


@dataclass(frozen=True)
class Review:
    verdicts: list[Verdict]  # for each position

    @property
    def last_winnable(self) -> int | None:
        count = self.verdicts.count(Verdict.WINNABLE)
        return count - 1 if count else None

    @property
    def losing_move(self) -> int | None:
        """The move, counted from 1, that led from a proven win to a proven loss."""
        at = self.last_winnable
        return at + 1 if at is not None and self.verdicts[at + 1 : at + 2] == [Verdict.UNWINNABLE] else None


def review(recording: Recording, budget: Budget = Budget()) -> Review:
    """A lost game stays lost, so a few proofs settle every position."""
    positions, start = recording.positions, recording.start
    if recording.ending == "won":
        return Review([Verdict.WINNABLE] * len(positions))
    first, last = solve_many([start, positions[-1]], budget=budget).verdicts
    if last is Verdict.WINNABLE:
        return Review([last] * len(positions))
    if first is Verdict.UNWINNABLE:
        return Review([first] * len(positions))
    if first is Verdict.WINNABLE:
        (blunder,) = find_blunders(start.observation[None], [recording.actions], start.game, budget)
        if blunder is not None:
            return _spread(len(positions), blunder, blunder + 1)
    skimmed = [first, *solve_many(positions[1:-1], start.game, budget=_SKIM).verdicts, last][: len(positions)]
    winnable = [at for at, verdict in enumerate(skimmed) if verdict is Verdict.WINNABLE]
    lost = [at for at, verdict in enumerate(skimmed) if verdict is Verdict.UNWINNABLE]
    return _spread(len(positions), max(winnable, default=-1), min(lost, default=len(positions)))


def _spread(count: int, last_winnable: int, first_lost: int) -> Review:
    won, unknown = (
        [Verdict.WINNABLE] * (last_winnable + 1),
        [Verdict.UNKNOWN] * (first_lost - last_winnable - 1),
    )
    return Review(won + unknown + [Verdict.UNWINNABLE] * (count - first_lost))


def rescue(recording: Recording, fork: int) -> Recording | None:
    """The episode's first `fork` actions, and then the solver's win."""
    solution = solve(recording.positions[fork])
    if not solution.winnable:
        return None
    player = f"solver's line from move {fork + 1}"
    return Recording(recording.start, recording.actions[:fork] + solution.actions, player, recording.deal)


def summary(recording: Recording, reviewed: Review) -> str:
    """How the episode went, in a sentence or two."""
    illegal, up = len(recording.illegal), recording.positions[-1].cards_up
    moves = moves_in_words(len(recording.actions)) + (f", {illegal} of them illegal" if illegal else "")
    if recording.ending == "won":
        return "Won from the start." if recording.start.cards_up == CARD_COUNT else f"Won in {moves}."
    ended = f"{up} of {CARD_COUNT} cards up after {moves}."
    if reviewed.losing_move:
        return f"{ended} Move {reviewed.losing_move} lost the game."
    if reviewed.verdicts[0] is Verdict.UNWINNABLE:
        return f"{ended} This game could not be won from the start."
    if reviewed.verdicts[-1] is Verdict.WINNABLE:
        return f"{ended} The game could still be won."
    return f"{ended} The solver could not tell which move, if any, lost the game."


def rescue_summary(line: Recording, player: str, fork: int) -> str:
    shared = f"After {moves_in_words(fork)} by {player}" if fork else f"In place of {player}"
    return f"{shared}, the solver wins in {moves_in_words(len(line.actions) - fork)}."


def moves_in_words(count: int) -> str:
    return f"{count} move{'' if count == 1 else 's'}"
