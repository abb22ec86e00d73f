"""Marks a written solution, exactly."""

from dataclasses import dataclass
from typing import Any

from fortress_env.cards import CARD_COUNT
from fortress_env.errors import FortressError
from fortress_env.games import STEP_LIMIT, Game
from fortress_env.inputs import read_positions
from fortress_env.moves import after_action
from fortress_env.notation import why_illegal
from fortress_env.position import Position
from fortress_env.solver import Budget, find_blunders, solve_many
from fortress_env.text.reading import LONGEST_ANSWER, Written, read_moves


@dataclass(frozen=True)
class AnswerScore:
    """Indexes count the answer's moves from 0. Nothing after the first illegal move is played."""

    won: bool
    cards: int  # on the foundations at the end
    first_illegal: int | None  # a move that the rules refuse, or that cannot be read
    losing_move: int | None  # from a proven win to a proven loss
    reason: str | None  # why it is no win
    actions: list[int]  # those that were played


def score_answer(
    position: Any, text: Any, game: Game | str | None = None, *, budget: Budget = Budget()
) -> AnswerScore:
    """Replay the moves in `text` from a `Position`, deal or board. Whatever the text, it gets a score."""
    game, compacts, _ = read_positions([position], game, guess_game=False)
    start = Position._unchecked(game, compacts.tobytes())
    is_text = isinstance(text, str) and len(text) <= LONGEST_ANSWER
    moves = read_moves(text) if is_text else []
    actions, cards, fault = _play(start, moves[:STEP_LIMIT])
    if cards == CARD_COUNT:
        return AnswerScore(True, cards, None, None, None, actions)
    if fault:
        reason = f"move {len(actions) + 1}: {fault}"
    elif not is_text:
        reason = f"an answer is text of at most {LONGEST_ANSWER:,} characters"
    elif len(actions) == STEP_LIMIT:
        reason = f"an episode has at most {STEP_LIMIT} moves"
    else:
        reason = f"the moves end with {cards} cards up" if moves else "no move was found in the answer"
    was_winnable = bool(actions) and solve_many(compacts, game, budget=budget).winnable[0]
    losing = find_blunders(compacts, [actions], game, budget)[0] if was_winnable else None
    return AnswerScore(False, cards, len(actions) if fault else None, losing, reason, actions)


def _play(position: Position, moves: list[Written]) -> tuple[list[int], int, str | None]:
    """The legal actions, the cards up after them, and what is wrong with the next move."""
    actions: list[int] = []
    for move in moves:
        if position.cards_up == CARD_COUNT or move.parts == ("concede",):
            break
        try:
            action = move.action(position)
        except FortressError as error:
            return actions, position.cards_up, str(error)
        after = after_action(position, action)
        if after.compact == position.compact and (fault := why_illegal(position, action)):
            return actions, position.cards_up, fault
        actions.append(action)
        position = after
    return actions, position.cards_up, None
