"""The result of an evaluation, as tables for a person and as figures for a summary."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any, Self

from fortress_agents.episodes import OUTCOMES
from fortress_env.errors import import_extra
from fortress_env.games import Game
from fortress_env.terminal import printable
from fortress_experiments.evaluation.methods import Difference, gap, method_score
from fortress_experiments.evaluation.scores import Comparison, EvaluationTally, Score
from fortress_experiments.reports.statistics import Rate, quantile
from fortress_experiments.reports.tables import table_text

_BLUNDER_SHARES = (0.25, 0.5, 0.9)  # reports give the move by which these shares of the blunders happened
_ACTION_CHOICES = {
    "sampled": "Actions sampled from the model, with a seed for each deal",
    "likeliest": "Always the model's likeliest action",
}


@dataclass(frozen=True)
class Evaluation:
    game: Game
    winnable: Rate
    scores: dict[str, Score]
    comparisons: list[Comparison]
    action_choices: dict[str, str]  # "sampled" or "likeliest", for the agents that can play either way
    seeds: dict[str, list[Score]]  # of each method that has several; `scores` has their mean
    differences: list[Difference]  # in place of `comparisons`, for the pairs that include such a method

    @classmethod
    def of(
        cls,
        game: Game,
        tally: EvaluationTally,
        action_choices: Iterable[tuple[str, Any]] = (),
        methods: Mapping[str, list[str]] | None = None,
    ) -> Self:
        agents, owners = tally.agents, {each: name for name, own in (methods or {}).items() for each in own}
        members: dict[str, list[str]] = {}
        for agent in agents:
            members.setdefault(owners.get(agent, agent), []).append(agent)
        scores = {name: method_score(tally, own) for name, own in members.items()}
        seeds = {name: [agents[a].score(tally) for a in own] for name, own in members.items() if len(own) > 1}
        comparisons, differences = [], []
        for (first, ours), (second, theirs) in combinations(members.items(), 2):
            if first in seeds or second in seeds:
                differences.append(Difference(first, second, gap(tally, ours, theirs)))
            else:
                counts = agents[ours[0]].only_wins(theirs[0]), agents[theirs[0]].only_wins(ours[0])
                comparisons.append(Comparison(first, second, *counts))
        known = {name: how for name, how in action_choices if isinstance(how, str) and how in _ACTION_CHOICES}
        ways = {name: {known.get(agent) for agent in own} for name, own in members.items()}
        shared = {name: how for name, each in ways.items() if len(each) == 1 and (how := each.pop())}
        return cls(game, tally.winnable, scores, comparisons, shared, seeds, differences)

    def plot(self, path: str | PathLike[str]) -> None:
        """Draw the shares of the winnable deals won, as a .png, .svg or .pdf file."""
        wins = {name: score.winnable_wins for name, score in self.scores.items()}
        import_extra("fortress_experiments.reports.plots", "plots").plot_win_rates(
            self.game.title, wins, Path(path)
        )

    def figures(self) -> dict[str, Any]:
        agents = {name: _score_figures(score) for name, score in self.scores.items()}
        for name, how in self.action_choices.items():
            agents[name]["action_choice"] = how
        for name, scores in self.seeds.items():
            agents[name]["seeds"] = list(map(_score_figures, scores))
        differences = [
            {"first": first, "second": second, **gap._asdict()} for first, second, gap in self.differences
        ]
        return {
            "game": self.game.name,
            "winnable": self.winnable.figures(),
            "agents": agents,
            "comparisons": [vars(pair) | {"p_value": pair.p_value} for pair in self.comparisons],
        } | ({"differences": differences} if differences else {})

    def __str__(self) -> str:
        deals, scores = self.winnable, self.scores.items()
        parts = [
            f"{self.game.title}, {deals.total} deals: {deals.count} winnable, "
            f"{deals.total - deals.count - deals.undecided} unwinnable, {deals.undecided} undecided. "
            "95% intervals in brackets.",
            table_text(
                ["agent", "wins", "of all deals", "of winnable deals", "mean cards", "mean moves"],
                ([name, *_win_cells(score)] for name, score in scores),
            ),
            *self._action_choice_notes(),
            *self._seed_tables(),
            "How the losses ended, and the blunders: moves that turned a winnable deal into a lost one.",
            table_text(
                ["agent", *OUTCOMES[1:], "blunders", "per move", "at move (25/50/90%)", "illegal actions"],
                ([name, *_loss_cells(score), score.illegal] for name, score in scores),
            ),
        ]
        if deals.undecided:
            won = ", ".join(f"{printable(name)} won {score.undecided_wins.count}" for name, score in scores)
            parts.append(f"Of the {deals.undecided} undecided deals, {won}.")
        if self.comparisons:
            headings = ["deal by deal", "only the first won", "only the second", "p (McNemar)"]
            parts.append(table_text(headings, map(_comparison_cells, self.comparisons)))
        if self.differences:
            headings = ["with the seeds' spread", "lead, in points of winnable deals", "p (Welch)"]
            parts.append(table_text(headings, map(_difference_cells, self.differences)))
        return "\n\n".join(parts)

    def _seed_tables(self) -> list[str]:
        rows = [
            [name, len(scores), ", ".join(str(score.wins.count) for score in scores)]
            for name, scores in self.seeds.items()
        ]
        note = "A method has the total of its seeds' counts, and an interval that counts their spread."
        return [note, table_text(["method", "seeds", "wins of each"], rows)] if rows else []

    def _action_choice_notes(self) -> list[str]:
        return [
            f"{words}: {', '.join(names)}."
            for how, words in _ACTION_CHOICES.items()
            if (names := [printable(name) for name, own in self.action_choices.items() if own == how])
        ]


def _blunder_quantiles(score: Score) -> dict[float, int | None]:
    return {share: quantile(score.blunder_moves, share) for share in _BLUNDER_SHARES}


def _score_figures(score: Score) -> dict[str, Any]:
    named = {name: each.figures() if isinstance(each, Rate) else each for name, each in vars(score).items()}
    return named | {"blunder_moves": _blunder_quantiles(score)}


def _win_cells(score: Score) -> list[object]:
    means = f"{score.mean_cards:.2f}", f"{score.mean_moves:.1f}"
    return [score.wins.count, score.wins, score.winnable_wins, *means]


def _loss_cells(score: Score) -> list[object]:
    endings = [score.outcomes[name] for name in OUTCOMES[1:]]
    if not score.blunders.count:
        return [*endings, 0, "-", "-"]
    moves = "/".join(map(str, _blunder_quantiles(score).values()))
    return [*endings, score.blunders.count, f"{score.blunders.share:.2%}", moves]


def _chance(p_value: float) -> str:
    return "< 1e-9" if p_value < 1e-9 else f"{p_value:.2g}"


def _comparison_cells(pair: Comparison) -> list[object]:
    return [f"{pair.first} v {pair.second}", pair.only_first, pair.only_second, _chance(pair.p_value)]


def _difference_cells(pair: Difference) -> list[object]:
    mean, (low, high), p_value = pair.lead
    lead = f"{100 * mean:+.2f} ({100 * low:+.2f} to {100 * high:+.2f})"
    return [f"{pair.first} v {pair.second}", lead, _chance(p_value)]
