"""The figures in the README and docs/results.md are the stored ones."""

import json
import statistics
from dataclasses import fields
from operator import truediv

import pytest

from fortress_experiments.benchmarks.rows import Row
from tests.helpers import ROOT

RESULTS = ROOT / "experiments" / "results"
README, PAGE = ((ROOT / name).read_text("utf-8") for name in ("README.md", "docs/results.md"))


def stored(name):
    return json.loads((RESULTS / f"{name}.json").read_text("utf-8"))


def row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def rate(figures):
    low, high = figures["interval"]
    return f"{figures['share']:.1%} ({100 * low:.1f}-{100 * high:.1f})"


def fortress_rows():
    for name in ("fortress", "fortress-ppo", "fortress-imitation", "fortress-mlp"):
        for score in stored(name)["agents"].values():
            wins, means = (
                f"{score['wins']['count']:,}",
                (f"{score['mean_cards']:.2f}", f"{score['mean_moves']:.1f}"),
            )
            blunders = f"{score['blunders']['share']:.3%}", score["blunder_moves"]["0.5"] or "-"
            yield row(wins, rate(score["winnable_wins"]), *means, *blunders)


def other_games_rows():
    for name in ("beleaguered-castle", "streets-and-alleys", "citadel", "freecell"):
        figures = stored(name)
        rates = (
            rate(figures["agents"][agent]["winnable_wins"]) for agent in ("heuristic", "policy", "search")
        )
        yield row(f"{figures['winnable']['count']:,}", *rates)


def unseen_rows():
    for path in sorted(RESULTS.glob("unseen-*.json")):
        figures = stored(path.stem)
        rates = (rate(figures["agents"][agent]["winnable_wins"]) for agent in ("heuristic", "policy"))
        yield row(f"`{figures['game']}`", f"{figures['winnable']['count']:,}", *rates)


def tier_rows():
    tiers = [stored(f"tier-{name}")["agents"] for name in ("easy", "medium", "hard")]
    for agent in tiers[0]:
        yield row(f"`{agent}`", *(rate(tier[agent]["wins"]) for tier in tiers))


def value_rows():
    for figures in stored("values")["values"]:
        network, game, *numbers = figures.values()
        yield row(f"`{network}`", f"`{game}`", *(f"{number:.3f}" for number in numbers))


def own_method_rows():
    for name, score in stored("own-method")["agents"].items():
        seeds = ", ".join(f"{each['winnable_wins']['share']:.1%}" for each in score.get("seeds", ()))
        yield row(name, rate(score["winnable_wins"]), seeds or "-", f"{score['wins']['share']:.1%}")


def ladder_rows():
    for rung in stored("ladder")["rungs"]:
        shares = [f"{rung[name]['share']:.2%}" for name in ("winnable", "random", "heuristic")]
        for way in ("sampled", "likeliest"):
            runs = [run[way]["share"] for run in rung["runs"]]
            shares.append(f"{statistics.mean(runs):.2%} [{100 * min(runs):.2f}-{100 * max(runs):.2f}]")
        yield row(f"`{rung['game']}`", *shares)


def study_rows():
    for path in sorted(RESULTS.glob("study-*.json")):
        figures = stored(path.stem)
        table, published = figures["table"], figures["published"] or {"winnable": "none found"}
        for name in published.keys() - {"winnable deals"}:
            yield row(table["deals"], name, table[name], table["undecided"], published[name])


def speed_rows():
    parts = stored("speed")
    for part in ("envs", "sizes", "states", "solver", "work", "own", "startup"):
        for figures in parts[part]:
            yield row(*filter(None, Row(*(figures[each.name] for each in fields(Row))).cells()))


@pytest.mark.parametrize(
    "rows",
    [
        fortress_rows,
        other_games_rows,
        unseen_rows,
        tier_rows,
        value_rows,
        ladder_rows,
        study_rows,
        speed_rows,
    ],
)
def test_the_results_page_has_every_stored_row(rows):
    expected = list(rows())
    assert len(expected) >= 3
    assert [each for each in expected if each not in PAGE] == []


def test_the_experiment_has_its_stored_rows():
    rows, page = list(own_method_rows()), (ROOT / "docs" / "own-method.md").read_text("utf-8")
    assert [each in page for each in rows] == [True] * 5


def test_the_readme_has_the_stored_wins_and_speeds():
    agents, speed = stored("fortress")["agents"], stored("speed")
    for name in ("random", "heuristic", "policy", "solver"):
        assert row(f"{agents[name]['wins']['count']:,}", rate(agents[name]["winnable_wins"])) in README
    compact, _, planes, _, single, _ = speed["envs"]
    words = " ".join(README.split())
    for batch in (compact, planes):
        assert f"{batch['value'] / 1e6:.1f} million" in words
        assert (
            f"{statistics.median(map(truediv, batch['rounds'], batch['peer_rounds'], strict=True)):.2f} times"
            in words
        )
    assert f"makes {round(single['value'], -3):,.0f}" in words
    assert f"decides {round(speed['solver'][0]['value'], -2):,.0f} Fortress" in words
