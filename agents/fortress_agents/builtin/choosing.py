"""Agents that think in the assisted game and play in the default one.

A *choice* is an action of the environment with all four assists on: it carries a whole run, is followed
by the safe foundation moves, and does not repeat a position. It is played out one card at a time.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fortress_agents.protocol import GIVE_UP
from fortress_env.batch import Batch, Report
from fortress_env.engine.jit import kernel
from fortress_env.engine.primitives import byte
from fortress_env.engine.records import HISTORY, MOVE_LIST
from fortress_env.engine.runs import carried
from fortress_env.engine.step import advance, begin, is_legal, refresh
from fortress_env.engine.tableau import load
from fortress_env.games import Game
from fortress_env.notation import describe_action, split_action
from fortress_env.options import ALL_ASSISTS, Options
from fortress_env.position import Position, to_compact

CHOICE_OPTIONS = Options(observation="compact", **ALL_ASSISTS)


def choice_batch(
    game: Game, size: int, most_visits: int = 1, step_limit: int | None = None, **options: Any
) -> Batch:
    batch = Batch(game, size, replace(CHOICE_OPTIONS, **options), step_limit)
    batch.config["most_visits"] = most_visits
    return batch


class ChoosingAgent(ABC):
    observation = "compact"
    most_visits = 1  # to any one position

    def reset(self, game: Game, seeds: np.ndarray) -> None:
        self.game = game
        self._batch = choice_batch(game, len(seeds), self.most_visits)
        self._moves = np.zeros(len(seeds), MOVE_LIST)
        self._played = np.full(len(seeds), -1)

    @abstractmethod
    def choose(self, games: Batch, episodes: np.ndarray) -> np.ndarray:
        """A choice, or `GIVE_UP`, for each of these games, all of which have one to make."""

    def act(self, observations: np.ndarray, masks: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        batch, moves, played = self._batch, self._moves, self._played
        episodes = np.arange(batch.size)[episodes]
        state = (batch.config, batch.slots, batch.histories, moves)
        if (new := played[episodes] < 0).any():
            _begin(*state, episodes[new], to_compact(observations[new], self.game))
            played[episodes[new]] = 0
        idle = episodes[played[episodes] == moves["count"][episodes]]
        idle = idle[batch.slots["legal"][idle, self.game.piles] == 0]  # the others can only concede
        if len(idle):
            choices = np.array(self.choose(batch.select(idle), idle), np.int64).reshape(len(idle))
            _advance(*state, idle, choices)
            played[idle] = 0
        ready = played[episodes] < moves["count"][episodes]
        actions = np.full(len(episodes), GIVE_UP)
        actions[ready] = moves["actions"][episodes[ready], played[episodes[ready]]]
        played[episodes[ready]] += 1
        return actions


@kernel
def _begin(
    config: np.ndarray,
    slots: np.ndarray,
    histories: np.ndarray,
    moves: np.ndarray,
    rows: np.ndarray,
    compacts: np.ndarray,
) -> None:
    for index in range(len(rows)):
        row = rows[index]
        load(config[0].rules, slots[row], compacts[index])
        begin(config[0], slots[row], histories[row], moves[row])
        refresh(config[0], slots[row], histories[row])


@kernel
def _advance(
    config: np.ndarray,
    slots: np.ndarray,
    histories: np.ndarray,
    moves: np.ndarray,
    rows: np.ndarray,
    choices: np.ndarray,
) -> None:
    rules = config[0].rules
    for index in range(len(rows)):
        row, choice = rows[index], choices[index]
        moves[row].count = 0
        if 0 <= choice < rules.piles * rules.piles and is_legal(rules, slots[row], byte(choice)):
            advance(config[0], slots[row], histories[row], choice, moves[row])
            refresh(config[0], slots[row], histories[row])


class Successors(NamedTuple):
    """One row for each choice of each game."""

    parents: np.ndarray
    choices: np.ndarray
    games: Batch
    report: Report
    keys: np.ndarray  # the same for positions that differ only in the order of their piles


def successors(games: Batch) -> Successors:
    parents, choices = np.nonzero(games.look().masks[:, :-1])
    children = games.select(parents)
    return Successors(parents, choices, children, children.step(choices), position_keys(children))


def earlier_visits(games: Batch) -> np.ndarray:
    """For each game and choice, how often the game has been where that choice leads."""
    children, visits = successors(games), np.zeros((games.size, games.action_count))
    remembered = children.games.slots["remembered"][:, None]
    recent = children.games.histories[:, : remembered.max(initial=0)]
    matches = (recent == children.keys[:, None]) & (np.arange(recent.shape[1]) < remembered)
    visits[children.parents, children.choices] = matches.sum(axis=1) - 1
    return visits


def position_keys(games: Batch) -> np.ndarray:
    return games.histories[np.arange(games.size), (games.slots["remembered"] - 1) % HISTORY]


def describe_choice(games: Batch, row: int, choice: int) -> str:
    """In words. Where a run moves in order, the card named is its deepest, as that is the one which fits."""
    position = games.position(row)
    source, target = split_action(games.game, choice)
    count = (
        1
        if source in (target, games.game.piles)
        else _carried_count(games.config, games.slots, row, source, target)
    )
    if count > 1 and not games.config["rules"]["runs_turn_over"][0]:
        piles = [cards[: 1 - count] if pile == source else cards for pile, cards in enumerate(position.piles)]
        spare = next(pile for pile in range(games.game.columns) if pile not in (source, target))
        piles[spare] += position.piles[source][1 - count :]
        position = Position.from_piles(piles, games.game)
    return describe_action(position, choice) + (f" (a run of {count})" if count > 1 else "")


@kernel
def _carried_count(config: np.ndarray, slots: np.ndarray, row: int, source: int, target: int) -> int:
    return carried(config[0].rules, slots[row], source, target)[1]
