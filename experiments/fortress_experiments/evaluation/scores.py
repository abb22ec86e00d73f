"""Totals of evaluated episodes. Only counts are kept, so memory does not grow with the deals."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations

from fortress_agents.episodes import OUTCOMES
from fortress_env.games import Game
from fortress_experiments.jobs.results_file import Line
from fortress_experiments.jobs.runner import Tally
from fortress_experiments.reports.statistics import Rate, paired_p_value

BLUNDER_SHARES = (0.25, 0.5, 0.9)  # reports give the move by which these shares of the blunders have happened


@dataclass(frozen=True)
class Score:
    wins: Rate  # over all deals
    winnable_wins: Rate  # over the deals that the solver proved winnable
    undecided_wins: Rate  # over the deals that it left undecided
    mean_cards: float
    mean_moves: float
    outcomes: dict[str, int]
    blunders: Rate  # moves that threw the win away, over moves made while the deal was winnable
    blunder_moves: dict[int, int]  # move number, from 1 -> how many deals were thrown away there


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    only_first: int  # deals that the first agent won and the second lost
    only_second: int

    @property
    def p_value(self) -> float:
        return paired_p_value(self.only_first, self.only_second)


@dataclass(frozen=True)
class Evaluation:
    game: Game
    winnable: Rate
    scores: dict[str, Score]
    comparisons: list[Comparison]

    def __str__(self) -> str:
        from fortress_experiments.reports.tables import evaluation_text

        return evaluation_text(self)


def add_deal(tally: Tally, lines: list[Line]) -> None:
    """Count one deal: a line for each agent."""
    verdict = lines[0]["verdict"]
    tally["deals", verdict] += 1
    for line in lines:
        agent, moves, blunder = line["agent"], len(line["actions"]), line["blunder"]
        tally["outcome", agent, line["outcome"], verdict] += 1
        tally["cards", agent] += line["cards"]
        tally["moves", agent] += moves
        if verdict == "winnable":
            tally["moves at stake", agent] += moves if blunder is None else blunder + 1
        if blunder is not None:
            tally["blunder", agent, blunder + 1] += 1
    winners = [line["agent"] for line in lines if line["outcome"] == "won"]
    if 0 < len(winners) < len(lines):
        tally.update(
            ("beat", winner, line["agent"])
            for winner in winners
            for line in lines
            if line["outcome"] != "won"
        )


def summarise(game: Game, agents: list[str], tally: Tally) -> Evaluation:
    deals = Counter({key[1]: count for key, count in tally.items() if key[0] == "deals"})
    return Evaluation(
        game,
        Rate(deals["winnable"], deals.total(), deals["unknown"]),
        {agent: _score(agent, deals, tally) for agent in agents},
        [Comparison(a, b, tally["beat", a, b], tally["beat", b, a]) for a, b in combinations(agents, 2)],
    )


def _score(agent: str, deals: Counter[str], tally: Tally) -> Score:
    outcomes = {name: sum(tally["outcome", agent, name, verdict] for verdict in deals) for name in OUTCOMES}
    blunder_moves = dict(
        sorted((key[2], count) for key, count in tally.items() if key[:2] == ("blunder", agent))
    )
    return Score(
        wins=Rate(outcomes["won"], deals.total()),
        winnable_wins=Rate(tally["outcome", agent, "won", "winnable"], deals["winnable"]),
        undecided_wins=Rate(tally["outcome", agent, "won", "unknown"], deals["unknown"]),
        mean_cards=tally["cards", agent] / deals.total(),
        mean_moves=tally["moves", agent] / deals.total(),
        outcomes=outcomes,
        blunders=Rate(sum(blunder_moves.values()), tally["moves at stake", agent]),
        blunder_moves=blunder_moves,
    )
