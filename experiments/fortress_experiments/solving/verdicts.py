"""Solves a list of deals, and counts the answers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Self

import numpy as np

from fortress_env.cards import CARD_COUNT
from fortress_env.deal_list import Chunk
from fortress_env.deals import Deal, deal_compacts
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.position import Position
from fortress_env.solver import Budget, Verdict, most_cards, solve_many
from fortress_experiments.jobs.replaying import replay_lines
from fortress_experiments.jobs.results_file import Fields, Line, encode_lines
from fortress_experiments.jobs.task import Tally

LOSSES_LISTED = 12
Columns = dict[str, list]  # by a line's keys, with an entry for each deal


@dataclass
class SolvingTally(Tally):
    first_losses: list[Deal] = field(default_factory=list)
    most_cards: Counter[int] = field(default_factory=Counter)  # cards -> deals
    unproven: int = 0  # deals whose most cards is a lower bound
    disputed: list[Deal] = field(default_factory=list)  # decided against the expected verdict

    @classmethod
    def of(cls, deals: Sequence[Deal], columns: Columns) -> Self:
        verdicts = columns["verdict"]
        losses = (deal for deal, verdict in zip(deals, verdicts, strict=True) if verdict == "unwinnable")
        return cls(
            Counter(verdicts),
            list(islice(losses, LOSSES_LISTED)),
            Counter(columns.get("most_cards", [])),
            columns.get("most_cards_proven", []).count(False),
        )

    def add(self, later: Self) -> None:
        super().add(later)
        self.first_losses = (self.first_losses + later.first_losses)[:LOSSES_LISTED]
        self.most_cards.update(later.most_cards)
        self.unproven += later.unproven
        self.disputed += later.disputed

    @property
    def mean_cards(self) -> float:
        return sum(cards * count for cards, count in self.most_cards.items()) / self.most_cards.total()

    def text(self, with_share: bool = True) -> str:
        lines = [f"{self['winnable']} winnable, {self['unwinnable']} unwinnable, {self['unknown']} unknown"]
        if with_share and self.winnable.total > 1:
            lines.append(f"Winnable share, with its 95% interval: {self.winnable}")
        if self.most_cards:
            bound = f" (a lower bound in {self.unproven})" if self.unproven else ""
            lines.append(f"Most cards up: {self.mean_cards:.2f} on average{bound}")
        return "\n".join(lines)


@dataclass(frozen=True)
class SolvingTask:
    game: Game
    budget: Budget
    writes_lines: bool
    counts_cards: bool = False
    expected: Mapping[Deal, Verdict] | None = None  # an outside answer for every deal of the job
    largest_chunk = 8192

    @property
    def fields(self) -> Fields:
        counts = {"most_cards": (int,), "most_cards_proven": (bool,)} if self.counts_cards else {}
        return {"verdict": tuple(Verdict), **counts, "actions": (list,)}

    def labels(self, deal: Line) -> list[Line]:
        return [{"game": self.game.name} | deal]

    def __call__(self, chunk: Chunk) -> tuple[SolvingTally, bytes]:
        columns = self._solve(deal_compacts(chunk.deals, self.game))
        rows = range(len(chunk) if self.writes_lines else 0)
        lines = (self._line(chunk.label(row), columns, row) for row in rows)
        return self._count(chunk.deals, columns), encode_lines(lines, self.budget)

    def solve_one(self, position: Position, label: Line) -> Line:
        return self._line(label, self._solve(position.observation[None]), 0)

    def tally(self, deals: list[list[Line]]) -> SolvingTally:
        keys = ("deal", *(key for key in self.fields if key != "actions"))
        columns = {key: [line[key] for (line,) in deals] for key in keys}
        return self._count(columns["deal"], columns)

    def read(self, lines: list[Line]) -> Iterator[Line]:
        # A deal that is won as it is dealt needs no move, but its episode takes a step to end.
        wins = replay_lines(
            [
                line | {"actions": line["actions"] or [self.game.concede]}
                for line in lines
                if line["verdict"] == "winnable"
            ],
            self.game,
        )
        for line in lines:
            if (verdict := line["verdict"]) == "winnable":
                if (episode := next(wins)).outcome != "won" or episode.illegal:
                    raise FortressError("its actions are not a win")
            elif line["actions"]:
                raise FortressError(f"it has actions, though its verdict is {verdict}")
            if self.counts_cards and not _is_possible_count(line):
                raise FortressError(f"its most_cards is {line['most_cards']!r:.40}, and it is {verdict}")
            yield line

    def _count(self, deals: Sequence[Deal], columns: Columns) -> SolvingTally:
        tally = SolvingTally.of(deals, columns)
        if self.expected is not None:
            pairs = zip(deals, columns["verdict"], strict=True)
            tally.disputed = [
                deal for deal, verdict in pairs if verdict not in ("unknown", self.expected[deal])
            ]
        return tally

    def _solve(self, compacts: np.ndarray) -> Columns:
        solutions = solve_many(compacts, self.game, actions=self.writes_lines, budget=self.budget)
        columns: Columns = {"verdict": solutions.verdicts}
        if self.counts_cards:
            rest = ~solutions.winnable
            cards, proven = np.full(len(compacts), CARD_COUNT), ~rest
            cards[rest], proven[rest] = most_cards(compacts[rest], self.game, budget=self.budget)
            columns |= {"most_cards": cards.tolist(), "most_cards_proven": proven.tolist()}
        if self.writes_lines:
            columns["actions"] = [solutions.lines.get(row, []) for row in range(len(compacts))]
        return columns

    def _line(self, label: Line, columns: Columns, row: int) -> Line:
        return self.labels(label)[0] | {key: column[row] for key, column in columns.items()}


def _is_possible_count(line: Line) -> bool:
    if line["most_cards"] == CARD_COUNT:
        return line["verdict"] != "unwinnable"
    return 0 <= line["most_cards"] < CARD_COUNT and not (
        line["verdict"] == "winnable" and line["most_cards_proven"]
    )
