"""Turns positions into the network's input: tokens, the links between them, and the moves to score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fortress_agents.network.encoding.bags import Bags
from fortress_agents.network.encoding.features import MOVE_LINK_COUNT, describe_move, describe_token
from fortress_agents.network.encoding.links import linked_cards
from fortress_agents.network.encoding.outlook import describe_outlook
from fortress_agents.network.encoding.survey import (
    NO_TOKEN,
    find_loosening_rounds,
    find_needs,
    find_tokens,
    new_survey,
)
from fortress_env.cards import CARD_COUNT, SUIT_COUNT
from fortress_env.engine.jit import fixed_types, kernel
from fortress_env.engine.primitives import lowest_bit, signed
from fortress_env.states import States

_PADDING = 64  # oneDNN prepares a routine for each shape of matrix, so keep those few


class Inputs(NamedTuple):
    """What a network reads."""

    features: int
    move_features: int
    outlook: bool
    slices: int  # equal parts of a token's state
    wiring: np.ndarray  # rows of (link, slice): what a layer hears at each token


class Encoding(NamedTuple):
    """Tokens and moves are followed by some blank ones, which nothing links to."""

    features: np.ndarray
    links: Bags  # of slices, for each token and each row of the wiring
    boards: Bags  # of tokens, for each position
    move_features: np.ndarray
    move_links: Bags  # of one token or none, `MOVE_LINK_COUNT` for each move
    move_boards: Bags  # of its position, for each move
    move_board: np.ndarray
    move_action: np.ndarray


def encode(parts: Sequence[tuple[States, np.ndarray]], inputs: Inputs) -> Encoding:
    """Each part's states, and the card moves that its masks allow."""
    allowed = [np.nonzero(masks[:, :-1]) for _, masks in parts]
    move_board, move_action = map(np.concatenate, zip(*allowed, strict=True))
    boards = sum(len(states) for states, _ in parts)
    most, moves, wires = _padded(CARD_COUNT * boards), _padded(len(move_board)), len(inputs.wiring)
    features = np.zeros((most, inputs.features), np.float32)
    # Of a token's links, only those along its pile can lead to more than four others.
    links = Bags(
        np.empty(most * (SUIT_COUNT * wires + CARD_COUNT), np.int32), np.empty(most * wires + 1, np.int32)
    )
    firsts = np.zeros(boards + 1, np.int32)
    move_features = np.zeros((moves, inputs.move_features), np.float32)
    move_tokens = np.full((moves, MOVE_LINK_COUNT), NO_TOKEN, np.int32)
    board = move = links.offsets[0] = 0
    for (states, _), (rows, _) in zip(parts, allowed, strict=True):
        own = slice(move, move + len(rows))
        _encode(
            *(states.config, states.slots, inputs.outlook, inputs.slices, inputs.wiring, features, *links),
            *(firsts[board:], move_features[own], move_tokens[own], move_board[own], move_action[own]),
        )
        move_board[own] += board
        board, move = board + len(states), own.stop
    count = int(firsts[-1])
    entries = links.offsets[count * wires]
    links.offsets[count * wires : _padded(count) * wires + 1] = entries
    is_linked = move_tokens.ravel() != NO_TOKEN
    return Encoding(
        features[: _padded(count)],
        Bags(links.rows[:entries], links.offsets[: _padded(count) * wires + 1]),
        Bags(np.arange(count, dtype=np.int32), firsts),
        move_features,
        Bags(move_tokens.ravel()[is_linked], np.append(0, is_linked).cumsum(dtype=np.int32)),
        Bags(move_board.astype(np.int32), np.arange(moves + 1, dtype=np.int32).clip(max=len(move_board))),
        move_board,
        move_action,
    )


def _padded(count: int) -> int:
    return (count // _PADDING + 1) * _PADDING


@kernel
def _encode_all(
    config: np.ndarray,
    slots: np.ndarray,
    outlook: bool,
    slices: int,
    wiring: np.ndarray,
    features: np.ndarray,
    heard: np.ndarray,
    offsets: np.ndarray,
    firsts: np.ndarray,
    move_features: np.ndarray,
    move_tokens: np.ndarray,
    move_board: np.ndarray,
    move_action: np.ndarray,
) -> None:
    rules, survey = config[0].rules, new_survey()
    first, move = signed(firsts[0]), 0
    bags = first * len(wiring)
    entries = signed(offsets[bags])
    for row in range(len(slots)):
        tableau, described = slots[row], 0
        find_tokens(rules, tableau, survey, first)
        find_loosening_rounds(rules, tableau, survey)
        for index in range(survey.count):
            base = survey.in_order[index]
            described = describe_token(rules, tableau, survey, base, features[first + index])
            linked = linked_cards(rules, tableau, survey, base)
            for wire in range(len(wiring)):
                cards = linked[wiring[wire, 0]]
                while cards:
                    heard[entries] = survey.token[lowest_bit(cards)] * slices + wiring[wire, 1]
                    cards, entries = cards & (cards - 1), entries + 1
                bags += 1
                offsets[bags] = entries
        if outlook and survey.count:
            find_needs(rules, survey)
            describe_outlook(rules, tableau, survey, features[first:], described)
        while move < len(move_board) and move_board[move] == row:
            describe_move(rules, tableau, survey, move_action[move], move_features[move], move_tokens[move])
            move += 1
        first = firsts[row + 1] = first + survey.count


_encode = fixed_types(_encode_all)
