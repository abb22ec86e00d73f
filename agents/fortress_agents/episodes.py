"""Plays one episode from each given position in the default environment, and names how each ended."""

from dataclasses import dataclass

import numpy as np

from fortress_agents.builtin.assisted_agent import in_default_game
from fortress_agents.protocol import GIVE_UP, Agent, checked_actions
from fortress_env.cancellation import raise_if_cancelled
from fortress_env.cards import CARD_COUNT
from fortress_env.deals import seed_streams
from fortress_env.games import STEP_LIMIT, Game
from fortress_env.moves import replay_compacts
from fortress_env.position import Position
from fortress_env.states import States

OUTCOMES = ("won", "stuck", "gave_up", "loop", "timeout")
_LOOP_WINDOW = 100


@dataclass(frozen=True)
class Episode:
    outcome: str
    cards: int
    actions: list[int]
    illegal: list[int]  # the indices of the actions that were illegal, and so changed nothing


def play(agent: Agent, game: Game, compacts: np.ndarray) -> list[Episode]:
    count, agent = len(compacts), in_default_game(agent)
    states = States.of(compacts, game, observation=getattr(agent, "observation", "planes"))
    live = np.arange(count)
    if hasattr(agent, "reset"):
        agent.reset(game, seed_streams(int.from_bytes(compact.tobytes(), "little") for compact in compacts))
    actions = np.empty((count, STEP_LIMIT), np.uint8)
    illegal = np.zeros((count, STEP_LIMIT), np.bool_)
    lengths, cards = np.zeros(count, np.int64), np.zeros(count, np.int64)
    gave_up, out_of_steps = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    for step in range(STEP_LIMIT):
        if not len(live):
            break
        raise_if_cancelled()
        masks = states.masks
        cannot_move = masks[:, game.concede].copy()
        chosen = checked_actions(agent.act(states.observations, masks, live.copy()), len(live), game)
        quitting = (chosen == GIVE_UP) & ~cannot_move
        chosen[chosen == GIVE_UP] = game.concede  # ignored where a card can move
        states, _ = states.step(chosen)
        actions[live, step], illegal[live, step] = chosen, states.illegal
        if (over := states.ended | quitting).any():
            done = live[over]
            lengths[done], cards[done] = step + 1 - quitting[over], states.cards[over]
            gave_up[done] = quitting[over]
            out_of_steps[done] = ~states.terminated[over]
            states, live = states[~over], live[~over]
    episodes, erred = [], set(np.flatnonzero(illegal.any(axis=1)).tolist())
    for row, (length, up) in enumerate(zip(lengths.tolist(), cards.tolist(), strict=True)):
        played = actions[row, :length].tolist()
        outcome = "won" if up == CARD_COUNT else "gave_up" if gave_up[row] else "stuck"
        if outcome == "stuck" and out_of_steps[row]:
            outcome = "loop" if _is_looping(Position(game, compacts[row].tobytes()), played) else "timeout"
        episodes.append(
            Episode(outcome, up, played, illegal[row, :length].nonzero()[0].tolist() if row in erred else [])
        )
    return episodes


def _is_looping(start: Position, actions: list[int]) -> bool:
    positions = [compact.tobytes() for compact in replay_compacts(start, actions)]
    return set(positions[-_LOOP_WINDOW:]) <= set(positions[:-_LOOP_WINDOW])
