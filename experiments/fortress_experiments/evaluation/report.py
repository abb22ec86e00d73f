"""The result of an evaluation, as tables for a person and as figures for a summary."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

from fortress_agents.episodes import OUTCOMES
from fortress_env.games import Game
from fortress_env.terminal import printable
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

    @classmethod
    def of(cls, game: Game, tally: EvaluationTally, action_choices: Iterable[tuple[str, Any]] = ()) -> Self:
        agents = tally.agents
        scores = {name: counts.score(tally) for name, counts in agents.items()}
        pairs = [Comparison(a, b, agents[a].beat[b], agents[b].beat[a]) for a, b in combinations(agents, 2)]
        known = {name: how for name, how in action_choices if isinstance(how, str) and how in _ACTION_CHOICES}
        return cls(game, tally.winnable, scores, pairs, known)

    def figures(self) -> dict[str, Any]:
        agents = {name: _score_figures(score) for name, score in self.scores.items()}
        for name, how in self.action_choices.items():
            agents[name]["action_choice"] = how
        return {
            "game": self.game.name,
            "winnable": self.winnable.figures(),
            "agents": agents,
            "comparisons": [vars(pair) | {"p_value": pair.p_value} for pair in self.comparisons],
        }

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
        return "\n\n".join(parts)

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


def _comparison_cells(pair: Comparison) -> list[object]:
    chance = "< 1e-9" if pair.p_value < 1e-9 else f"{pair.p_value:.2g}"
    return [f"{pair.first} v {pair.second}", pair.only_first, pair.only_second, chance]
