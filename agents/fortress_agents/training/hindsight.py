"""Finds where the learner's own games were thrown away, and has the solver label those positions.

Reward spreads the blame for a loss over many choices. A bisection puts it on one, for a few brief searches.
"""

import functools
from collections.abc import Iterator

import numpy as np

from fortress_agents.network.model import Heads
from fortress_agents.training.exercises import Exercise, Losses
from fortress_agents.training.imitation import lesson_settings
from fortress_agents.training.lessons import Lessons, make_lessons, row_losses
from fortress_agents.training.rollouts import Rollout
from fortress_env.games import Game
from fortress_env.solver import probe
from fortress_env.states import States

_POSITIONS = 1000


def exercises_from(tables: list[tuple[Game, Lessons]]) -> Iterator[Exercise]:
    """Imitation's, but for the very logits that PPO trains."""
    count = sum(len(lessons.cost) for _, lessons in tables)

    def grade(lessons: Lessons, temperature: float, output: Heads) -> Losses:
        played = output._replace(preferences=output.logits, keeps_win=None)
        return {name: loss.sum() / count for name, loss in row_losses(played, lessons, temperature).items()}

    for game, lessons in tables:
        if len(lessons.cost):
            own_grade = functools.partial(grade, lessons, lesson_settings(game).temperature)
            yield Exercise(States.of(lessons.observations, game), lessons.masks, own_grade)


def lessons_from(rollout: Rollout) -> Lessons:
    states = rollout.states
    order = np.argsort(rollout.games, kind="stable")  # each game's choices together, in order
    firsts = np.flatnonzero(np.diff(rollout.games[order], prepend=-1))
    lasts = np.append(firsts[1:], len(order)) - 1

    def wins_after(places: np.ndarray) -> np.ndarray:
        after = states[order[places]].step(rollout.actions[order[places]])[0]
        return probe(after, limit=_POSITIONS).won

    lost = ~wins_after(lasts)
    firsts, lasts = firsts[lost], lasts[lost]
    was_won = probe(states[order[firsts]], limit=_POSITIONS).won
    earliest, latest = firsts[was_won], lasts[was_won]  # that the losing choice can be
    while len(rows := np.flatnonzero(earliest < latest)):
        middles = (earliest[rows] + latest[rows]) // 2
        won = wins_after(middles)
        earliest[rows[won]], latest[rows[~won]] = middles[won] + 1, middles[~won]
    lessons = make_lessons(states[order[earliest]], lesson_settings(states.game))
    return lessons.take(np.isfinite(lessons.cost).any(axis=1) & (lessons.masks.sum(axis=1) > 1))
