"""Finds the moves in an answer, as people and language models write them. It never raises."""

import json
import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

from fortress_env.cards import read_card
from fortress_env.errors import FortressError
from fortress_env.notation import parse_action, pile_name
from fortress_env.position import Position
from fortress_env.text.grammar import Parts, Reading, read_line

LONGEST_ANSWER = 2_000_000

_THOUGHTS_END = re.compile(r"</(?:think|thinking|reasoning|scratchpad)>", re.IGNORECASE)
_ANSWER_TAG = re.compile(r"<(/?)(?:answer|solution|moves)>", re.IGNORECASE)
_MOVE_TAG = re.compile(r"<move>([^<]{0,300})</move>", re.IGNORECASE)
_HEADING = re.compile(
    r"\b(?:final answer|my move|(?:my|the) (?:answer|solution) is)[* ]{0,3}(?::|$)"
    r"|^[#* ]{0,9}(?:answer|solution|moves)[* ]{0,3}(?::|$)",
    re.IGNORECASE | re.MULTILINE,
)
_NUMBERING = re.compile(
    r"[\s*_#>|(\[]{0,20}(?:(?:step|move) ?#?)?([0-9]{1,3})\*{0,2}(?: ?[.):\]|]| [-–—] (?=\D|[0-9]{1,2}\S))",
    re.IGNORECASE,
)
_RUNNING_NUMBER = re.compile(r"(?<!\S)([0-9]{1,3})[.)] (?![0-9]{1,3}[.)] )")
_BULLET = re.compile(r"\s{0,20}[-*•+] ")
_SOURCE_KEYS, _TARGET_KEYS = (
    ("card", "from", "source", "src"),
    ("to", "target", "destination", "dest", "onto"),
)
_LIST_KEYS = ("moves", "solution", "answer", "move", "action")


class Written(NamedTuple):
    """A move as `parse_action` reads it, or with no parts something that was meant for one."""

    parts: Parts
    line: str

    def action(self, position: Position, carries_runs: bool = False) -> int:
        """Raises a `FortressError` that says why it names no action."""
        if not self.parts:
            raise FortressError(f"cannot read a move in {self.line.strip()[:60]!r}")
        parts = self.parts
        if carries_runs and (card := read_card(parts[0])) is not None:  # which may lie deep in its run
            piles = (
                pile_name(position.game, pile) for pile, cards in enumerate(position.piles) if card in cards
            )
            parts = next(piles, parts[0]), parts[-1]
        return parse_action(position, " ".join(parts))


class _Item(NamedTuple):
    line: str
    reading: Reading

    def written(self, is_a_move: bool = False) -> list[Written]:
        """A line with no move in it stands for an unreadable one if it was meant for one."""
        unreadable = [()] if is_a_move or self.reading.is_plain else []
        return [Written(parts, self.line) for parts in self.reading.moves or unreadable]


def read_moves(text: str) -> list[Written]:
    """The moves of the part that is marked as the answer, if one is, or else of the whole text."""
    text = _THOUGHTS_END.split(text)[-1]
    for part in _marked_parts(text):
        moves = _read_part(part)
        if any(move.parts for move in moves):
            return moves
    return _read_part(text)


def _marked_parts(text: str) -> Iterator[str]:
    """The surest mark first."""
    tags = list(_ANSWER_TAG.finditer(text))
    if closed := [(one, other) for one, other in pairwise(tags) if other[1] and not one[1]]:
        yield text[closed[-1][0].end() : closed[-1][1].start()]
    if tags and not tags[-1][1]:
        yield text[tags[-1].end() :]
    if len(parts := _HEADING.split(text)) > 1:
        yield parts[-1]
    if 2 < len(fenced := text.split("```")) < 5:  # several blocks may be boards, or stages of one solution
        yield fenced[1]


def _read_part(text: str) -> list[Written]:
    """Where moves stand in a list, the prose around it is left out."""
    numbered: list[list[_Item]] = []  # a new list begins where the numbers do
    bulleted, others, last = [], [], 0
    for line in _from_json(text) or _MOVE_TAG.findall(text) or _lines(text):
        if mark := _NUMBERING.match(line):
            if not numbered or int(mark[1]) <= last:
                numbered.append([])
            numbered[-1].append(_Item(line, read_line(line[mark.end() :])))
            last = int(mark[1])
        elif mark := _BULLET.match(line):
            bulleted.append(_Item(line, read_line(line[mark.end() :])))
        else:
            others.append(_Item(line, read_line(line)))
    # A numbered plan may come before the moves.
    first = next((index for index, items in enumerate(numbered) if 2 * _plain_count(items) > len(items)), 0)
    steps = [item for items in numbered[first:] for item in items]
    for items in (steps, bulleted):
        readable = [index for index, item in enumerate(items) if item.reading.moves]
        if readable and 2 * len(readable) >= _plain_count(others):
            inside = range(readable[0], readable[-1]) if items is steps else range(0)
            return [move for index, item in enumerate(items) for move in item.written(index in inside)]
    if len(plain := [index for index, item in enumerate(others) if item.reading.is_plain]) > 2:
        others = others[plain[0] : plain[-1] + 1]
    return [move for item in others for move in item.written()]


def _plain_count(items: list[_Item]) -> int:
    return sum(item.reading.is_plain and bool(item.reading.moves) for item in items)


def _lines(text: str) -> Iterator[str]:
    """A list that runs on in one line is cut before each of its numbers."""
    for line in text.replace("\\n", "\n").splitlines():
        cuts: list[int] = []
        last = 0
        for found in _RUNNING_NUMBER.finditer(line):
            before = line[max(found.start() - 2, 0) : found.start()]
            if int(found[1]) == last + 1 if cuts else before in ("", ": "):
                cuts.append(found.start())
                last = int(found[1])
        if len(cuts) == 2 and line[: cuts[1]].lower().endswith(("column ", "col ", "cell ")):
            cuts.pop()  # as in "1. 7H to column 2. This frees an ace."
        yield from filter(str.strip, (line[slice(*ends)] for ends in pairwise([0, *cuts, None])))


def _from_json(text: str) -> list[str]:
    """A line for each move, if the text holds JSON that has any."""
    start = min((index for index in (text.find("["), text.find("{")) if index >= 0), default=len(text))
    try:
        lines = list(_json_lines(json.JSONDecoder().raw_decode(text, start)[0]))
    except ValueError, RecursionError:
        return []
    return lines if any(read_line(line).moves for line in lines[:9]) else []


def _json_lines(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        named = {key.lower(): each for key, each in value.items()}
        ends = [[named[key] for key in keys if key in named] for keys in (_SOURCE_KEYS, _TARGET_KEYS)]
        if all(ends):
            yield f"{ends[0][0]} to {ends[1][0]}"
        else:
            yield from _json_lines([named[key] for key in _LIST_KEYS if key in named][:1])
    elif isinstance(value, list):
        is_pair = len(value) == 2 and not any(isinstance(each, list | dict) for each in value)
        if is_pair and not read_line(str(value[0])).moves:
            yield f"{value[0]} to {value[1]}"
        else:
            yield from chain.from_iterable(map(_json_lines, value))
    else:
        yield from _lines(str(value))
