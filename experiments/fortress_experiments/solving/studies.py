"""Published solver results, worked out again."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from fortress_env.cards import CARD_COUNT
from fortress_env.deals import Deal, deal_compacts
from fortress_env.games import Game
from fortress_env.solver import most_cards, solve_many
from fortress_experiments.jobs.deal_list import Chunk, DealList
from fortress_experiments.jobs.executors import Executor
from fortress_experiments.jobs.progress import progress_bar
from fortress_experiments.jobs.runner import in_order
from fortress_experiments.reports.statistics import Rate
from fortress_experiments.reports.summaries import rate_figures
from fortress_experiments.reports.tables import table_text

_LOSSES_LISTED = 12
_BLAKE_AND_GENT = "Blake and Gent, arXiv 1906.12314"
WOLTER_HISTOGRAM = {0: 0.19, 1: 0.20, CARD_COUNT: 0.202396}  # the bars that his text gives figures for


@dataclass(frozen=True)
class Study:
    deals: str
    source: str
    published: dict[str, str]
    counts_cards: bool = False


STUDIES = {
    "fortress": Study(
        "1-1000000",
        "Wolter, politaire.com/article/fortress.html",
        {"winnable": "20.24%", "mean of most cards": "12.12", "no card": "19%", "one card": "20%"},
        counts_cards=True,
    ),
    "beleaguered-castle": Study("1-50000", _BLAKE_AND_GENT, {"winnable": "68.170% ± 0.099%"}),
    "streets-and-alleys": Study("1-50000", _BLAKE_AND_GENT, {"winnable": "51.187% ± 0.186%"}),
    "citadel": Study("1-50000", "none found", {}),
    "freecell": Study("1-32000", "Freecell Solver", {"lost deals": "11982"}),
}


@dataclass
class Findings:
    verdicts: Counter[str] = field(default_factory=Counter)
    most_cards: Counter[int] = field(default_factory=Counter)
    first_losses: list[Deal] = field(default_factory=list)

    @property
    def winnable(self) -> Rate:
        return Rate(self.verdicts["winnable"], self.verdicts.total(), self.verdicts["unknown"])

    def rows(self) -> dict[str, str]:
        total = self.verdicts.total()
        rows = {
            "deals": f"{total:,}",
            "winnable": str(self.winnable),
            "undecided": str(self.verdicts["unknown"]),
        }
        if self.verdicts["unwinnable"] <= _LOSSES_LISTED:
            rows["lost deals"] = ", ".join(map(str, self.first_losses)) or "none"
        if cards := self.most_cards:
            rows["mean of most cards"] = f"{sum(most * count for most, count in cards.items()) / total:.2f}"
            rows |= {"no card": f"{cards[0] / total:.2%}", "one card": f"{cards[1] / total:.2%}"}
        return rows

    def figures(self) -> dict[str, Any]:
        histogram = {"most_cards": dict(sorted(self.most_cards.items()))} if self.most_cards else {}
        return {"winnable": rate_figures(self.winnable), "table": self.rows(), **histogram}

    def beside(self, study: Study) -> str:
        rows = ([name, ours, study.published.get(name, "")] for name, ours in self.rows().items())
        return table_text(["", "here", f"published ({study.source})"], rows)


def _study_chunk(game: Game, counts_cards: bool, chunk: Chunk) -> Findings:
    compacts = deal_compacts(chunk.deals, game)
    solutions = solve_many(compacts, game)
    losses = np.flatnonzero(solutions.unwinnable)
    found = Findings(
        Counter(solutions.verdicts), first_losses=[chunk.deals[row] for row in losses[:_LOSSES_LISTED]]
    )
    if counts_cards:
        found.most_cards[CARD_COUNT] = int(solutions.winnable.sum())
        found.most_cards.update(most_cards(compacts[~solutions.winnable], game).cards.tolist())
    return found


def run_study(game: Game, deals: DealList, executor: Executor) -> Findings:
    total, work = Findings(), partial(_study_chunk, game, STUDIES[game.name].counts_cards)
    with closing(executor), progress_bar("solving", len(deals)) as advance:
        for chunk, found in in_order(work, deals, executor, 8192):
            total.verdicts += found.verdicts
            total.most_cards += found.most_cards
            total.first_losses = (total.first_losses + found.first_losses)[:_LOSSES_LISTED]
            advance(len(chunk))
    return total
