"""Published solver results, worked out again."""

from dataclasses import dataclass
from typing import Any

from fortress_env.cards import CARD_COUNT
from fortress_experiments.reports.tables import table_text
from fortress_experiments.solving.verdicts import LOSSES_LISTED, SolvingTally

_BLAKE_AND_GENT = "Blake and Gent, arXiv 1906.12314"
WOLTER_HISTOGRAM = {0: 0.19, 1: 0.20, CARD_COUNT: 0.202396}  # the bars that his text gives figures for


@dataclass(frozen=True)
class Study:
    deals: str
    source: str
    published: dict[str, str]
    counts_cards: bool = False

    def table(self, found: SolvingTally) -> str:
        rows = ([name, ours, self.published.get(name, "")] for name, ours in _rows(found).items())
        return table_text(["", "here", f"published ({self.source})"], rows)

    def figures(self, found: SolvingTally) -> dict[str, Any]:
        histogram = {"most_cards": dict(sorted(found.most_cards.items()))} if found.most_cards else {}
        ours = {"winnable": found.winnable.figures(), "table": _rows(found), **histogram}
        return ours | {"published": self.published, "source": self.source}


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


def _rows(found: SolvingTally) -> dict[str, str]:
    total = found.verdicts.total()
    rows = {"deals": f"{total:,}", "winnable": str(found.winnable), "undecided": str(found["unknown"])}
    if found["unwinnable"] <= LOSSES_LISTED:
        rows["lost deals"] = ", ".join(map(str, found.first_losses)) or "none"
    if cards := found.most_cards:
        rows["mean of most cards"] = f"{found.mean_cards:.2f}"
        rows |= {"no card": f"{cards[0] / total:.2%}", "one card": f"{cards[1] / total:.2%}"}
    return rows
