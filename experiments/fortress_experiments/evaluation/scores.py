"""Totals of evaluated episodes. Only counts are kept, so memory does not grow with the deals."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from fortress_agents.episodes import OUTCOMES
from fortress_env.solver import Verdict
from fortress_experiments.jobs.results_file import Line
from fortress_experiments.jobs.task import Tally
from fortress_experiments.reports.statistics import Rate, paired_p_value


class Graded(NamedTuple):
    """One agent's episode on one deal."""

    line: Line
    illegal: list[int]  # indices into its actions, in order; the line has only their count


@dataclass(frozen=True)
class Score:
    wins: Rate  # over all deals
    winnable_wins: Rate  # over the deals that the solver proved winnable
    undecided_wins: Rate  # over the deals that it left undecided
    mean_cards: float
    mean_moves: float  # steps, legal or not
    outcomes: dict[str, int]
    blunders: Rate  # moves that threw the win away, over legal moves made while the deal was winnable
    blunder_moves: dict[int, int]  # move number, from 1 -> how many deals were thrown away there
    illegal: int  # actions that were not allowed, and so changed nothing


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    only_first: int  # deals that the first agent won and the second lost
    only_second: int

    @property
    def p_value(self) -> float:
        return paired_p_value(self.only_first, self.only_second)


@dataclass
class AgentTally:
    cards: int = 0
    steps: int = 0
    illegal: int = 0
    moves_at_stake: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    wins_by_verdict: Counter[str] = field(default_factory=Counter)
    blunder_moves: Counter[int] = field(default_factory=Counter)
    # (another agent, a verdict) -> the deals that it lost and this won
    beat: Counter[tuple[str, str]] = field(default_factory=Counter)

    def count(self, episode: Graded, losers: list[str]) -> None:
        line, illegal = episode
        steps, blunder = len(line["actions"]), line["blunder"]
        self.cards += line["cards"]
        self.steps += steps
        self.illegal += len(illegal)
        self.outcomes[line["outcome"]] += 1
        if line["outcome"] == "won":
            self.wins_by_verdict[line["verdict"]] += 1
            self.beat.update((loser, line["verdict"]) for loser in losers)
        if line["verdict"] == "winnable":
            at_stake = steps if blunder is None else blunder + 1
            self.moves_at_stake += at_stake - bisect_left(illegal, at_stake)
        if blunder is not None:
            self.blunder_moves[blunder + 1] += 1

    def add(self, later: Self) -> None:
        for name, counted in vars(later).items():
            setattr(self, name, getattr(self, name) + counted)

    def only_wins(self, other: str, verdicts: Iterable[str] = tuple(Verdict)) -> int:
        return sum(self.beat[other, verdict] for verdict in verdicts)

    def score(self, deals: Tally) -> Score:
        total = deals.verdicts.total()
        return Score(
            wins=Rate(self.outcomes["won"], total),
            winnable_wins=Rate(self.wins_by_verdict["winnable"], deals["winnable"]),
            undecided_wins=Rate(self.wins_by_verdict["unknown"], deals["unknown"]),
            mean_cards=self.cards / total,
            mean_moves=self.steps / total,
            outcomes={name: self.outcomes[name] for name in OUTCOMES},
            blunders=Rate(self.blunder_moves.total(), self.moves_at_stake),
            blunder_moves=dict(sorted(self.blunder_moves.items())),
            illegal=self.illegal,
        )


@dataclass
class EvaluationTally(Tally):
    agents: defaultdict[str, AgentTally] = field(default_factory=lambda: defaultdict(AgentTally))

    def count(self, episodes: list[Graded]) -> None:
        """One deal, with an episode for each agent."""
        self.verdicts[episodes[0].line["verdict"]] += 1
        losers = [line["agent"] for line, _ in episodes if line["outcome"] != "won"]
        for episode in episodes:
            self.agents[episode.line["agent"]].count(episode, losers)

    def add(self, later: Self) -> None:
        super().add(later)
        for name, tally in later.agents.items():
            self.agents[name].add(tally)
