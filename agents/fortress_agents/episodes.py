"""Plays one episode from each given position in the default environment, and names how each ended."""

from dataclasses import dataclass

import numpy as np

from fortress_agents.protocol import GIVE_UP, Agent
from fortress_env.batch import Batch
from fortress_env.cancellation import raise_if_cancelled
from fortress_env.cards import CARD_COUNT
from fortress_env.deals import NO_NUMBER, seed_streams
from fortress_env.errors import FortressError
from fortress_env.games import STEP_LIMIT, Game
from fortress_env.moves import replay_compacts
from fortress_env.options import Options
from fortress_env.position import Position

OUTCOMES = ("won", "stuck", "gave_up", "loop", "timeout")
_LOOP_WINDOW = 100


@dataclass(frozen=True)
class Episode:
    outcome: str
    cards: int
    actions: list[int]
    illegal: list[int]  # the indices of the actions that were illegal, and so changed nothing


def play(agent: Agent, game: Game, compacts: np.ndarray) -> list[Episode]:
    count = len(compacts)
    batch = Batch(game, count, Options(observation=getattr(agent, "observation", "planes")), STEP_LIMIT)
    live = np.arange(count)
    batch.start(live, compacts, NO_NUMBER)
    if hasattr(agent, "reset"):
        agent.reset(game, seed_streams(int.from_bytes(compact.tobytes(), "little") for compact in compacts))
    actions = np.empty((count, STEP_LIMIT), np.uint8)
    illegal = np.zeros((count, STEP_LIMIT), np.bool_)
    lengths, cards = np.zeros(count, np.int64), np.zeros(count, np.int64)
    gave_up, out_of_steps = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    report = batch.look()
    observations, masks = report.observations, report.masks.view(np.bool_)
    for step in range(STEP_LIMIT):
        raise_if_cancelled()
        cannot_move = masks[:, game.concede].copy()
        chosen = _checked(agent.act(observations, masks, live.copy()), len(live), game)
        quitting = (chosen == GIVE_UP) & ~cannot_move
        chosen[chosen == GIVE_UP] = game.concede  # ignored where a card can move
        report = batch.step(chosen)
        actions[live, step], lengths[live], cards[live] = chosen, step + 1 - quitting, report.cards
        illegal[live, step] = report.illegal
        gave_up[live], out_of_steps[live] = quitting, report.truncated & ~report.terminated
        observations, masks = report.observations, report.masks.view(np.bool_)
        if not (going := ~(report.ended | quitting)).all():
            if not going.any():
                break
            batch, live, observations, masks = (
                batch.select(going),
                live[going],
                observations[going],
                masks[going],
            )
    episodes = []
    for row, (length, up) in enumerate(zip(lengths.tolist(), cards.tolist(), strict=True)):
        played = actions[row, :length].tolist()
        outcome = "won" if up == CARD_COUNT else "gave_up" if gave_up[row] else "stuck"
        if outcome == "stuck" and out_of_steps[row]:
            outcome = "loop" if _is_looping(Position(game, compacts[row].tobytes()), played) else "timeout"
        episodes.append(Episode(outcome, up, played, np.flatnonzero(illegal[row, :length]).tolist()))
    return episodes


def _checked(answer: object, count: int, game: Game) -> np.ndarray:
    chosen = np.asarray(answer)
    if chosen.shape != (count,) or chosen.dtype.kind not in "iu":
        raise FortressError(
            f"act must return {count} whole numbers, not {chosen.dtype} of shape {chosen.shape}"
        )
    if (wrong := chosen[(chosen < GIVE_UP) | (chosen > game.concede)]).size:
        raise FortressError(f"act returned {wrong[0]}: an action is from 0 to {game.concede}, or GIVE_UP")
    return chosen.astype(np.int64)


def _is_looping(start: Position, actions: list[int]) -> bool:
    positions = [compact.tobytes() for compact in replay_compacts(start, actions)]
    return set(positions[-_LOOP_WINDOW:]) <= set(positions[:-_LOOP_WINDOW])
