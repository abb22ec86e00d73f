"""Published solver results, worked out again."""

from dataclasses import dataclass, field
from typing import Any

from fortress_env.cards import CARD_COUNT
from fortress_env.games import Game, get_game
from fortress_experiments.reports.tables import table_text
from fortress_experiments.solving.verdicts import LOSSES_LISTED, SolvingTally

WOLTER_HISTOGRAM = {0: 0.19, 1: 0.20, CARD_COUNT: 0.202396}  # the bars that his text gives figures for
_PREPRINT = "Blake and Gent, arXiv 1906.12314"
_JOURNAL = "Blake and Gent, JAIR 85, 2026"
_NONE_FOUND = "none found"


@dataclass(frozen=True)
class Study:
    source: str = _NONE_FOUND
    published: dict[str, str] = field(default_factory=dict)  # by the names of the table's rows
    deals: str = "1-32000"
    counts_cards: bool = False

    def table(self, rows: dict[str, str]) -> str:
        heading = f"published ({self.source})" if self.published else "published"
        published = self.published or {"winnable": _NONE_FOUND}
        cells = ([name, ours, published.get(name, "")] for name, ours in rows.items())
        return table_text(["", "here", heading], cells)

    def figures(self, found: SolvingTally, rows: dict[str, str]) -> dict[str, Any]:
        histogram = {"most_cards": dict(sorted(found.most_cards.items()))} if found.most_cards else {}
        ours = {"winnable": found.winnable.figures(), "table": rows, **histogram}
        return ours | {"published": self.published, "source": self.source}


def _with_pringle(share: str, count: int) -> Study:
    return Study(_JOURNAL, {"winnable": share, "winnable deals": f"{count:,} of deals 1-32,000 (Pringle)"})


_STUDIES = {
    "fortress": Study(
        "Wolter, politaire.com/article/fortress.html",
        {"winnable": "20.24%", "mean of most cards": "12.12", "no card": "19%", "one card": "20%"},
        "1-1000000",
        counts_cards=True,
    ),
    "beleaguered-castle": Study(_PREPRINT, {"winnable": "68.170% ± 0.099%"}, "1-50000"),
    "streets-and-alleys": Study(_PREPRINT, {"winnable": "51.187% ± 0.186%"}, "1-50000"),
    "citadel": Study(deals="1-50000"),
    "freecell": Study("Freecell Solver", {"lost deals": "11982"}),
    "bakers-game": Study(_JOURNAL, {"winnable": "75.053% ± 0.028%"}),
    "forecell": Study(_JOURNAL, {"winnable": "85.617% ± 0.024%"}),
    "forecell:building=suit-down": Study(_JOURNAL, {"winnable": "10.564% ± 0.020%"}),
    "stronghold": Study(_JOURNAL, {"winnable": "97.379% ± 0.042%"}),
    "siegecraft": Study(_JOURNAL, {"winnable": "99.136% ± 0.020%"}),
    # Delta Star
    "beleaguered-castle:columns=12,building=suit-down": Study(_JOURNAL, {"winnable": "34.413% ± 0.030%"}),
    "freecell:cells=0": _with_pringle("0.2137%", 69),
    "freecell:cells=1": _with_pringle("19.348%", 6289),
    "freecell:cells=2": _with_pringle("79.544%", 25_381),
    "freecell:cells=3": _with_pringle("99.3583%", 31_801),
    "freecell:columns=4": Study(_JOURNAL, {"winnable": "0.00866%"}),
    "freecell:columns=5": Study(_JOURNAL, {"winnable": "3.859%"}),
    "freecell:columns=6": Study(_JOURNAL, {"winnable": "61.421%"}),
    "freecell:columns=7": Study(_JOURNAL, {"winnable": "98.857%"}),
}
STUDIES = {get_game(text): study for text, study in _STUDIES.items()}


def study_of(game: Game) -> Study:
    return STUDIES.get(game, Study())


def result_rows(found: SolvingTally) -> dict[str, str]:
    total = found.verdicts.total()
    rows = {
        "deals": f"{total:,}",
        "winnable": str(found.winnable),
        "winnable deals": f"{found['winnable']:,}",
        "undecided": str(found["unknown"]),
        "undecided share": f"{found['unknown'] / total:.3%}",
    }
    if found["unwinnable"] <= LOSSES_LISTED:
        rows["lost deals"] = ", ".join(map(str, found.first_losses)) or "none"
    if cards := found.most_cards:
        rows["mean of most cards"] = f"{found.mean_cards:.2f}"
        rows |= {"no card": f"{cards[0] / total:.2%}", "one card": f"{cards[1] / total:.2%}"}
    return rows
