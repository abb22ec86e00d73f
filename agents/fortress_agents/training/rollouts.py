"""The learner's own games, and what each choice in them turned out to be worth."""

from typing import NamedTuple

import numpy as np

from fortress_agents.builtin.choosing import REVISIT_COST, earlier_visits
from fortress_agents.training.run import Run
from fortress_agents.training.tables import Table
from fortress_env.cards import CARD_COUNT
from fortress_env.states import States

# A game is as good as settled by its value, as a share of the reward that is left:
_HOPELESS = 0.1  # below this much of the table's mean, since at first every game looks hopeless
_SAFE = 0.8


class Rollout(NamedTuple):
    """A row for each position that offered a choice."""

    states: States
    penalties: np.ndarray  # what earlier visits took off each logit
    actions: np.ndarray
    log_chances: np.ndarray  # of those actions
    returns: np.ndarray
    advantages: np.ndarray
    games: np.ndarray  # equal for the rows of one episode


def roll_out(
    run: Run, table: Table, length: int, gamma: float, lambda_: float, skip_settled: float, retried: float
) -> Rollout:
    """Plays `length` steps in every game. Forced moves need no network: value passes through them."""
    size = len(table.states)
    chose, cut, ended = (np.zeros((length, size), np.bool_) for _ in range(3))
    values, rewards = np.zeros((length + 1, size)), np.zeros((length, size))
    seen = []
    for step in range(length):
        masks = table.states.masks
        actions, chose[step] = masks.argmax(axis=1), masks.sum(axis=1) > 1
        states = table.states[chose[step]]
        logits, values[step, chose[step]] = run.judge(states)
        penalties = (REVISIT_COST * earlier_visits(states)).astype(np.float32)
        actions[chose[step]], log_chances = _sample(logits - penalties, run.random)
        seen.append((states, penalties, actions[chose[step]], log_chances))
        hopeless, safe = np.zeros((2, size), np.bool_)
        hopeless[chose[step]], safe[chose[step]] = _settled(states, values[step, chose[step]])
        # A game that is cut short still gives the step before it a value to go by.
        cut[step] = (hopeless | safe) & (run.random.random(size) < skip_settled)
        after, rewards[step] = table.states.step(actions)
        ended[step] = after.ended
        cut[step] &= ~ended[step]
        lost = np.where(ended[step], ~after.won, hopeless)
        table.go_on(after, cut[step], lost & (run.random.random(size) < retried))
    values[length] = run.judge(table.states)[1]

    advantages, later = np.zeros((length, size)), np.zeros(size)
    for step in reversed(range(length)):
        expected = rewards[step] + gamma * values[step + 1] * ~ended[step]
        values[step] = np.where(chose[step], values[step], expected)
        carried = gamma * np.where(chose[step], lambda_, 1) * later * ~ended[step]
        later = advantages[step] = (expected - values[step] + carried) * ~cut[step]
    states_seen, *arrays = zip(*seen, strict=True)
    kept, over = ~cut[chose], cut | ended
    columns = [np.concatenate(parts)[kept] for parts in arrays]
    columns += [array[chose][kept].astype(np.float32) for array in (values[:-1] + advantages, advantages)]
    columns.append((np.arange(size) + size * (over.cumsum(axis=0) - over))[chose][kept])
    return Rollout(States.concatenate(states_seen)[kept], *columns)


def _sample(logits: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    logits = logits - logits.max(axis=1, keepdims=True)
    totals = np.exp(logits).cumsum(axis=1, dtype=np.float64)
    actions = (totals > random.random((len(totals), 1)) * totals[:, -1:]).argmax(axis=1)
    return actions, (logits[np.arange(len(logits)), actions] - np.log(totals[:, -1])).astype(np.float32)


def _settled(states: States, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    left = 1 - states.cards / CARD_COUNT if states.options.reward == "cards" else 1
    shares = values / np.maximum(left, 1 / CARD_COUNT)
    return shares < _HOPELESS * shares.sum() / max(len(shares), 1), shares > _SAFE
