"""Solves a list of deals."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from fortress_env.deals import deal_compacts
from fortress_env.games import Game
from fortress_env.solver import Budget, Verdict, most_cards, solve_many
from fortress_experiments.jobs.deal_list import Chunk
from fortress_experiments.jobs.results_file import Fields, Line, encode_lines
from fortress_experiments.jobs.runner import Piece, Tally
from fortress_experiments.reports.statistics import Rate


@dataclass(frozen=True)
class SolvingTask:
    """Tallies each verdict's name and, with `counts_cards`, `("cards", most, proven)`."""

    game: Game
    budget: Budget
    writes_lines: bool
    counts_cards: bool = False
    largest_chunk = 8192

    @property
    def fields(self) -> Fields:
        counts = {"most_cards": int, "most_cards_proven": bool} if self.counts_cards else {}
        return {"verdict": tuple(Verdict), **counts, "actions": list}

    def labels(self, deal: Line) -> list[Line]:
        return [{"game": self.game.name} | deal]

    def tally(self, lines: list[Line]) -> Tally:
        (line,) = lines
        counted = [("cards", line["most_cards"], line["most_cards_proven"])] if self.counts_cards else []
        return Counter([line["verdict"], *counted])

    def __call__(self, chunk: Chunk) -> Piece:
        compacts = deal_compacts(chunk.deals, self.game)
        if not self.writes_lines and not self.counts_cards:
            return Piece(Counter(solve_many(compacts, self.game, budget=self.budget).verdicts), b"")
        lines = self.solve(compacts, [chunk.label(row) for row in range(len(chunk))])
        tally: Tally = Counter()
        for line in lines:
            tally.update(self.tally([line]))
        return Piece(tally, encode_lines(lines) if self.writes_lines else b"")

    def solve(self, compacts: np.ndarray, labels: list[Line]) -> list[Line]:
        solutions = solve_many(compacts, self.game, actions=self.writes_lines, budget=self.budget)
        extras: list[Line] = [{}] * len(labels)
        if self.counts_cards:
            most = most_cards(compacts, self.game, budget=self.budget)
            pairs = zip(most.cards.tolist(), most.proven.tolist(), strict=True)
            extras = [{"most_cards": cards, "most_cards_proven": proven} for cards, proven in pairs]
        return [
            {**self.labels(label)[0], "verdict": verdict, **extra, "actions": solutions.lines.get(row, [])}
            for row, (label, verdict, extra) in enumerate(
                zip(labels, solutions.verdicts, extras, strict=True)
            )
        ]


def winnable_rate(tally: Tally) -> Rate:
    return Rate(
        tally["winnable"], tally["winnable"] + tally["unwinnable"] + tally["unknown"], tally["unknown"]
    )


def cards_histogram(tally: Tally) -> Counter[int]:
    histogram: Counter[int] = Counter()
    for key, count in tally.items():
        if key[0] == "cards":
            histogram[key[1]] += count
    return histogram


def totals_text(tally: Tally) -> str:
    lines = [f"{tally['winnable']} winnable, {tally['unwinnable']} unwinnable, {tally['unknown']} unknown"]
    if (rate := winnable_rate(tally)).total > 1:
        lines.append(f"Winnable share, with its 95% interval: {rate}")
    if histogram := cards_histogram(tally):
        unproven = sum(count for key, count in tally.items() if key[0] == "cards" and not key[2])
        mean = sum(cards * count for cards, count in histogram.items()) / histogram.total()
        lines.append(
            f"Most cards up: {mean:.2f} on average" + (f" (a lower bound in {unproven})" if unproven else "")
        )
    return "\n".join(lines)
