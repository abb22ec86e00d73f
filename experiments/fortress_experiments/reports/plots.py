"""Figures, drawn without a display."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, PercentFormatter

from fortress_env.cards import CARD_COUNT
from fortress_env.errors import FortressError
from fortress_experiments.evaluation.scores import Evaluation
from fortress_experiments.reports.statistics import Rate

_GREEN, _RED = "#2a7f62", "#c0392b"


def check_plot_path(path: Path) -> None:
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise FortressError(f"cannot draw a plot as {path.name}: name a .png, .svg or .pdf file")


def _plain(text: str) -> str:
    """Matplotlib reads what lies between dollar signs as a formula."""
    return text.replace("$", r"\$")


def _axes(title: str, height: float = 4.0) -> Axes:
    axes = Figure(figsize=(8, height), dpi=110, layout="constrained").subplots()
    axes.set_title(title, loc="left", fontweight="bold")
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    return axes


def _save(axes: Any, path: Path) -> None:
    check_plot_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    axes.figure.savefig(path)


def plot_win_rates(evaluation: Evaluation, path: Path) -> None:
    title = f"{evaluation.game.title}: wins in {evaluation.winnable.count:,} winnable deals (95% intervals)"
    axes = _axes(title, 1.2 + 0.45 * len(evaluation.scores))
    for row, score in enumerate(evaluation.scores.values()):
        if (rate := score.winnable_wins).total:
            axes.barh(row, rate.share, 0.6, color=_GREEN)
            axes.plot(rate.interval, [row, row], "k|-", linewidth=1.2)
            axes.text(rate.interval[1] + 0.012, row, f"{rate.share:.1%}", va="center")
    axes.set_yticks(range(len(evaluation.scores)), [_plain(name) for name in evaluation.scores])
    axes.set(xlim=(0, 1.12), xticks=[step / 5 for step in range(6)])
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", alpha=0.3)
    _save(axes, path)


def plot_learning_curves(curves: Mapping[str, list[tuple[float, Rate]]], path: Path) -> None:
    """Each curve is a list of (minutes, validation wins)."""
    axes = _axes("Winnable validation deals won, with 95% intervals", 4.5)
    lines = []
    for points in curves.values():
        minutes = [when for when, _ in points]
        lines += axes.plot(minutes, [rate.share for _, rate in points], marker=".")
        low, high = zip(*(rate.interval for _, rate in points), strict=True)
        axes.fill_between(minutes, low, high, color=lines[-1].get_color(), alpha=0.15, linewidth=0)
    axes.legend(lines, map(_plain, curves), frameon=False, loc="lower right")
    axes.set(xlabel="CPU minutes of training", xlim=(0, None), ylim=(0, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    _save(axes, path)


def plot_most_cards(histogram: Mapping[int, int], published: Mapping[int, float], path: Path) -> None:
    total = sum(histogram.values())
    axes = _axes(f"The most cards that can go up, in {total:,} Fortress deals")
    axes.bar(
        list(histogram), [count / total for count in histogram.values()], color=_GREEN, label="this solver"
    )
    axes.plot(list(published), list(published.values()), "o", color=_RED, label="Wolter (2014), other deals")
    axes.set(xlabel="cards", ylabel="share of deals", xticks=range(0, CARD_COUNT + 1, 4))
    axes.yaxis.set_major_locator(MultipleLocator(0.05))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(frameon=False, loc="upper center")
    axes.grid(axis="y", alpha=0.3)
    _save(axes, path)
