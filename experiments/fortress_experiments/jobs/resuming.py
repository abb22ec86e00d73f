"""Takes over an unfinished results file, but only one that this very job would have written."""

import json
from collections.abc import Iterator
from heapq import nlargest
from itertools import islice
from typing import Any, NamedTuple

from fortress_env.deal_list import DealList
from fortress_env.errors import FortressError
from fortress_env.games import get_game
from fortress_experiments.jobs.chunking import in_order
from fortress_experiments.jobs.executors import Executor
from fortress_experiments.jobs.results_file import (
    Line,
    ResultsFile,
    budget_record,
    decode_line,
    is_cut_off,
    raw_lines,
)
from fortress_experiments.jobs.task import Tally, Task

_LINES_AT_ONCE = 4096
_SAMPLE = 32  # deals of each kind
_UNDECIDED_SAMPLE = 4  # each costs the whole budget
_SOLVERS_KEYS = ("verdict", "blunder", "most_cards", "most_cards_proven")
_OPTIONAL_KEYS = ("illegal",)  # the first release did not write it
_ENDING_KEYS = ("budget", "format")


class _Finished(NamedTuple):
    """One deal in the file."""

    number: int  # in the list, from 0
    places: list[str]
    lines: list[Line]
    end: int  # in bytes


class _Sample:
    """The finished deals on which a change would show: the busiest, the undecided, and an even spread."""

    def __init__(self) -> None:
        self._busiest: list[_Finished] = []
        self._undecided: list[_Finished] = []
        self._spread: list[_Finished] = []
        self._stride = 1

    def offer(self, deals: list[_Finished]) -> None:
        self._busiest = nlargest(_SAMPLE, self._busiest + deals, key=_variety)
        self._undecided = [*self._undecided, *filter(_is_undecided, deals)][:_UNDECIDED_SAMPLE]
        self._spread += [deal for deal in deals if deal.number % self._stride == 0]
        while len(self._spread) > _SAMPLE:
            self._spread, self._stride = self._spread[::2], 2 * self._stride

    def deals(self) -> list[_Finished]:
        by_number = {deal.number: deal for deal in self._busiest + self._undecided + self._spread}
        return [by_number[number] for number in sorted(by_number)]


def _variety(deal: _Finished) -> int:
    """A loop is long but holds few choices, so only different actions count."""
    return sum(len(set(line["actions"])) for line in deal.lines)


def _is_undecided(deal: _Finished) -> bool:
    return deal.lines[0]["verdict"] == "unknown" or deal.lines[0].get("most_cards_proven") is False


class Resumption[Totals: Tally]:
    def __init__(
        self,
        file: ResultsFile,
        task: Task[Totals],
        deals: DealList,
        executor: Executor,
        batch_size: int | None,
    ) -> None:
        self._file, self._task, self._deals = file, task, deals
        self._executor, self._batch_size = executor, batch_size
        self._budget, self._fields = budget_record(task.budget), task.fields
        self._per_deal = len(task.labels({}))  # lines

    def take_over(self) -> Totals:
        """The totals of the finished deals. Only if all is well is what follows the last one cut off."""
        total, sample, end = self._task.tally([]), _Sample(), 0
        finished = self._finished_deals()
        while deals := list(islice(finished, _LINES_AT_ONCE // self._per_deal + 1)):
            total.add(self._tally(deals))
            sample.offer(deals)
            if self._budget:
                # Such lines had the default budget, or are from before lines stated theirs.
                self._do_again([deal for deal in deals if "budget" not in deal.lines[0]])
            end = deals[-1].end
        self._do_again(sample.deals())
        self._file.cut_at(end)
        return total

    def _labels(self) -> Iterator[Line]:
        """The opening keys of every line of the job, in order."""
        for first in range(0, len(self._deals), _LINES_AT_ONCE):
            chunk = self._deals.chunk(first, first + _LINES_AT_ONCE)
            for row in range(len(chunk)):
                yield from self._task.labels(chunk.label(row))

    def _finished_deals(self) -> Iterator[_Finished]:
        labels = self._labels()
        older_name: Line = {}
        number, places, lines = 0, [], []
        for place, raw, end in raw_lines(self._file.path):
            if (label := next(labels, None)) is None:
                raise _not_ours(place, "the job ends before it")
            if is_cut_off(raw, label, self._fields) or is_cut_off(raw, label | older_name, self._fields):
                return
            lines.append(line := decode_line(place, raw))
            places.append(place)
            if _is_other_name(line.get("game"), label["game"]):
                label |= (older_name := {"game": line["game"]})
            if reason := self._difference(line, label):
                raise _not_ours(place, reason)
            if line["verdict"] != lines[0]["verdict"]:
                raise FortressError(f"{place} and {places[0]} give one deal two verdicts")
            if len(lines) == self._per_deal:
                yield _Finished(number, places, lines, end)
                number, places, lines = number + 1, [], []

    def _tally(self, deals: list[_Finished]) -> Totals:
        results = self._task.read([line for deal in deals for line in deal.lines])

        def result(place: str) -> Any:
            try:
                return next(results)
            except FortressError as error:
                raise FortressError(f"{place} is damaged: {error}") from None

        return self._task.tally([list(map(result, deal.places)) for deal in deals])

    def _difference(self, line: Line, label: Line) -> str | None:
        """What shows, without any play, that another job wrote the line."""
        for key in (*label, *self._fields):
            if key not in line and key not in _OPTIONAL_KEYS:
                return f"it has no {key!r}"
            if key in label and (line[key] != label[key] or type(line[key]) is not type(label[key])):
                return f"its {key} is {line[key]!r:.40}, not {label[key]!r}"
        for key, value in line.items():
            if allowed := self._fields.get(key):
                if type(value) not in allowed and value not in allowed:
                    return f"its {key} is {value!r:.40}"
            elif key not in label and key not in _ENDING_KEYS:
                return f"it also has {key!r:.40}"
        if line.get("budget", self._budget) != self._budget:
            return f"its solver budget is {line['budget']!r:.100}, not {self._budget or 'the default'}"
        return None

    def _do_again(self, deals: list[_Finished]) -> None:
        """No line says which weights or code played it, so the test is whether they play the same today."""
        if not deals:
            return
        listed = self._deals.some(deal.number for deal in deals)
        stored = (pair for deal in deals for pair in zip(deal.places, deal.lines, strict=True))
        task = self._task
        for _, (_, text) in in_order(task, listed, self._executor, task.largest_chunk, 0, self._batch_size):
            for fresh, (place, line) in zip(map(json.loads, text.splitlines()), stored, strict=False):
                if reason := _change(line, fresh):
                    raise _not_ours(place, reason)


def _is_other_name(stored: Any, name: str) -> bool:
    """The game may have gained a name of its own since the file was begun."""
    try:
        return stored != name and get_game(stored) == get_game(name)
    except FortressError:
        return False


def _change(line: Line, fresh: Line) -> str | None:
    if "agent" in line and line["actions"] != fresh["actions"]:
        return f"the agent {line['agent']!r} has changed, or is not deterministic: it now plays otherwise"
    if (line.get("budget") or {}).get("seconds"):
        return None  # the budget is known to be the same, and a clock never gives quite the same answers
    for key in _SOLVERS_KEYS:
        if line.get(key) != fresh.get(key):
            return f"its {key} is {line[key]!r}, but with this solver budget it is {fresh[key]!r}"
    return None


def _not_ours(place: str, reason: str) -> FortressError:
    return FortressError(
        f"{place} is not from this job: {reason}. Resume with what began the file, or name another --out"
    )
