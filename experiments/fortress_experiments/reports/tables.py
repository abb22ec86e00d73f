"""Results as plain text tables."""

import io
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fortress_agents.episodes import OUTCOMES
from fortress_experiments.evaluation.scores import BLUNDER_SHARES, Evaluation, Score
from fortress_experiments.reports.statistics import quantile


def table_text(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Never cut to a terminal's width, and never read as markup: cells may hold users' names."""
    table = Table(box=box.MARKDOWN)
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="right" if index else "left", no_wrap=True)
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    text = io.StringIO()
    Console(file=text, width=10_000, color_system=None, force_jupyter=False).print(table)
    return "\n".join(line for line in text.getvalue().splitlines() if line.strip())


def evaluation_text(evaluation: Evaluation) -> str:
    deals, scores = evaluation.winnable, evaluation.scores
    parts = [
        f"{evaluation.game.title}, {deals.total} deals: {deals.count} winnable, "
        f"{deals.total - deals.count - deals.undecided} unwinnable, {deals.undecided} undecided. "
        "95% intervals in brackets.",
        table_text(
            ["agent", "wins", "of all deals", "of winnable deals", "mean cards", "mean moves"],
            (
                [name, s.wins.count, s.wins, s.winnable_wins, f"{s.mean_cards:.2f}", f"{s.mean_moves:.1f}"]
                for name, s in scores.items()
            ),
        ),
        "How the losses ended, and the blunders: moves that turned a winnable deal into a lost one.",
        table_text(
            ["agent", *OUTCOMES[1:], "blunders", "per move", "at move (25/50/90%)"],
            (
                [name, *(s.outcomes[o] for o in OUTCOMES[1:]), *_blunder_cells(s)]
                for name, s in scores.items()
            ),
        ),
    ]
    if deals.undecided:
        won = ", ".join(f"{name} won {score.undecided_wins.count}" for name, score in scores.items())
        parts.append(f"Of the {deals.undecided} undecided deals, {won}.")
    if evaluation.comparisons:
        rows = (
            [f"{c.first} v {c.second}", c.only_first, c.only_second, _p_text(c.p_value)]
            for c in evaluation.comparisons
        )
        parts.append(
            table_text(["deal by deal", "only the first won", "only the second", "p (McNemar)"], rows)
        )
    return "\n\n".join(parts)


def _blunder_cells(score: Score) -> list[object]:
    if not score.blunders.count:
        return [0, "-", "-"]
    moves = "/".join(str(quantile(score.blunder_moves, share)) for share in BLUNDER_SHARES)
    return [score.blunders.count, f"{score.blunders.share:.2%}", moves]


def _p_text(p_value: float) -> str:
    return "< 1e-9" if p_value < 1e-9 else f"{p_value:.2g}"
