"""Figures, drawn without a display."""

import io
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, PercentFormatter

from fortress_env.cards import CARD_COUNT
from fortress_env.errors import FortressError
from fortress_env.files import check_outputs, write_file
from fortress_env.terminal import printable
from fortress_experiments.reports.statistics import MeanRate, Rate

_GREEN, _RED = "#2a7f62", "#c0392b"
_LADDER_COLOURS = ("#d0d3d4", "#707b7c", _GREEN, "#1f5fa8", "#9cc3ea")


def check_plot_path(path: Path) -> None:
    kinds = FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}  # which would need LaTeX
    if path.suffix[1:].lower() not in kinds:
        raise FortressError(f"cannot draw a plot as {path.name}: name a .png, .svg or .pdf file")
    check_outputs(path)


def _plain(text: str) -> str:
    """Matplotlib reads what lies between dollar signs as a formula."""
    return printable(text).replace("$", r"\$")


def _axes(title: str, height: float = 4.0) -> Axes:
    axes = Figure(figsize=(8, height), dpi=110, layout="constrained").subplots()
    axes.set_title(title, loc="left", fontweight="bold")
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    return axes


def _save(axes: Any, path: Path) -> None:
    check_plot_path(path)
    axes.figure.savefig(drawn := io.BytesIO(), format=path.suffix[1:].lower())
    write_file(path, drawn.getvalue())


def _seed_shares(rate: Rate) -> tuple[float, ...]:
    return rate.shares if isinstance(rate, MeanRate) else ()


def plot_win_rates(game_title: str, wins: Mapping[str, Rate], path: Path) -> None:
    """`wins` has each agent's, over the same winnable deals. A method's seeds are dots."""
    deals = max(rate.total // max(len(_seed_shares(rate)), 1) for rate in wins.values())
    axes = _axes(f"{game_title}: wins in {deals:,} winnable deals (95% intervals)", 1.2 + 0.45 * len(wins))
    for row, rate in enumerate(wins.values()):
        if rate.total:
            axes.barh(row, rate.share, 0.6, color=_GREEN)
            axes.plot(rate.interval, [row, row], "k|-", linewidth=1.2)
            shares = _seed_shares(rate)
            axes.plot(shares, [row] * len(shares), "o", color="white", markeredgecolor="black", markersize=4)
            axes.text(max([rate.interval[1], *shares]) + 0.012, row, f"{rate.share:.1%}", va="center")
    axes.set_yticks(range(len(wins)), [_plain(name) for name in wins])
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


def plot_ladder(title: str, rungs: list[str], shares: Mapping[str, list[list[float]]], path: Path) -> None:
    """`shares` has, for each player and rung, its share of all deals: one for each training seed."""
    axes = _axes(title, 4.5)
    width = 0.86 / len(shares)
    for index, (name, by_rung) in enumerate(shares.items()):
        places = [rung + (index - (len(shares) - 1) / 2) * width for rung in range(len(rungs))]
        axes.bar(places, [fmean(each) for each in by_rung], width, label=name, color=_LADDER_COLOURS[index])
        for place, each in zip(places, by_rung, strict=True):
            if len(each) > 1:
                axes.plot([place] * len(each), each, "k_-", linewidth=0.8, markersize=5)
            label = f"{100 * fmean(each):.{1 if fmean(each) < 0.1 else 0}f}"
            axes.annotate(label, (place, max(each)), (0, 2), textcoords="offset points", ha="center", size=8)
    axes.set_xticks(range(len(rungs)), rungs)
    axes.set(ylabel="share of all deals", ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.figure.legend(frameon=False, loc="outside lower center", ncols=len(shares))
    axes.grid(axis="y", alpha=0.3)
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
